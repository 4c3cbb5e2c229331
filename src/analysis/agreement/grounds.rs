//! Why a judge is found fit for a use, or unfit, or neither yet.

use super::judge::JudgeResult;
use super::verdict::{ENOUGH_MODELS, FEWEST_ANSWERS, FEWEST_CASES, Fitness, LARGEST_ERROR, MODEL_TARGET};
use crate::domain::notice::{Notice, kinds};
use crate::stats::Estimate;

impl JudgeResult {
    /// The reason for [`Self::for_single_answers`].
    pub fn ground_for_single_answers(&self) -> Notice {
        let spearman = &self.item.correlations.spearman;
        let threshold = self.verdict.answer_threshold;
        let fitness = self.for_single_answers().fitness;
        let ground = match (self.too_few(), self.item.mean_error.value) {
            (Some(too_few), _) => too_few,
            (None, Some(error)) if fitness == Fitness::No && self.is_offset() && !is_below(spearman, threshold) => {
                Ground::Offset { error, allowed: LARGEST_ERROR * (self.scale.max - self.scale.min) }
            }
            (None, _) => by_interval(spearman, threshold, fitness),
        };
        ground.into()
    }

    /// The reason for [`Self::for_ranking`].
    pub fn ground_for_ranking(&self) -> Notice {
        let fitness = self.for_ranking().fitness;
        let pairs = &self.system.pairs;
        let (clear, total) = (pairs.clear, pairs.total);
        let ground = match (fitness, self.too_few()) {
            (Fitness::Untested, _) => Ground::OneModel,
            (_, Some(too_few)) => too_few,
            _ if self.system.models.len() >= ENOUGH_MODELS => {
                by_interval(&self.system.correlations.spearman, MODEL_TARGET, fitness)
            }
            (Fitness::Yes, _) => Ground::PairsAgree { clear, total },
            (Fitness::No, _) => Ground::PairsDisagree { wrong: clear - pairs.clear_agreeing, clear },
            (Fitness::Unclear, _) => Ground::FewClearPairs { clear, total },
        };
        ground.into()
    }

    fn too_few(&self) -> Option<Ground> {
        if self.n >= FEWEST_ANSWERS && self.cases >= FEWEST_CASES {
            return None;
        }
        let (answers, cases) = (self.n, self.cases);
        Some(Ground::TooFew { answers, cases, needed_answers: FEWEST_ANSWERS, needed_cases: FEWEST_CASES })
    }
}

fn is_below(correlation: &Estimate, threshold: f64) -> bool {
    correlation.ci.is_some_and(|[_, high]| high < threshold)
}

fn by_interval(correlation: &Estimate, threshold: f64, fitness: Fitness) -> Ground {
    match (correlation.ci, fitness) {
        (Some([low, _]), Fitness::Yes) => Ground::IntervalAbove { low, threshold },
        (Some([_, high]), Fitness::No) => Ground::IntervalBelow { high, threshold },
        (Some([low, high]), _) => Ground::IntervalStraddles { low, high, threshold },
        (None, Fitness::No) => Ground::JudgeIsConstant,
        (None, _) => Ground::NoInterval,
    }
}

kinds! {
    enum Ground {
        TooFew { answers: usize, cases: usize, needed_answers: usize, needed_cases: usize } => {
            en: "A verdict needs {needed_answers} rated answers from {needed_cases} cases; there are {answers} from \
                 {cases}.",
            zh: "至少需要 {needed_cases} 个病例的 {needed_answers} 个已评回答；目前是 {cases} 个病例的 {answers} 个。",
        }
        IntervalAbove { low: f64, threshold: f64 } => {
            en: "The correlation's interval begins at {low:.2}, which reaches the {threshold:.2} needed.",
            zh: "相关的区间下限为 {low:.2}，达到了要求的 {threshold:.2}。",
        }
        IntervalBelow { high: f64, threshold: f64 } => {
            en: "The correlation's interval ends at {high:.2}, short of the {threshold:.2} needed.",
            zh: "相关的区间上限为 {high:.2}，达不到要求的 {threshold:.2}。",
        }
        IntervalStraddles { low: f64, high: f64, threshold: f64 } => {
            en: "The correlation's interval, {low:.2} to {high:.2}, lies on both sides of the {threshold:.2} needed.",
            zh: "相关的区间（{low:.2} 至 {high:.2}）跨过了要求的 {threshold:.2}。",
        }
        Offset { error: f64, allowed: f64 } => {
            en: "On average the judge differs from the raters by {error:+.2}, where {allowed:.2} is allowed.",
            zh: "评审平均与评分者相差 {error:+.2}，超过了允许的 {allowed:.2}。",
        }
        JudgeIsConstant => {
            en: "The judge's scores are all the same.",
            zh: "评审给出的分数全都相同。",
        }
        NoInterval => {
            en: "The scores vary too little for a correlation with an interval.",
            zh: "分数的差别太小，算不出相关及其区间。",
        }
        OneModel => {
            en: "Only one model has rated answers.",
            zh: "只有一个模型的回答有人工评分。",
        }
        PairsAgree { clear: usize, total: usize } => {
            en: "The raters tell {clear} of {total} pairs of models apart, and the judge orders those as they do.",
            zh: "{total} 对模型中，评分者分出了 {clear} 对的高下，评审排出的顺序都与之相同。",
        }
        PairsDisagree { wrong: usize, clear: usize } => {
            en: "The judge orders {wrong} of the {clear} pairs of models that the raters tell apart otherwise.",
            zh: "评分者分出高下的 {clear} 对模型中，有 {wrong} 对评审排出的顺序不同。",
        }
        FewClearPairs { clear: usize, total: usize } => {
            en: "The raters tell only {clear} of {total} pairs of models apart, and half are needed. It takes \
                 more ratings to tell models apart that are this close.",
            zh: "{total} 对模型中，评分者只分出了 {clear} 对的高下，至少需要一半；\
                 其余模型差距较小，需要更多评分才能分出高下。",
        }
    }
}
