//! The dimension that stands for the others.

use crate::domain::claims::SUPPORTED;
use crate::domain::criteria::COVERAGE;
use crate::domain::rubric::OVERALL;

/// Whether this is the dimension that a leaderboard goes by.
pub fn ranks_the_models(dimension: &str) -> bool {
    [OVERALL, COVERAGE, SUPPORTED].contains(&dimension)
}

/// Those in the dimension that ranks or, without one, all: no other dimension can stand for the rest.
pub fn in_the_main_dimensions<T>(all: &[T], dimension_of: impl Fn(&T) -> &str) -> Vec<&T> {
    let has_a_main_one = all.iter().any(|entry| ranks_the_models(dimension_of(entry)));
    all.iter().filter(|entry| !has_a_main_one || ranks_the_models(dimension_of(entry))).collect()
}
