//! The names that are known before a ratings file is read, by which its headings and rows are understood.

use rustc_hash::FxHashSet;

use super::claims::ClaimNumbers;
use super::judged_answers::{JudgedAnswers, MOST_NAMES_SEARCHED};
use super::ratings::{Ratings, UNNAMED};
use super::scales::Scales;
use crate::text::names::loose;

#[derive(Default)]
pub struct Vocabulary {
    /// The file holds judges' scores, and not humans'.
    pub is_for_judges: bool,
    pub judged: JudgedAnswers,
    pub judged_claims: ClaimNumbers,
    dimensions: Vec<String>,
    loose_dimensions: FxHashSet<String>,
}

impl Vocabulary {
    /// `judges` are those of the run and of the files that were read so far.
    pub fn for_judges(scales: &Scales, judges: &Ratings) -> Self {
        Self { is_for_judges: true, ..Self::for_humans(scales, judges) }
    }

    pub fn for_humans(scales: &Scales, judges: &Ratings) -> Self {
        let mut dimensions = scales.known_names();
        for spelled in judges.dimensions.iter().filter(|spelled| *spelled != UNNAMED) {
            dimensions.extend([scales.name_of(spelled), spelled.clone()]);
        }
        let mut loose_dimensions = FxHashSet::default();
        dimensions.retain(|name| loose_dimensions.insert(loose(name).into_owned()));
        dimensions.truncate(MOST_NAMES_SEARCHED);
        Self {
            is_for_judges: false,
            judged: JudgedAnswers::of(judges),
            judged_claims: judges.claim_numbers.clone(),
            dimensions,
            loose_dimensions,
        }
    }

    /// Whether it has a scale or an alias, or a judge scored it.
    pub fn is_a_dimension(&self, name: &str) -> bool {
        self.loose_dimensions.contains(&*loose(name))
    }

    /// The names that are looked for inside a longer heading.
    pub fn dimensions_to_search(&self) -> &[String] {
        &self.dimensions
    }
}
