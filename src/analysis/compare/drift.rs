//! What changed between two runs of one task, other than the models.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use super::asked_alike::{self, AskingPart};
use super::entrant::Entrant;
use super::shared_cases::GivenCases;
use crate::domain::case::Case;
use crate::domain::notice::Words;
use crate::domain::protocol::ProtocolPart;

/// Any of these changes moves the scores of a model that has stayed the same.
#[derive(Debug, Serialize)]
pub struct Drift {
    #[serde(serialize_with = "in_english")]
    pub protocol: Vec<ProtocolPart>,
    /// These are of the prompt that all of a run's models get.
    #[serde(serialize_with = "in_english")]
    pub asking: Vec<AskingPart>,
    pub cases: CaseChanges,
}

#[derive(Debug, Default, Serialize)]
pub struct CaseChanges {
    pub added: usize,
    pub removed: usize,
    /// The ids that now stand for another question, reference or key.
    pub edited: usize,
    pub kept: usize,
}

/// The settings of the model itself that differ between two entrants, such as its system prompt.
#[derive(Debug, Serialize)]
pub struct ChangedSettings(#[serde(serialize_with = "in_english")] pub Vec<AskingPart>);

impl Drift {
    /// Each side has the models of one run, and must not be empty.
    pub fn between(earlier: &[&Entrant], later: &[&Entrant]) -> Self {
        let mut asking = asked_alike::differences(earlier[0], later[0]);
        asking.retain(|part| !is_of_the_model(part));
        let mut protocol = earlier[0].protocol_differences(later[0]);
        if !asking.is_empty() {
            // The parts of the asking name these more closely.
            protocol.retain(|part| !matches!(part, ProtocolPart::Asking | ProtocolPart::History));
        }
        Self { protocol, asking, cases: CaseChanges::between(earlier, later) }
    }

    /// How many things changed. The cases count as one.
    pub fn size(&self) -> usize {
        self.protocol.len() + self.asking.len() + usize::from(self.cases.any())
    }

    pub fn is_empty(&self) -> bool {
        self.size() == 0
    }
}

impl CaseChanges {
    pub fn any(&self) -> bool {
        self.added + self.removed + self.edited > 0
    }

    fn between(earlier: &[&Entrant], later: &[&Entrant]) -> Self {
        let earlier_cases = cases_by_id(earlier);
        let mut changes = Self::default();
        for (id, case) in cases_by_id(later) {
            match earlier_cases.get(id) {
                None => changes.added += 1,
                Some(former) if given(earlier[0]).are_one_case(given(later[0]), former, case) => changes.kept += 1,
                Some(_) => changes.edited += 1,
            }
        }
        changes.removed = earlier_cases.len() - changes.kept - changes.edited;
        changes
    }
}

impl ChangedSettings {
    pub fn between(earlier: &Entrant, later: &Entrant) -> Self {
        Self(asked_alike::differences(earlier, later).into_iter().filter(is_of_the_model).collect())
    }
}

fn is_of_the_model(part: &AskingPart) -> bool {
    matches!(part, AskingPart::SystemPrompt | AskingPart::ModelKey { .. })
}

fn given<'a>(entrant: &'a Entrant<'a>) -> GivenCases<'a> {
    GivenCases { run: entrant.run, items: &entrant.items }
}

fn cases_by_id<'a>(entrants: &[&'a Entrant<'a>]) -> IndexMap<&'a str, &'a Case> {
    entrants.iter().flat_map(|&entrant| given(entrant).cases()).map(|case| (case.id.as_str(), case)).collect()
}

fn in_english<S: Serializer>(parts: &[impl Words], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(parts.iter().map(Words::english))
}
