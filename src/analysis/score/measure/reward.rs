//! One answer's score as a reward in training.

use super::Measure;
use crate::analysis::score::item::Item;
use crate::domain::record::Reason;

impl Measure<'_> {
    /// The score's place on the scale, from 0 at the bad end to 1 at the good. On criteria it can be negative.
    ///
    /// An empty answer gets the worst score, or a model could learn to escape its judge by saying nothing. Any other
    /// item without a score has no reward.
    pub fn reward(&self, item: &Item) -> Option<f64> {
        let is_empty = item.answer.is_none() && item.unscored_because() == Some(Reason::Empty);
        let score = if is_empty { self.worst_score(item) } else { self.of(item)? };
        let share = self.scale.to_share(score);
        Some(if self.is_a_fault() { 1.0 - share } else { share })
    }
}
