//! The rows of the overview: which results are of one model, and the order of the models.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::cost::Cost;
use super::evaluation::{Column, Entry, Participant};
use crate::analysis::compare::Entrant;
use crate::analysis::conclusions::presentation::Presentation;
use crate::analysis::score::Scored;

#[derive(Debug, Serialize)]
pub struct ModelRow {
    pub model: String,
    /// The user's name for it, or else its own.
    pub name: String,
    /// It is set if all the row's results are of this revision.
    pub revision: Option<String>,
    /// There is one for each evaluation, which is `None` where the model was not run.
    pub results: Vec<Option<Entry>>,
    /// The answers that it gave, over all evaluations.
    pub answers: usize,
    pub cost_of_answers: Cost,
    pub cost_of_grading: Cost,
}

#[derive(PartialEq, Eq, Hash)]
struct RowKey<'a> {
    model: &'a str,
    /// It is set only for a model that has several.
    revision: Option<&'a str>,
    /// A model that took part in one evaluation more than once has a row for each time.
    earlier_times: usize,
}

/// A row's participant in each column.
type Places<'a> = Vec<Option<&'a Participant<'a>>>;

pub fn all_of<'a>(runs: &[Scored], columns: &'a [Column<'a>], presentation: &Presentation) -> Vec<ModelRow> {
    let mut revisions: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    let mut participants = Vec::new();
    for (position, column) in columns.iter().enumerate() {
        for participant in &column.participants {
            revisions.entry(participant.model()).or_default().extend(participant.revision());
            participants.push((position, participant));
        }
    }
    participants.sort_by_key(|(_, participant)| {
        let run = runs.iter().position(|run| run.name == participant.run());
        (run, participant.entrants[0].candidate())
    });

    let mut rows: IndexMap<RowKey, Places> = IndexMap::new();
    for (column, participant) in participants {
        let model = participant.model();
        let revision = if revisions[model].len() > 1 { participant.revision() } else { None };
        let mut key = RowKey { model, revision, earlier_times: 0 };
        while rows.get(&key).is_some_and(|places| places[column].is_some()) {
            key.earlier_times += 1;
        }
        rows.entry(key).or_insert_with(|| vec![None; columns.len()])[column] = Some(participant);
    }

    let order = order_of_models(rows.keys().map(|key| key.model).collect(), presentation);
    rows.sort_by_cached_key(|key, _| order.iter().position(|model| *model == key.model));
    rows.iter().map(|(key, places)| ModelRow::new(key.model, places, presentation)).collect()
}

/// The models that the user named share out their places in the order of the names. The others keep theirs.
fn order_of_models<'a>(as_run: IndexSet<&'a str>, presentation: &Presentation) -> Vec<&'a str> {
    let mut named = presentation.model_names.keys().filter_map(|model| as_run.get(model.as_str()).copied());
    let mut order = Vec::new();
    for &model in &as_run {
        order.extend(if presentation.model_names.contains_key(model) { named.next() } else { Some(model) });
    }
    order
}

impl ModelRow {
    fn new(model: &str, places: &Places, presentation: &Presentation) -> Self {
        let revisions: IndexSet<Option<&str>> = places.iter().flatten().map(|own| own.revision()).collect();
        // A suite's task can also be a column of its own, and was paid for once.
        let mut entrants: IndexMap<[&str; 2], &Entrant> = IndexMap::new();
        for &entrant in places.iter().flatten().flat_map(|own| &own.entrants) {
            entrants.insert([entrant.run.name, entrant.result.task.as_str()], entrant);
        }
        let entrants: Vec<&Entrant> = entrants.into_values().collect();
        Self {
            model: model.to_owned(),
            name: presentation.name_of_model(model).to_owned(),
            revision: if revisions.len() == 1 { revisions[0].map(str::to_owned) } else { None },
            results: places.iter().map(|place| place.map(Participant::entry)).collect(),
            answers: entrants.iter().flat_map(|entrant| &entrant.items).filter(|item| item.answer.is_some()).count(),
            cost_of_answers: Cost::of_answers(&entrants),
            cost_of_grading: Cost::of_grading(&entrants),
        }
    }
}
