//! What `tune` prints and saves.

use indexmap::IndexSet;
use serde::Serialize;

use super::calibration::CalibrationCheck;
use super::cost::Cost;
use super::held_out::{Comparison, PartFigures};
use crate::domain::notice::{Notice, kinds};
use crate::domain::serde_defaults::is_zero;
use crate::stats::significance::{ALPHA, least_p_value};
use crate::stats::{Estimate, settle};

pub const FORMAT: u32 = 1;

#[derive(Debug, Serialize)]
pub struct TuningResult {
    pub format: u32,
    pub run: String,
    /// What the correlations are of.
    pub metric: String,
    pub seed: u64,
    pub fit: PartInBrief,
    pub held_out: PartInBrief,
    /// How many different comparisons have looked at any of the held-out cases. A tuning that keeps the current judge
    /// makes none.
    pub held_out_uses: usize,
    /// The first is the run's own judge.
    pub variants: Vec<VariantResult>,
    pub chosen: JudgeOnBothParts,
    pub current: JudgeOnBothParts,
    /// The chosen variant's Spearman on the held-out part minus the current judge's, unless they are one.
    pub difference: Option<Estimate>,
    pub p: Option<f64>,
    /// `p` times `held_out_uses`.
    pub p_adjusted: Option<f64>,
    pub improved: bool,
    pub conclusion: Notice,
    /// The variant that the profile and the calibration are of: the chosen one, unless it proved worse.
    pub profile_of: String,
    pub calibration: Option<CalibrationCheck>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_no_calibration: Option<Notice>,
    pub calls: CallTotals,
    pub currency: Option<String>,
    pub warnings: Vec<Notice>,
}

#[derive(Debug, Serialize)]
pub struct PartInBrief {
    pub answers: usize,
    pub cases: IndexSet<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct VariantResult {
    pub name: String,
    pub judges: Vec<String>,
    /// The file of its prompt, unless that is the run's.
    pub prompt: Option<String>,
    pub shots: u32,
    /// Whether it is the run's own judge.
    pub current: bool,
    pub fit: PartFigures,
    /// The rated answers of both parts that it has no score for.
    pub unscored: usize,
    /// A variant with too many of those cannot be chosen.
    pub complete: bool,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Debug, Serialize)]
pub struct JudgeOnBothParts {
    #[serde(flatten)]
    pub variant: VariantResult,
    pub held_out: PartFigures,
}

/// The counts are of this start.
#[derive(Debug, Default, Serialize)]
pub struct CallTotals {
    pub sent: usize,
    pub cached: usize,
    pub failed: usize,
    /// The money that all starts paid for these variants. It is `None` if a judge that was called has no prices.
    pub spent: Option<f64>,
    /// The most that may have been billed beside that, for calls whose replies never came.
    #[serde(skip_serializing_if = "is_zero")]
    pub at_risk: f64,
}

impl Conclusion {
    /// The first of the `variants` is the current judge.
    pub fn of(variants: &[VariantResult], chosen: &VariantResult, comparison: &Comparison, uses: usize) -> Self {
        if chosen.current {
            return Self::without_a_change(chosen, &variants[1..]);
        }
        let (chosen, current) = (chosen.name.clone(), variants[0].name.clone());
        if comparison.shows_an_improvement(uses) {
            Self::Improved { chosen, current }
        } else if comparison.shows_a_loss() {
            Self::Worse { chosen, current }
        } else if least_p_value(comparison.cases) * uses as f64 >= ALPHA {
            Self::TooFewCases { chosen, cases: comparison.cases }
        } else {
            Self::NotShown { chosen, current }
        }
    }

    fn without_a_change(current: &VariantResult, others: &[VariantResult]) -> Self {
        let figure_of = |variant: &VariantResult| settle(variant.fit.spearman.value.unwrap_or_default());
        let incomplete = others.iter().filter(|other| !other.complete && figure_of(other) > figure_of(current));
        let leader = incomplete.max_by(|one, other| figure_of(one).total_cmp(&figure_of(other)));
        let current = current.name.clone();
        match leader {
            Some(leader) => Self::LeaderIsIncomplete { leader: leader.name.clone(), current },
            None if others.is_empty() => Self::NothingTried { current },
            None => Self::CurrentStands { current },
        }
    }
}

kinds! {
    pub enum Conclusion {
        Improved { chosen: String, current: String } => {
            en: "Improved: on the held-out cases, {chosen} agrees with the raters better than {current} does, beyond \
                 chance.",
            zh: "有改进：在留出的病例上，{chosen} 与人工评分的一致性高于 {current}，差异超出了偶然波动。",
        }
        Worse { chosen: String, current: String } => {
            en: "Worse: {chosen} was chosen on the fit part, but on the held-out cases it agrees with the raters less \
                 than {current} does, and the whole interval of the difference is below 0. Keep {current}, whose \
                 profile is the one written.",
            zh: "更差：{chosen} 在挑选部分被选中，但在留出的病例上，它与人工评分的一致性低于 {current}，差值的整个区间都小于 0。\
                 请继续使用 {current}，生成的评审方案也是它的。",
        }
        NotShown { chosen: String, current: String } => {
            en: "No gain is shown: {chosen} was chosen on the fit part, but on the held-out cases it is not ahead of \
                 {current} beyond chance. Keep the current judge, or have more cases rated.",
            zh: "未证实有改进：{chosen} 在挑选部分被选中，但在留出的病例上，它没有超出偶然波动地优于 {current}。\
                 请继续使用现有评审，或请人再评一些病例。",
        }
        TooFewCases { chosen: String, cases: usize } => {
            en: "No gain is shown: {chosen} was chosen on the fit part, but the held-out cases ({cases}) are too few, \
                 or were used too often, to show any. Have more cases rated.",
            zh: "未证实有改进：{chosen} 在挑选部分被选中，但留出的病例（{cases} 个）太少或已用过太多次，无法证实任何改进。\
                 请人再评一些病例。",
        }
        CurrentStands { current: String } => {
            en: "No gain is shown: on the fit part, no variant was preferred to the current judge, {current}.",
            zh: "未证实有改进：在挑选部分中，没有备选方案被选中，仍用现有评审 {current}。",
        }
        LeaderIsIncomplete { leader: String, current: String } => {
            en: "No gain is shown: {leader} has a higher figure on the fit part than the current judge, {current}, \
                 but left too many answers unscored to be chosen.",
            zh: "未证实有改进：{leader} 在挑选部分的数字高于现有评审 {current}，但它没有评出分数的回答太多，不能选用。",
        }
        NothingTried { current: String } => {
            en: "Nothing was tried beside the current judge, {current}. Name what to try with --judge, --judge-prompt \
                 or --shots.",
            zh: "除现有评审 {current} 外，没有试用其他方案。请用 --judge、--judge-prompt 或 --shots 指定要试的方案。",
        }
    }
}
