//! Turns raters and their minutes into the design of a study, and says what such a study can show.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use utoipa::ToSchema;

use super::questions;
use super::rater_names::MOST_RATERS;
use super::run_answers::RunAnswer;
use super::sampling::{self, Pick};
use crate::analysis::agreement::{ANSWER_TARGET, FEWEST_ANSWERS, FEWEST_CASES};
use crate::domain::notice::{Notice, Result, ensure, kinds};
use crate::domain::rubric::Rubric;
use crate::stats::correlation_forecast::spearman_interval;
use crate::text::characters::is_han;

/// In Chinese characters a minute. It is an assumption, like the next two, and was not measured with doctors.
pub const USUAL_READING_SPEED: u32 = 300;
/// A word of another script takes as long as this many Chinese characters.
const CHARACTERS_IN_A_WORD: f64 = 1.5;
const SECONDS_FOR_A_SCORE: u32 = 5;

const MOST_MINUTES: u32 = 60_000;
const MOST_READING_SPEED: u32 = 10_000;
/// The alternative annotator test needs this many answers that raters share, and more add little.
const ENOUGH_SHARED: usize = 30;
/// The interval is forecast for a judge with this correlation.
const ASSUMED_CORRELATION: f64 = 0.7;
/// A verdict is expected if a judge with this correlation would be found fit.
const GOOD_CORRELATION: f64 = 0.75;

pub struct Effort {
    pub raters: usize,
    /// What each rater can give.
    pub minutes: u32,
    pub reading_speed: u32,
}

#[derive(Serialize, ToSchema)]
pub struct StudyPlan {
    pub raters: usize,
    /// How many answers to draw in all.
    pub size: usize,
    /// The share of them that every rater gets.
    pub overlap: f64,
    /// The number of answers that every rater gets.
    pub shared: usize,
    /// The most that one rater gets.
    pub answers_per_rater: usize,
    pub minutes_per_rater: f64,
    pub minutes_per_answer: f64,
    /// The mean length of all that is read for one answer, in Chinese characters. A word counts as 1.5.
    pub characters_per_answer: usize,
    /// In Chinese characters a minute.
    pub reading_speed: u32,
    pub models: usize,
    /// The cases that a sample with the default seed has.
    pub cases: usize,
    pub assumed_correlation: f64,
    /// The 95% interval to expect around that correlation of the judge with the raters; null for too few answers.
    #[schema(value_type = Option<Vec<f64>>)]
    pub interval: Option<[f64; 2]>,
    /// The judge would be found fit for single answers from about this correlation; null if there can be no verdict.
    pub fit_from: Option<f64>,
    /// It would be found unfit up to about this one.
    pub unfit_up_to: Option<f64>,
    /// Whether a judge with a correlation of 0.75 would be found fit.
    pub verdict_expected: bool,
    /// If not, the minutes that each rater would need for that; null if the run has too few answers.
    pub minutes_for_a_verdict: Option<u32>,
    /// Null for a new study. Otherwise `size` counts the answers to add, and the forecast is for old and new together.
    pub adds_to: Option<ContinuedStudy>,
}

#[derive(Serialize, ToSchema)]
pub struct ContinuedStudy {
    /// The run that holds it.
    pub run: String,
    pub study: u32,
    /// The earlier answers that the forecast counts on.
    pub answers: usize,
    /// How many of them are rated.
    pub rated: usize,
}

/// How the answers are shared out.
#[derive(Clone, Copy)]
struct Layout {
    size: usize,
    overlap: f64,
    shared: usize,
    answers_per_rater: usize,
}

/// What a sample can show.
struct Precision {
    cases: usize,
    interval: Option<[f64; 2]>,
    /// The correlations around the threshold that would leave the verdict open.
    undecided: Option<[f64; 2]>,
}

struct Planner<'a> {
    raters: usize,
    models: usize,
    /// The largest sample there can be, in the order in which it is drawn.
    sample: Vec<&'a RunAnswer<'a>>,
    /// The case of each answer that was drawn before.
    earlier_cases: &'a [&'a str],
}

/// `picks` is the largest sample there can be, and is not empty.
pub fn plan(rubric: &Rubric, picks: &[Pick], earlier_cases: &[&str], effort: &Effort) -> Result<StudyPlan> {
    let Effort { raters, minutes, reading_speed } = *effort;
    ensure!((1..=MOST_RATERS).contains(&raters), PlanningRefusal::RatersOutOfRange { most: MOST_RATERS });
    ensure!((1..=MOST_MINUTES).contains(&minutes), PlanningRefusal::MinutesOutOfRange { most: MOST_MINUTES });
    ensure!(
        (1..=MOST_READING_SPEED).contains(&reading_speed),
        PlanningRefusal::ReadingSpeedOutOfRange { most: MOST_READING_SPEED }
    );

    let sample: Vec<&RunAnswer> = picks.iter().map(|pick| pick.answer).collect();
    let mean =
        |of: &dyn Fn(&RunAnswer) -> f64| sample.iter().map(|answer| of(answer)).sum::<f64>() / sample.len() as f64;
    let characters = mean(&|answer| answer.texts().into_iter().map(reading_length).sum());
    let scores = mean(&|answer| questions::count(rubric, answer.content.points.len()) as f64);
    let minutes_per_answer = characters / f64::from(reading_speed) + scores * f64::from(SECONDS_FOR_A_SCORE) / 60.0;

    let models = FxHashSet::from_iter(sample.iter().map(|answer| answer.model())).len();
    let planner = Planner { raters, models, sample, earlier_cases };
    let minutes_for = |layout: Layout| (layout.answers_per_rater as f64 * minutes_per_answer).ceil() as u32;
    let capacity = (f64::from(minutes) / minutes_per_answer) as usize;
    ensure!(capacity > 0, PlanningRefusal::TooFewMinutes { needed: minutes_per_answer.ceil() as u32 });
    let layout = planner.layout(capacity);
    let precision = planner.precision(layout.size);
    let verdict_expected = precision.expects_a_verdict();
    Ok(StudyPlan {
        raters,
        size: layout.size,
        overlap: layout.overlap,
        shared: layout.shared,
        answers_per_rater: layout.answers_per_rater,
        minutes_per_rater: layout.answers_per_rater as f64 * minutes_per_answer,
        minutes_per_answer,
        characters_per_answer: characters.round() as usize,
        reading_speed,
        models: planner.models,
        cases: precision.cases,
        assumed_correlation: ASSUMED_CORRELATION,
        interval: precision.interval,
        fit_from: precision.undecided.map(|[_, high]| high),
        unfit_up_to: precision.undecided.map(|[low, _]| low),
        verdict_expected,
        minutes_for_a_verdict: if verdict_expected {
            None
        } else {
            planner.least_for_a_verdict(capacity).map(minutes_for)
        },
        adds_to: None,
    })
}

/// In Chinese characters. Punctuation counts as nothing.
fn reading_length(text: &str) -> f64 {
    let characters = text.chars().filter(|&character| is_han(character)).count();
    let between_words = |character: char| is_han(character) || !character.is_alphanumeric();
    let words = text.split(between_words).filter(|word| !word.is_empty()).count();
    characters as f64 + CHARACTERS_IN_A_WORD * words as f64
}

impl Planner<'_> {
    /// The largest study in which nobody gets more than `capacity` answers, of which up to half are shared.
    fn layout(&self, capacity: usize) -> Layout {
        let wanted_shared = if self.raters == 1 { 0 } else { ENOUGH_SHARED.min(capacity.div_ceil(2)) };
        let most = (wanted_shared + self.raters * (capacity - wanted_shared)).min(self.sample.len());
        let fits = |layout: &Layout| layout.answers_per_rater <= capacity;
        let mut layouts = (1..=most).rev().map(|size| self.layout_of(size, wanted_shared)).filter(fits);
        let is_balanced = |layout: &Layout| layout.size.is_multiple_of(self.models) || layout.size < self.models;
        layouts.find(is_balanced).unwrap_or_else(|| self.layout_of(1, wanted_shared))
    }

    /// The overlap is a whole percentage, as people type it.
    fn layout_of(&self, size: usize, wanted_shared: usize) -> Layout {
        let overlap = (100 * wanted_shared).div_ceil(size).min(100) as f64 / 100.0;
        let shared = sampling::shared_count(size, overlap);
        Layout { size, overlap, shared, answers_per_rater: shared + (size - shared).div_ceil(self.raters) }
    }

    fn precision(&self, size: usize) -> Precision {
        let mut by_case: FxHashMap<&str, usize> = FxHashMap::default();
        let new_cases = self.sample[..size].iter().map(|answer| answer.key.case.as_str());
        for case in new_cases.chain(self.earlier_cases.iter().copied()) {
            *by_case.entry(case).or_default() += 1;
        }
        let case_sizes: Vec<usize> = by_case.into_values().collect();
        let can_have_a_verdict = size + self.earlier_cases.len() >= FEWEST_ANSWERS && case_sizes.len() >= FEWEST_CASES;
        Precision {
            cases: case_sizes.len(),
            interval: spearman_interval(ASSUMED_CORRELATION, &case_sizes),
            undecided: if can_have_a_verdict { spearman_interval(ANSWER_TARGET, &case_sizes) } else { None },
        }
    }

    fn least_for_a_verdict(&self, capacity: usize) -> Option<Layout> {
        if !self.precision(self.sample.len()).expects_a_verdict() {
            return None;
        }
        let mut layouts = (capacity + 1..=self.sample.len()).map(|larger| self.layout(larger));
        layouts.find(|layout| self.precision(layout.size).expects_a_verdict())
    }
}

impl Precision {
    fn expects_a_verdict(&self) -> bool {
        self.undecided.is_some_and(|[_, fit_from]| fit_from <= GOOD_CORRELATION)
    }
}

impl StudyPlan {
    /// The plan in sentences: the design, the time that it rests on, and what it can show.
    pub fn lines(&self) -> Vec<Notice> {
        let Self { size, models, cases, shared, answers_per_rater: each, reading_speed: speed, .. } = *self;
        let mut lines = vec![PlanLine::Design {
            size,
            models,
            cases,
            raters: self.raters,
            each,
            minutes: self.minutes_per_rater.ceil(),
        }];
        if let Some(ContinuedStudy { answers, rated, .. }) = self.adds_to {
            lines.insert(0, PlanLine::Addition { answers, rated });
        }
        lines.push(match self.raters {
            1 => PlanLine::OneRater,
            _ => PlanLine::Overlap { shared, percent: 100.0 * self.overlap },
        });
        lines.push(PlanLine::Time {
            minutes: self.minutes_per_answer,
            characters: self.characters_per_answer,
            speed,
            words: f64::from(speed) / CHARACTERS_IN_A_WORD,
            seconds: SECONDS_FOR_A_SCORE,
        });
        if let Some([low, high]) = self.interval {
            lines.push(PlanLine::Interval { assumed: ASSUMED_CORRELATION, low, high });
        }
        lines.push(match (self.fit_from, self.unfit_up_to) {
            (Some(fit), Some(unfit)) if self.verdict_expected => PlanLine::VerdictExpected { fit, unfit },
            (Some(fit), Some(unfit)) => PlanLine::VerdictUnlikely { fit, unfit },
            _ => PlanLine::NoVerdict { answers: FEWEST_ANSWERS, cases: FEWEST_CASES },
        });
        if !self.verdict_expected {
            lines.push(match self.minutes_for_a_verdict {
                Some(minutes) => PlanLine::MoreMinutes { minutes },
                None => PlanLine::MoreCases,
            });
        }
        lines.into_iter().map(Notice::from).collect()
    }
}

kinds! {
    enum PlanLine {
        Addition { answers: usize, rated: usize } => {
            en: "This plan adds to the existing study (answers drawn: {answers}; rated: {rated}). The minutes are for \
                 the new answers; the cases and the forecast are for old and new, once all are rated.",
            zh: "已有评分任务抽取了 {answers} 个回答，其中 {rated} 个已评，因此以下是追加的方案：时间只算新增的回答，\
                 病例数和预估则按新旧回答全部评完计算。",
        }
        Design { size: usize, models: usize, cases: usize, raters: usize, each: usize, minutes: f64 } => {
            en: "Draw {size} answers (models: {models}; cases: about {cases}; raters: {raters}). Each rater gets up to \
                 {each}, which takes about {minutes:.0} minutes.",
            zh: "抽取 {size} 个回答（{models} 个模型，约 {cases} 个病例）。{raters} 位评分者每人最多评 {each} 个，\
                 约需 {minutes:.0} 分钟。",
        }
        Overlap { shared: usize, percent: f64 } => {
            en: "Every rater gets {shared} of them ({percent:.0}%), which shows how well the raters agree with each \
                 other.",
            zh: "其中 {shared} 个（{percent:.0}%）每位评分者都评，用来衡量评分者之间的一致性。",
        }
        OneRater => {
            en: "With one rater it stays unknown how well people agree with each other.",
            zh: "只有一位评分者时，无法知道评分者彼此是否一致。",
        }
        Time { minutes: f64, characters: usize, speed: u32, words: f64, seconds: u32 } => {
            en: "An answer takes about {minutes:.1} minutes. With its case and reference it is as long as {characters} \
                 Chinese characters. This assumes that a rater reads {speed} characters (or {words:.0} words) a \
                 minute, and needs {seconds} seconds for each score.",
            zh: "每个回答约需 {minutes:.1} 分钟：连同病例和参考答案平均 {characters} 字，按每分钟阅读 {speed} 字\
                 （外文 {words:.0} 词）、每项评分 {seconds} 秒估算。",
        }
        Interval { assumed: f64, low: f64, high: f64 } => {
            en: "If the judge's correlation with the raters is {assumed:.2}, its 95% interval will be about {low:.2} \
                 to {high:.2}.",
            zh: "若评审与评分者的相关为 {assumed:.2}，其 95% 区间约为 {low:.2} 至 {high:.2}。",
        }
        VerdictExpected { fit: f64, unfit: f64 } => {
            en: "A verdict on single answers can be expected, unless the correlation lies between {unfit:.2} and \
                 {fit:.2}.",
            zh: "有望判断评审能否给单个回答评分，除非相关恰好落在 {unfit:.2} 到 {fit:.2} 之间。",
        }
        VerdictUnlikely { fit: f64, unfit: f64 } => {
            en: "Do not count on a verdict: any correlation between {unfit:.2} and {fit:.2} will mean “too few \
                 ratings”.",
            zh: "未必能得出结论：只要相关在 {unfit:.2} 到 {fit:.2} 之间，结果就是“人工评分太少”。",
        }
        NoVerdict { answers: usize, cases: usize } => {
            en: "There can be no verdict: that needs at least {answers} answers from {cases} cases.",
            zh: "无法得出结论：至少需要来自 {cases} 个病例的 {answers} 个回答。",
        }
        MoreMinutes { minutes: u32 } => {
            en: "For a verdict to be expected, each rater needs about {minutes} minutes; or ask more raters.",
            zh: "要有望得出结论，每位评分者约需 {minutes} 分钟；也可以增加评分者。",
        }
        MoreCases => {
            en: "More time would not make a verdict likely, because the run has too few cases.",
            zh: "此评测的病例太少，增加时间也难以得出结论。",
        }
    }
}

kinds! {
    enum PlanningRefusal {
        RatersOutOfRange { most: usize } => {
            settings: [RaterCount],
            en: "{RaterCount} must be from 1 to {most}",
            zh: "{RaterCount} 必须在 1 到 {most} 之间",
        }
        MinutesOutOfRange { most: u32 } => {
            settings: [Minutes],
            en: "{Minutes} must be from 1 to {most}",
            zh: "{Minutes} 必须在 1 到 {most} 之间",
        }
        ReadingSpeedOutOfRange { most: u32 } => {
            settings: [ReadingSpeed],
            en: "{ReadingSpeed} must be from 1 to {most}",
            zh: "{ReadingSpeed} 必须在 1 到 {most} 之间",
        }
        TooFewMinutes { needed: u32 } => {
            settings: [Minutes],
            en: "one answer alone takes about {needed} minutes; raise {Minutes}",
            zh: "仅一个回答就约需 {needed} 分钟；请提高 {Minutes}",
        }
    }
}
