//! What the figures allow a judge to be used for. The thresholds are this project's convention.

use serde::{Deserialize, Serialize};

use super::humans::HumanResult;
use super::judge::{PerAnswer, PerModel};
use crate::stats::correlation::FIRST_IS_CONSTANT;
use crate::stats::{Estimate, Scale};

pub const RULE: &str = "A judge can grade single answers if the whole 95% interval of its Spearman per answer is above \
0.6 (or above the raters' own agreement where that is lower, but at least 0.4), and its mean error is within an eighth \
of the scale. It can rank models if the whole interval of its Spearman per model is above 0.7; with fewer than 8 \
models, if it orders every pair as the humans do that they tell apart. An interval that straddles its threshold, or \
fewer than 30 answers from 10 cases, means too few ratings.";

pub const ENOUGH_MODELS: usize = 8;
const ANSWER_TARGET: f64 = 0.6;
const LOWEST_ANSWER_TARGET: f64 = 0.4;
const MODEL_TARGET: f64 = 0.7;
const LARGEST_ERROR: f64 = 0.125;
const FEWEST_ANSWERS: usize = 30;
const FEWEST_CASES: usize = 10;

/// A figure right on its threshold would need endless ratings; the estimate stops at this many times the present.
const MOST_GROWTH: f64 = 20.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Yes,
    No,
    Unclear,
    /// There is only one model to rank.
    Untested,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trust {
    /// `single_answers`, `rank_models`, `neither` or `too_few_ratings`.
    pub label: String,
    pub single_answers: Finding,
    pub rank_models: Finding,
    /// About how many more rated answers would settle something that is unclear.
    pub more_needed: Option<usize>,
    pub answer_threshold: f64,
    pub text: String,
}

pub struct Evidence<'a> {
    pub answers: usize,
    pub cases: usize,
    pub scale: Scale,
    pub item: &'a PerAnswer,
    pub system: &'a PerModel,
    pub humans: &'a HumanResult,
}

/// A finding and, if it is unclear, by what factor the ratings would have to grow.
type Weighed = (Finding, Option<f64>);

pub fn weigh(evidence: &Evidence) -> Trust {
    let answer_threshold = evidence.humans.ceiling.unwrap_or(1.0).clamp(LOWEST_ANSWER_TARGET, ANSWER_TARGET);
    let shortfall = (FEWEST_ANSWERS as f64 / evidence.answers as f64).max(FEWEST_CASES as f64 / evidence.cases as f64);
    let or_too_few = |(finding, growth): Weighed| match finding {
        Finding::Untested => (finding, None),
        _ if shortfall > 1.0 => (Finding::Unclear, Some(growth.unwrap_or_default().max(shortfall))),
        _ => (finding, growth),
    };
    let (single_answers, answers_growth) = or_too_few(for_answers(evidence, answer_threshold));
    let (rank_models, models_growth) = or_too_few(for_models(evidence.system));
    let growth = answers_growth.into_iter().chain(models_growth).min_by(f64::total_cmp);
    let more_needed = growth.map(|growth| round_up((growth - 1.0) * evidence.answers as f64));

    let label = match (single_answers, rank_models) {
        (Finding::Yes, _) => "single_answers",
        (_, Finding::Yes) => "rank_models",
        (Finding::Unclear, _) | (_, Finding::Unclear) => "too_few_ratings",
        _ => "neither",
    };
    let these = if evidence.system.models.len() < ENOUGH_MODELS { "these models" } else { "models" };
    let more = format!("about {} more rated answers are needed", more_needed.unwrap_or_default());
    let text = match (single_answers, rank_models) {
        (Finding::Yes, Finding::Yes) => format!("Good enough to grade single answers and to rank {these}."),
        (Finding::Yes, Finding::No) => {
            "Good enough to grade single answers, but it does not rank models as the humans do.".to_owned()
        }
        (Finding::Yes, _) => "Good enough to grade single answers; ranking models is not shown.".to_owned(),
        (Finding::No, Finding::Yes) => format!("Good enough to rank {these}, but not to grade single answers."),
        (_, Finding::Yes) => format!("Good enough to rank {these}; for single answers, {more}."),
        (Finding::No, Finding::No) => "Good enough neither to rank models nor to grade single answers.".to_owned(),
        (Finding::No, Finding::Untested) => {
            "Not good enough to grade single answers; there was only one model to rank.".to_owned()
        }
        (Finding::No, _) => {
            format!("Not good enough to grade single answers. Too few ratings to say if it ranks models: {more}.")
        }
        (_, Finding::No) => {
            format!("Not good enough to rank models. Too few ratings to say if it grades single answers: {more}.")
        }
        _ => format!("Too few ratings to say: {more}."),
    };
    Trust { label: label.to_owned(), single_answers, rank_models, more_needed, answer_threshold, text }
}

fn for_answers(evidence: &Evidence, threshold: f64) -> Weighed {
    let allowed = LARGEST_ERROR * (evidence.scale.max - evidence.scale.min);
    let error = &evidence.item.mean_error;
    let is_surely_off = error.ci.is_some_and(|[low, high]| low > allowed || high < -allowed);
    match above(&evidence.item.correlations.spearman, threshold) {
        _ if is_surely_off => (Finding::No, None),
        (Finding::Yes, _) if error.value.is_some_and(|error| error.abs() > allowed) => (Finding::No, None),
        weighed => weighed,
    }
}

fn for_models(system: &PerModel) -> Weighed {
    let pairs = &system.pairs;
    match system.models.len() {
        ..2 => (Finding::Untested, None),
        ENOUGH_MODELS.. => above(&system.correlations.spearman, MODEL_TARGET),
        _ if pairs.clear_agreeing < pairs.clear => (Finding::No, None),
        // One clear pair among many says little about the rest.
        _ if 2 * pairs.clear >= pairs.total => (Finding::Yes, None),
        _ => (Finding::Unclear, Some(2.0)),
    }
}

fn above(estimate: &Estimate, threshold: f64) -> Weighed {
    match estimate.value.zip(estimate.ci) {
        Some((_, [low, _])) if low >= threshold => (Finding::Yes, None),
        Some((_, [_, high])) if high < threshold => (Finding::No, None),
        // An interval narrows with the square root of the number of ratings.
        Some((value, [low, high])) => {
            let reach = if value >= threshold { value - low } else { high - value };
            (Finding::Unclear, Some((reach / (value - threshold).abs().max(1e-9)).powi(2).min(MOST_GROWTH)))
        }
        None if estimate.reason.as_deref() == Some(FIRST_IS_CONSTANT) => (Finding::No, None),
        None => (Finding::Unclear, Some(2.0)),
    }
}

/// To two significant digits and at least to tens, since it is only a guess.
fn round_up(count: f64) -> usize {
    let unit = 10f64.powf((count.max(1.0).log10().floor() - 1.0).max(1.0));
    ((count.max(1.0) / unit).ceil() * unit) as usize
}
