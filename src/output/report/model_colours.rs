//! A model has one colour and one letter throughout a report, whatever its rank in a chart.

use std::collections::BTreeSet;

use crate::analysis::agreement::SavedAgreement;
use crate::analysis::compare::Entrant;

/// The style sheet's palette has this many colours.
pub const COLOURS: usize = 7;
const LETTERS: usize = 26;

/// The models are in the order of their names, so two reports of the same models agree too.
#[derive(Clone)]
pub struct ModelColours {
    names: Vec<String>,
}

/// A model's place among the colours. It has a letter too, so that colour is never the only cue.
#[derive(Clone, Copy)]
pub struct Series(usize);

impl ModelColours {
    pub fn new<'a, 'b: 'a>(entrants: impl Iterator<Item = &'a Entrant<'b>>, studies: &[SavedAgreement]) -> Self {
        let mut names: BTreeSet<String> = entrants.map(|entrant| entrant.label.clone()).collect();
        for study in studies {
            for means in study.agreement.results.iter().flat_map(|result| &result.system.models) {
                if !names.contains(&with_its_run(&means.model, &study.name)) {
                    names.insert(means.model.clone());
                }
            }
        }
        Self { names: names.into_iter().collect() }
    }

    pub fn of_names<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        let names: BTreeSet<String> = names.cloned().collect();
        Self { names: names.into_iter().collect() }
    }

    pub fn of(&self, label: &str) -> Series {
        Series(self.names.partition_point(|name| name.as_str() < label))
    }

    /// A study knows a model by its plain name, even where the report has that name in several runs.
    pub fn of_rated(&self, model: &str, study: &str) -> Series {
        self.names.binary_search(&with_its_run(model, study)).map_or_else(|_| self.of(model), Series)
    }
}

fn with_its_run(model: &str, run: &str) -> String {
    format!("{model}@{run}")
}

impl Series {
    /// This is a class of the style sheet.
    pub fn colour(self) -> String {
        format!("c{}", self.0 % COLOURS)
    }

    /// A number would be read as a rank.
    pub fn letter(self) -> String {
        let letter = char::from(b'A' + (self.0 % LETTERS) as u8);
        match self.0 / LETTERS {
            0 => letter.to_string(),
            round => format!("{letter}{round}"),
        }
    }
}
