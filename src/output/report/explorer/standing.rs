//! How good one answer is, in a form that lets answers of any task be put in order.

use crate::analysis::score::{Item, Measure};
use crate::output::report::leaderboard::Leaderboard;

pub const BEST: f64 = 1.0;

/// Gives the measures that a single item has a score in, the main one first.
pub fn item_measures<'a>(board: &'a Leaderboard) -> Vec<&'a Measure<'a>> {
    let mut measures: Vec<&Measure> = board.measures.iter().filter(|measure| measure.is_of_an_item()).collect();
    measures.sort_by_key(|measure| !measure.is_main);
    measures
}

/// It runs from 0 for the worst score to 1 for the best. An unscored item has none, since a failure is no score.
pub fn standing(item: &Item, measures: &[&Measure]) -> Option<f64> {
    if item.has_a_right_answer() {
        return against_the_key(item);
    }
    let measure = measures.first()?;
    let share = measure.scale.to_share(measure.of(item)?);
    Some(if measure.is_a_fault() { BEST - share } else { share })
}

/// An answer that names several things can be partly right.
fn against_the_key(item: &Item) -> Option<f64> {
    if item.failure.is_some() {
        return None;
    }
    if !item.is_wrong() {
        return Some(BEST);
    }
    let f1 = item.mark.as_ref()?.own.hits().f1();
    Some(f1.sum / f1.count)
}
