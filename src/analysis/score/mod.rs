//! Scoring: items and summaries, as pure functions of a plan and its records.

mod caps;
mod category_mean;
mod completion;
mod counts;
mod item;
mod items;
mod jury;
mod labels;
mod line;
mod mark;
mod marking;
mod measure;
mod metric;
mod model_result;
mod ranking;
mod scored;
mod slices;
mod submission_gaps;
mod summary;
mod tags;
mod terms;
mod usage;
mod verdicts;
mod warnings;

pub use completion::{MOST_UNSCORED, Shortfall, shortfall};
pub use counts::Counts;
pub use item::Item;
pub use items::items;
pub use measure::Measure;
pub use metric::{FEW_CASES, Metric};
pub use model_result::ModelResult;
pub use ranking::{Ranking, rank};
pub use scored::Scored;
pub use summary::Summary;
pub use terms::{NOTHING_TO_COUNT, Terms};
pub use usage::{Tally, has_spent, spent};
