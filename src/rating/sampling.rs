//! Draws a study's sample from a run's answers, and deals it out to the raters.
//!
//! The seed puts the questions in one order, and every model gives its answers in that order. So the models are rated
//! on the same questions, each model's part is a simple random sample, and a further draw goes on where the last ended.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::path::PathBuf;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::run_answers::{Question, RunAnswer, RunAnswers};
use super::study::{BlindedAnswer, Draw, Selection, Study, StudyAnswer};
use super::{blinding, questions};
use crate::analysis::score::{Item, Scored};
use crate::domain::notice::{Context, Notice, Result, ensure, kinds};
use crate::domain::record::Reason;
use crate::domain::rubric::Rubric;
use crate::stats::{draw, seeded_by};

pub const MOST_ANSWERS: usize = 20_000;

/// What was drawn at random before.
#[derive(Default)]
pub struct EarlierDraws {
    /// Positions in the run's answers, which are not drawn again.
    pub positions: FxHashSet<usize>,
    /// These come first, whichever run they were drawn from.
    pub questions: FxHashMap<Question, DrawnQuestion>,
    pub answers_by_model: FxHashMap<String, usize>,
}

#[derive(Default)]
pub struct DrawnQuestion {
    pub answers: usize,
    /// The number of questions that it was drawn from.
    pub pool: usize,
}

#[derive(Clone, Copy)]
pub struct Pick<'a> {
    pub answer: &'a RunAnswer<'a>,
    /// The number of the model's questions that this one was drawn from.
    pool: usize,
}

pub struct Sampler<'a> {
    queues: IndexMap<&'a str, ModelQueue<'a>>,
}

#[derive(Default)]
struct ModelQueue<'a> {
    drawn: usize,
    waiting: VecDeque<Pick<'a>>,
}

/// An answer's place in its model's queue. The fields are compared in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    /// A question gives a second of its repeats only when every question has given one.
    earlier_repeats: usize,
    drawn_before: Reverse<usize>,
    lot: usize,
}

/// Refuses a run that cannot be rated.
pub fn rubric_to_rate_by<'a>(run: &Scored<'a>) -> Result<&'a Rubric> {
    let manifest = &run.plan.manifest;
    let judging = manifest.judging.as_ref().context(DesignRefusal::RunHasNoJudge)?;
    ensure!(!manifest.is_an_audit(), DesignRefusal::RunIsAnAudit);
    ensure!(run.items.iter().any(|item| item.scores.is_some()), DesignRefusal::NothingIsScored);
    Ok(&judging.rubric)
}

pub fn check_size_and_overlap(size: usize, overlap: f64) -> Result<()> {
    ensure!((1..=MOST_ANSWERS).contains(&size), DesignRefusal::SizeOutOfRange { most: MOST_ANSWERS });
    ensure!((0.0..=1.0).contains(&overlap), DesignRefusal::OverlapIsNoShare);
    Ok(())
}

/// What limits a sample of `drawn` answers, where `wanted` were asked for.
pub fn warnings(run: &Scored, wanted: usize, drawn: usize) -> Vec<Notice> {
    let mut warnings = Vec::from_iter(warning_if_unfinished(run));
    if drawn < wanted {
        warnings.push(SampleWarning::FewerThanWanted { drawn, wanted }.into());
    }
    warnings
}

pub fn warning_if_unfinished(run: &Scored) -> Option<Notice> {
    if !is_unfinished(run) {
        return None;
    }
    let scored = run.items.iter().filter(|item| item.scores.is_some()).count();
    Some(SampleWarning::RunIsUnfinished { scored, total: run.items.len() }.into())
}

pub fn is_unfinished(run: &Scored) -> bool {
    run.items.iter().any(|item| item.unscored_because() == Some(Reason::NotRun))
}

/// `path` leads to the run from the study's own, if it is another.
pub fn random_draw(run: &Scored, path: Option<PathBuf>) -> Draw {
    Draw { selection: Selection::Random, run: path, run_was_unfinished: is_unfinished(run), population: None }
}

impl<'a> Sampler<'a> {
    pub fn fresh(answers: &'a RunAnswers<'a>, seed: u64) -> Self {
        Self::after(&EarlierDraws::default(), answers, seed)
    }

    pub fn after(earlier: &EarlierDraws, answers: &'a RunAnswers<'a>, seed: u64) -> Self {
        let lot = |name: String| draw(&mut seeded_by(seed, &name), usize::MAX);
        let mut queues: IndexMap<&str, ModelQueue> = IndexMap::new();
        let mut repeats: IndexMap<(&str, Question), Vec<usize>> = IndexMap::new();
        for (position, answer) in answers.all.iter().enumerate().filter(|(_, answer)| answer.is_scored()) {
            queues.entry(answer.model()).or_default().drawn += usize::from(earlier.positions.contains(&position));
            repeats.entry((answer.model(), Question::of(&answer.key))).or_default().push(position);
        }

        let own_pools = answers.scored_questions();
        let still_asked = earlier.questions.keys().filter(|question| answers.questions.contains(question)).count();
        let mut ranked = Vec::new();
        for ((model, question), mut positions) in repeats {
            let Question { case, turn } = &question;
            let before = earlier.questions.get(&question);
            // A question that is taken over stands only for those that it was drawn from, as far as this run has them.
            let taken_over_pool = before.map(|before| before.pool * still_asked / earlier.questions.len());
            let pool = own_pools[model].min(taken_over_pool.unwrap_or(usize::MAX));
            positions.sort_by_cached_key(|position| {
                let repeat = answers.all[*position].key.repeat;
                (!earlier.positions.contains(position), lot(format!("repeat/{case}/{turn}/{repeat}")))
            });
            for (earlier_repeats, position) in positions.into_iter().enumerate() {
                if !earlier.positions.contains(&position) {
                    let drawn_before = Reverse(before.map_or(0, |before| before.answers));
                    let precedence = Precedence { earlier_repeats, drawn_before, lot: lot(format!("{case}/{turn}")) };
                    ranked.push((precedence, Pick { answer: &answers.all[position], pool }));
                }
            }
        }
        ranked.sort_by(|(one, _), (other, _)| one.cmp(other));
        for (_, pick) in ranked {
            queues[pick.answer.model()].waiting.push_back(pick);
        }
        Self { queues }
    }

    /// A model that several of the samplers have gives its answers from the first.
    pub fn of_all(samplers: impl Iterator<Item = Self>) -> Self {
        let mut queues = IndexMap::new();
        for (model, queue) in samplers.flat_map(|sampler| sampler.queues) {
            queues.entry(model).or_insert(queue);
        }
        Self { queues }
    }

    pub fn keep_only(&mut self, models: &[String]) {
        self.queues.retain(|model, _| models.iter().any(|wanted| wanted == model));
    }

    /// The model with the fewest answers gives the next, so that every beginning of the sample is balanced too.
    pub fn take(mut self, size: usize) -> Vec<Pick<'a>> {
        let mut picks = Vec::new();
        while picks.len() < size
            && let Some(queue) = self.neediest()
        {
            picks.extend(queue.next_pick());
        }
        picks
    }

    /// Brings each model up to `level`. One that lacks a single answer is level, since a size need not divide evenly.
    pub fn level_up_to(mut self, level: usize) -> Vec<Pick<'a>> {
        self.queues.retain(|_, queue| queue.drawn == 0 || queue.drawn + 1 < level);
        let mut picks = Vec::new();
        while let Some(queue) = self.neediest()
            && queue.drawn < level
        {
            picks.extend(queue.next_pick());
        }
        picks
    }

    fn neediest(&mut self) -> Option<&mut ModelQueue<'a>> {
        self.queues.values_mut().filter(|queue| !queue.waiting.is_empty()).min_by_key(|queue| queue.drawn)
    }
}

impl<'a> ModelQueue<'a> {
    fn next_pick(&mut self) -> Option<Pick<'a>> {
        self.drawn += 1;
        self.waiting.pop_front()
    }
}

/// Adds the draw and its answers to the study, and returns what raters see of them.
pub fn add_draw(
    study: &mut Study,
    run: &Scored,
    picks: &[Pick],
    draw: Draw,
    configured_names: &[String],
) -> Vec<BlindedAnswer> {
    let items: Vec<&Item> = picks.iter().map(|pick| pick.answer.item).collect();
    let blinded = blinding::blind(run, &items, &study.names_to_hide(configured_names));
    for (pick, shown) in picks.iter().zip(&blinded) {
        study.answers.push(StudyAnswer {
            key: pick.answer.key.clone(),
            hash: Some(pick.answer.hash.clone()),
            draw: study.draws.len(),
            pool: pick.pool,
            questions: questions::count(&study.rubric, shown.points.len()),
            review: None,
        });
    }
    study.draws.push(draw);
    blinded
}

pub fn shared_count(size: usize, overlap: f64) -> usize {
    (overlap * size as f64).round() as usize
}

/// Whose each answer is, as a position among the run's models.
pub fn candidates(picks: &[Pick]) -> Vec<usize> {
    picks.iter().map(|pick| pick.answer.item.job.candidate).collect()
}

/// Gives each rater's share, as positions in the sample: its beginning, and a part of the rest.
pub fn deal(candidates: &[usize], raters: usize, overlap: f64) -> Vec<Vec<usize>> {
    let shared = shared_count(candidates.len(), overlap);
    // The rest is dealt model by model, so that no rater's taste is confounded with one model.
    let mut rest: Vec<usize> = (shared..candidates.len()).collect();
    rest.sort_by_key(|&position| candidates[position]);
    (0..raters).map(|seat| (0..shared).chain(rest.iter().copied().skip(seat).step_by(raters)).collect()).collect()
}

kinds! {
    pub enum SampleWarning {
        RunIsUnfinished { scored: usize, total: usize } => {
            en: "The run is unfinished: {scored} of its {total} answers are scored, mostly those of its first cases. A \
                 sample of these says nothing about the rest, so it is better to finish the run before anyone rates.",
            zh: "此评测尚未完成：{total} 个回答中只有 {scored} 个已由评审评分，且大多来自靠前的病例。\
                 从中抽样不能代表其余病例，最好先完成评测，再请医生评分。",
        }
        DrawnFromAnUnfinishedRun { count: usize } => {
            en: "{count} of this study's answers were drawn while their run was unfinished, and so stand only for its \
                 first cases.",
            en_if_one: (count, "{count} of this study's answers was drawn while its run was unfinished."),
            zh: "此评分任务中有 {count} 个回答是在评测尚未完成时抽取的，只能代表靠前的病例。",
        }
        FewerThanWanted { drawn: usize, wanted: usize } => {
            en: "Only {drawn} scored answers could be drawn, and not {wanted}.",
            en_if_one: (drawn, "Only {drawn} scored answer could be drawn, and not {wanted}."),
            zh: "可抽取的回答只有 {drawn} 个，不足所要的 {wanted} 个。",
        }
        AlreadyRated { count: usize } => {
            en: "{count} of these answers were rated in an earlier study. To draw only new ones, add to that study \
                 instead.",
            en_if_one: (count, "{count} of these answers was rated in an earlier study. To draw only new ones, add to \
                 that study instead."),
            zh: "其中有 {count} 个回答已在先前的评分任务中评过。如果只想抽取新的回答，请改为在那个任务中追加。",
        }
    }
}

kinds! {
    pub enum DesignRefusal {
        RunHasNoJudge => {
            en: "the run has no judge, so there is nothing to check by rating",
            zh: "此评测没有评审，因此没有需要用人工评分检验的内容",
        }
        RunIsAnAudit => {
            en: "an audit's answers are made by rule; rate a run of real models",
            zh: "评审模型检验所用的回答是按规则生成的；请对真实模型的评测进行人工评分",
        }
        NothingIsScored => {
            en: "the run has no scored answer yet",
            zh: "此评测还没有已评分的回答",
        }
        SizeOutOfRange { most: usize } => {
            settings: [StudySize],
            en: "{StudySize} must be from 1 to {most}",
            zh: "{StudySize} 必须在 1 到 {most} 之间",
        }
        OverlapIsNoShare => {
            settings: [Overlap],
            en: "{Overlap} must be a share from 0 to 1",
            zh: "{Overlap} 必须是 0 到 1（即 100%）之间的比例",
        }
        RaterWithoutAnswers => {
            settings: [StudySize, Overlap],
            en: "some raters would get no answer; raise {StudySize} or {Overlap}",
            zh: "有的评分者会分不到回答；请提高 {StudySize} 或 {Overlap}",
        }
    }
}
