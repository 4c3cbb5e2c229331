//! The one definition of a complete run: it reached its end, few enough items are unscored, and it was written.

use super::counts::Counts;
use crate::domain::notice::{Notice, kinds};

/// The default of `--max-unscored`.
pub const MOST_UNSCORED: f64 = 0.05;

kinds! {
    /// Why a run is not complete.
    pub enum Shortfall {
        Stopped { reason: Notice } => {
            en: "{reason}",
            zh: "{reason}",
        }
        TooManyUnscored { model: String, percent: f64 } => {
            en: "{percent:.1}% of {model}'s items are unscored",
            zh: "{model} 有 {percent:.1}% 的条目未评分",
        }
        TooManyPartlyScored { model: String, percent: f64 } => {
            en: "{percent:.1}% of {model}'s items are unscored or lack a part of their scores",
            zh: "{model} 有 {percent:.1}% 的条目未评分或缺少部分分数",
        }
        TooManyUnchecked { model: String, percent: f64 } => {
            en: "{percent:.1}% of {model}'s answers were not checked for harm",
            zh: "{model} 有 {percent:.1}% 的回答未能检查是否有害",
        }
        NotWritten => {
            en: "the results could not be written",
            zh: "结果未能写入",
        }
    }
}

/// What keeps these results from being complete. Each model counts by itself, so that its failures cannot hide in the
/// total.
pub fn shortfall<'a>(
    stopped: Option<&Notice>,
    counts_by_model: impl Iterator<Item = (&'a str, &'a Counts)>,
    max_unscored: f64,
) -> Option<Shortfall> {
    if let Some(reason) = stopped {
        return Some(Shortfall::Stopped { reason: reason.clone() });
    }
    let counts_by_model: Vec<(&str, &Counts)> = counts_by_model.collect();
    let worst_over_the_limit = |share_in: fn(&Counts) -> f64| {
        let shares = counts_by_model.iter().map(|&(model, counts)| (model, share_in(counts)));
        let (model, share) = shares.max_by(|(_, one), (_, other)| one.total_cmp(other))?;
        if share > max_unscored { Some((model.to_owned(), 100.0 * share)) } else { None }
    };
    if let Some((model, percent)) = worst_over_the_limit(unscored_share) {
        if counts_by_model.iter().any(|(name, counts)| *name == model && counts.unjudged > 0) {
            return Some(Shortfall::TooManyPartlyScored { model, percent });
        }
        return Some(Shortfall::TooManyUnscored { model, percent });
    }
    let (model, percent) = worst_over_the_limit(unchecked_share)?;
    Some(Shortfall::TooManyUnchecked { model, percent })
}

fn unscored_share(counts: &Counts) -> f64 {
    counts.failed() as f64 / counts.total as f64
}

fn unchecked_share(counts: &Counts) -> f64 {
    counts.safety.as_ref().map_or(0.0, |safety| safety.unchecked() as f64 / safety.total as f64)
}
