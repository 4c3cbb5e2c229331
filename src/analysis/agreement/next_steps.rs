//! What to do next, going by what an analysis of agreement found. The steps are in the order in which to take them.

use serde::{Deserialize, Serialize};

use super::humans::HumanResult;
use super::judge::JudgeResult;
use super::judge_pairs::JudgePair;
use super::main_dimension::in_the_main_dimensions;
use super::verdict::{FEWEST_ANSWERS, FEWEST_CASES, Fitness, LOWEST_ANSWER_TARGET};
use crate::domain::notice::{Listed, Notice, kinds};
use crate::domain::rubric::OVERALL;
use crate::stats::correlation::FIRST_IS_CONSTANT;
use crate::stats::significance::is_beyond_chance;
use crate::stats::{rounded, settle};

const DIMENSIONS_LISTED: usize = 4;
/// On fewer answers than this, raters can seem to disagree by chance.
const FEWEST_SHARED_ANSWERS: usize = 15;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NextStep {
    pub finding: StepFinding,
    /// This is `None` for a finding about the ratings.
    pub judge: Option<String>,
    pub text: Notice,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepFinding {
    RatersDisagree,
    TooFewRatings,
    NothingRatedTwice,
    BetterJudge,
    Offset,
    LikesLength,
    WeakAgreement,
    GoodEnough,
}

/// A judge whose profile has a calibration, with its mean distances from the raters' scores.
pub struct CalibratedJudge {
    pub judge: String,
    pub raw_error: f64,
    pub calibrated_error: f64,
}

pub fn of(
    results: &[JudgeResult],
    humans: &[HumanResult],
    pairs: &[JudgePair],
    calibrated: &[CalibratedJudge],
) -> Vec<NextStep> {
    let mut steps = Vec::new();
    let mut add = |judge: Option<&String>, advice: Option<Advice>| {
        if let Some(advice) = advice {
            steps.push(NextStep { finding: advice.finding(), judge: judge.cloned(), text: advice.into() });
        }
    };
    add(None, raters_disagree(humans));
    add(None, too_few_ratings(results));
    if humans.iter().all(|humans| humans.shared_items == 0) {
        add(None, Some(Advice::NothingRatedTwice));
    }
    for own in results.chunk_by(|one, next| one.judge == next.judge) {
        let main = in_the_main_dimensions(own, |result| &result.dimension);
        let judge = &own[0].judge;
        if own.iter().all(|result| result.cases < FEWEST_CASES) {
            continue;
        }
        // The offset of a judge that gives one score says nothing, and no calibration mends it.
        if main.iter().all(|result| is_flat(result)) {
            add(Some(judge), better_judge(&main, pairs));
            add(Some(judge), weak_agreement(&main));
            continue;
        }
        let calibration = calibrated.iter().find(|calibrated| calibrated.judge == *judge);
        let faults = [
            better_judge(&main, pairs),
            offset(own, &main, calibration),
            liking_for_length(&main),
            weak_agreement(&main),
        ];
        let is_fit = own.iter().all(|result| result.verdict.single_answers == Fitness::Yes);
        if is_fit && faults.iter().all(Option::is_none) {
            add(Some(judge), Some(Advice::GoodEnough { judge: judge.clone() }));
        } else if faults.iter().all(Option::is_none) {
            add(Some(judge), weak_agreement(&Vec::from_iter(own)));
        }
        for fault in faults {
            add(Some(judge), fault);
        }
    }
    steps
}

fn raters_disagree(humans: &[HumanResult]) -> Option<Advice> {
    let mut figures = Vec::new();
    for result in humans.iter().filter(|result| result.shared_items >= FEWEST_SHARED_ANSWERS) {
        if let Some(ceiling) = result.ceiling
            && ceiling < LOWEST_ANSWER_TARGET
        {
            figures.push(figure_in(&result.dimension, ceiling));
        }
    }
    if figures.is_empty() {
        return None;
    }
    Some(Advice::RatersDisagree { figures: Listed::first(DIMENSIONS_LISTED, figures) })
}

fn too_few_ratings(results: &[JudgeResult]) -> Option<Advice> {
    let mut main = in_the_main_dimensions(results, |result| &result.dimension);
    let cases = main.iter().map(|result| result.cases).max()?;
    if cases < FEWEST_CASES {
        return Some(Advice::TooFewCases { cases, needed: FEWEST_CASES });
    }
    // Doctors' time is better spent on the next judge than on one that has failed.
    main.retain(|result| !is_surely_weak(result));
    let is_of_an_open_judge = |result: &&JudgeResult| main.iter().any(|open| open.judge == result.judge);
    let for_single_answers = |result: &JudgeResult| result.for_single_answers().more_needed;
    // A judge that can grade single answers need not be shown to rank, which it cannot be where models are alike.
    let unproven = main.iter().filter(|result| result.verdict.single_answers != Fitness::Yes);
    let more = main.iter().copied().filter_map(for_single_answers).min();
    let more = more.or_else(|| unproven.filter_map(|result| result.verdict.more_needed).min());
    let more = more.or_else(|| results.iter().filter(is_of_an_open_judge).filter_map(for_single_answers).min())?;
    Some(Advice::TooFewAnswers { more })
}

fn has_enough_ratings(result: &JudgeResult) -> bool {
    result.n >= FEWEST_ANSWERS && result.cases >= FEWEST_CASES
}

fn is_flat(result: &JudgeResult) -> bool {
    result.item.correlations.spearman.reason.as_deref() == Some(FIRST_IS_CONSTANT)
}

fn is_surely_weak(result: &JudgeResult) -> bool {
    let is_below = result.item.correlations.spearman.ci.is_some_and(|[_, high]| high < result.verdict.answer_threshold);
    has_enough_ratings(result) && (is_below || is_flat(result))
}

/// Of the judges that are ahead of this one beyond chance, the one that is furthest ahead.
fn better_judge(main: &[&JudgeResult], pairs: &[JudgePair]) -> Option<Advice> {
    let mut leads = Vec::new();
    for result in main {
        for pair in pairs.iter().filter(|pair| pair.dimension == result.dimension && is_beyond_chance(pair.p_adjusted))
        {
            let Some(difference) = pair.difference.value else { continue };
            let (ahead, behind) = if difference > 0.0 { (&pair.a, &pair.b) } else { (&pair.b, &pair.a) };
            if *behind == result.judge {
                leads.push((ahead, &pair.dimension, difference.abs()));
            }
        }
    }
    let (other, dimension, lead) = leads.into_iter().max_by(|(.., one), (.., other)| one.total_cmp(other))?;
    Some(Advice::BetterJudge { judge: main[0].judge.clone(), other: other.clone(), figure: figure_in(dimension, lead) })
}

/// A calibration is of the main score alone, so it is no cure for dimensions whose errors cancel.
fn offset(all: &[JudgeResult], main: &[&JudgeResult], calibration: Option<&CalibratedJudge>) -> Option<Advice> {
    let judge = all[0].judge.clone();
    if let Some(figures) = sure_offsets(main.iter().copied()) {
        let Some(calibration) = calibration else { return Some(Advice::Offset { judge, figures }) };
        let (raw, calibrated) = (rounded(calibration.raw_error, 2), rounded(calibration.calibrated_error, 2));
        if settle(calibration.calibrated_error - calibration.raw_error) < 0.0 {
            return Some(Advice::OffsetIsCalibrated { judge, figures, raw, calibrated });
        }
        return Some(Advice::CalibrationDoesNotFit { judge, figures, raw, calibrated });
    }
    Some(Advice::OffsetInPart { judge, figures: sure_offsets(all.iter())? })
}

fn sure_offsets<'a>(results: impl Iterator<Item = &'a JudgeResult>) -> Option<Listed<FigureIn>> {
    let mut figures = Vec::new();
    for result in results.filter(|result| result.is_offset()) {
        let error = &result.item.mean_error;
        if let (Some(value), Some([low, high])) = (error.value, error.ci)
            && (low > 0.0 || high < 0.0)
        {
            let sign = if value > 0.0 { "+" } else { "" };
            figures.push(FigureIn::of(&result.dimension, format!("{sign}{}", rounded(value, 2))));
        }
    }
    if figures.is_empty() { None } else { Some(Listed::first(DIMENSIONS_LISTED, figures)) }
}

fn liking_for_length(main: &[&JudgeResult]) -> Option<Advice> {
    for result in main {
        let Some(length) = &result.bias.length else { continue };
        if let (Some(by_the_judge), Some(by_people)) = (length.judge.value, length.human.value)
            && by_the_judge > by_people.max(0.0)
            && is_beyond_chance(length.p)
        {
            return Some(Advice::LikesLength {
                judge: result.judge.clone(),
                by_the_judge: rounded(by_the_judge, 2),
                by_people: rounded(by_people, 2),
            });
        }
    }
    None
}

fn weak_agreement(results: &[&JudgeResult]) -> Option<Advice> {
    let mut figures = Vec::new();
    for result in results.iter().filter(|result| has_enough_ratings(result)) {
        if is_flat(result) {
            return Some(Advice::Flat { judge: result.judge.clone(), dimension: result.dimension.clone() });
        }
        if let Some(value) = result.item.correlations.spearman.value
            && value < result.verdict.answer_threshold
        {
            figures.push(figure_in(&result.dimension, value));
        }
    }
    if figures.is_empty() {
        return None;
    }
    Some(Advice::WeakAgreement { judge: results[0].judge.clone(), figures: Listed::first(DIMENSIONS_LISTED, figures) })
}

fn figure_in(dimension: &str, value: f64) -> FigureIn {
    FigureIn::of(dimension, rounded(value, 2))
}

impl FigureIn {
    fn of(dimension: &str, value: String) -> Self {
        if dimension == OVERALL {
            Self::Overall { value }
        } else {
            Self::Dimension { dimension: dimension.to_owned(), value }
        }
    }
}

impl Advice {
    fn finding(&self) -> StepFinding {
        match self {
            Self::RatersDisagree { .. } => StepFinding::RatersDisagree,
            Self::TooFewCases { .. } | Self::TooFewAnswers { .. } => StepFinding::TooFewRatings,
            Self::NothingRatedTwice => StepFinding::NothingRatedTwice,
            Self::BetterJudge { .. } => StepFinding::BetterJudge,
            Self::Offset { .. }
            | Self::OffsetIsCalibrated { .. }
            | Self::CalibrationDoesNotFit { .. }
            | Self::OffsetInPart { .. } => StepFinding::Offset,
            Self::LikesLength { .. } => StepFinding::LikesLength,
            Self::WeakAgreement { .. } | Self::Flat { .. } => StepFinding::WeakAgreement,
            Self::GoodEnough { .. } => StepFinding::GoodEnough,
        }
    }
}

kinds! {
    enum FigureIn {
        Overall { value: String } => {
            en: "overall {value}",
            zh: "总分 {value}",
        }
        Dimension { dimension: String, value: String } => {
            en: "{dimension} {value}",
            zh: "{dimension} {value}",
        }
    }
}

kinds! {
    enum Advice {
        RatersDisagree { figures: Listed<FigureIn> } => {
            en: "The raters agree little with each other (Spearman of one against the rest: {figures}), which limits \
                 any judge. Have them discuss the answers on which they differ, make the rubric's levels more \
                 concrete, and rate again before you change the judge.",
            zh: "评分者彼此不太一致（一人对其余人的 Spearman：{figures}），任何评审都会受此限制。\
                 请先让他们讨论有分歧的回答，把评分标准的各档写得更具体，重新评分之后再考虑更换评审。",
        }
        TooFewCases { cases: usize, needed: usize } => {
            en: "The ratings cover only {cases} of the {needed} cases needed to say anything. Have answers of more \
                 cases rated, with `clinjudge study`.",
            zh: "人工评分只涉及 {cases} 个病例，至少需要 {needed} 个才能下结论。请用 `clinjudge study` 请人再评一些病例的回答。",
        }
        TooFewAnswers { more: usize } => {
            en: "There are too few ratings to settle everything. Have about {more} more answers rated, drawn at \
                 random with `clinjudge study`.",
            zh: "人工评分还不足以得出全部结论。请用 `clinjudge study` 随机抽取，再评约 {more} 个回答。",
        }
        NothingRatedTwice => {
            en: "Have a second person rate some of the same answers. Until then, a poor judge cannot be told from a \
                 rubric that people read differently.",
            zh: "请再找一位评分者评其中一部分回答。否则无法分辨是评审不准，还是人们对评分标准的理解本就不同。",
        }
        BetterJudge { judge: String, other: String, figure: FigureIn } => {
            en: "{other} agrees with the raters better than {judge} does, beyond chance (lead in Spearman: {figure}). \
                 Prefer it.",
            zh: "{other} 与人工评分的一致性高于 {judge}，差异超出了偶然波动（Spearman 领先：{figure}）。请优先使用它。",
        }
        Offset { judge: String, figures: Listed<FigureIn> } => {
            en: "{judge} is offset from the raters (its mean score minus theirs: {figures}). An offset alone changes \
                 no rank, but do not read its scores as theirs. `clinjudge tune` fits a calibration to their scale.",
            zh: "{judge} 的分数整体偏离人工评分（评审的平均分减人工的平均分：{figures}）。单是整体偏移不影响排名，\
                 但不能把它的分数当作人工评分。`clinjudge tune` 可以把它校准到人工评分的尺度。",
        }
        OffsetIsCalibrated { judge: String, figures: Listed<FigureIn>, raw: String, calibrated: String } => {
            en: "Before calibration, {judge} is offset from the raters (its mean score minus theirs: {figures}), and \
                 the verdict goes by those scores. Its profile has a calibration: on these answers, the mean distance \
                 from the raters' score is {raw} without it and {calibrated} with it. For their scale, read the \
                 calibrated scores.",
            zh: "{judge} 的原始分数整体偏离人工评分（评审的平均分减人工的平均分：{figures}），上面的结论针对的是原始分数。\
                 它的评审方案已含分数校准：在这些回答上，与人工评分的平均差距在校准前为 {raw}，校准后为 {calibrated}。\
                 需要人工评分尺度上的分数时，请看校准后的分数。",
        }
        CalibrationDoesNotFit { judge: String, figures: Listed<FigureIn>, raw: String, calibrated: String } => {
            en: "{judge} is offset from the raters (its mean score minus theirs: {figures}), and the calibration of \
                 its profile does not help on these answers: the mean distance from the raters' score is {raw} \
                 without it and {calibrated} with it. Fit a new one to these ratings with `clinjudge tune`.",
            zh: "{judge} 的分数整体偏离人工评分（评审的平均分减人工的平均分：{figures}），而评审方案中的分数校准对这些回答没有帮助：\
                 与人工评分的平均差距在校准前为 {raw}，校准后为 {calibrated}。请用 `clinjudge tune` 按这些评分重新校准。",
        }
        OffsetInPart { judge: String, figures: Listed<FigureIn> } => {
            en: "{judge} is offset from the raters in some dimensions (its mean score minus theirs: {figures}). Try \
                 showing it their ratings, with `clinjudge tune --shots 3`.",
            zh: "{judge} 在部分维度上整体偏离人工评分（评审的平均分减人工的平均分：{figures}）。\
                 可用 `clinjudge tune --shots 3` 试试给它看人工评分的示例。",
        }
        LikesLength { judge: String, by_the_judge: String, by_people: String } => {
            en: "{judge} likes long answers more than the raters do (Spearman with length: {by_the_judge} against \
                 {by_people}), so it may favour wordy models. Try another judge and the raters' examples, with \
                 `clinjudge tune --judge NAME --shots 3`, or grade by `--rubric key-points`.",
            zh: "{judge} 比评分者更偏爱长回答（与长度的 Spearman：{by_the_judge} 对 {by_people}），可能偏向啰嗦的模型。\
                 可用 `clinjudge tune --judge NAME --shots 3` 试试其他评审和人工评分的示例，或改用 `--rubric key-points` 评分。",
        }
        WeakAgreement { judge: String, figures: Listed<FigureIn> } => {
            en: "{judge} orders answers too differently from the raters (Spearman: {figures}). A calibration cannot \
                 mend that. Read its largest disagreements, and try other judges, prompts and examples with `clinjudge \
                 tune`.",
            zh: "{judge} 给回答排出的高低与评分者相差较大（Spearman：{figures}），校准无法弥补。\
                 请查看分歧最大的回答，并用 `clinjudge tune` 试用其他评审、提示词和示例。",
        }
        Flat { judge: String, dimension: String } => {
            en: "{judge} gives every rated answer the same score in {dimension}. Try other judges, prompts and \
                 examples with `clinjudge tune`.",
            zh: "{judge} 在 {dimension} 上给所有已评的回答打了同一个分数。请用 `clinjudge tune` 试用其他评审、提示词和示例。",
        }
        GoodEnough { judge: String } => {
            en: "{judge} needs no change in the dimensions that were rated. Check it again when its model, the rubric \
                 or the kind of case changes.",
            zh: "在已评的维度上，{judge} 无需改动。模型、评分标准或病例类型变化后，请重新核对。",
        }
    }
}
