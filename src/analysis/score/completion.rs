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
    let shares = counts_by_model.map(|(model, counts)| (model, counts.failed() as f64 / counts.total as f64));
    let (model, share) = shares.max_by(|(_, one), (_, other)| one.total_cmp(other))?;
    if share > max_unscored {
        return Some(Shortfall::TooManyUnscored { model: model.to_owned(), percent: 100.0 * share });
    }
    None
}
