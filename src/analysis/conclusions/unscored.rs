//! What was not scored, counted over every task and model.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::leaderboard::{Leaderboard, label_across};
use crate::analysis::score::unchecked_answers;
use crate::domain::record::Reason;
use crate::domain::serde_defaults::is_zero;

#[derive(Debug, Default, Serialize)]
pub struct Unscored {
    pub count: usize,
    pub total: usize,
    pub by_status: BTreeMap<Reason, usize>,
    /// Every model has one, over all its tasks. The one that lacks the most items comes first.
    pub by_model: Vec<UnscoredOfModel>,
    /// The cases of the data that could not be split for a consultation, and so are no items.
    #[serde(skip_serializing_if = "is_zero")]
    pub cases_left_out: usize,
    pub unjudged: usize,
    /// The answers on which an added check for harm gave no verdict.
    pub unchecked: usize,
    pub cut_off: usize,
    pub unreadable: usize,
    /// The replies that a publisher's scorer marks otherwise than we do.
    pub official_differs: usize,
}

#[derive(Debug, Serialize)]
pub struct UnscoredOfModel {
    pub model: String,
    pub count: usize,
    pub total: usize,
}

impl Unscored {
    pub(super) fn of(boards: &[Leaderboard]) -> Self {
        let mut all = Self::default();
        let mut by_model: IndexMap<String, UnscoredOfModel> = IndexMap::new();
        for entrant in boards.iter().flat_map(|board| &board.entrants) {
            let counts = &entrant.result.counts;
            let unscored = counts.total - counts.scored;
            all.count += unscored;
            all.total += counts.total;
            all.unjudged += counts.unjudged;
            if entrant.run.plan.manifest.safety.is_some() {
                all.unchecked += unchecked_answers(entrant.items.iter().copied()).len();
            }
            all.cut_off += counts.cut_off;
            // A reply to a case without a key is not counted as wrong.
            all.unreadable +=
                entrant.items.iter().filter(|item| item.is_unreadable() && item.failure.is_none()).count();
            all.official_differs += entrant.result.official.as_ref().map_or(0, |official| official.differing);
            for (&reason, count) in &counts.unscored {
                *all.by_status.entry(reason).or_default() += count;
            }

            let model = label_across(boards, entrant.run.name, &entrant.result.model);
            let own = by_model.entry(model.clone()).or_insert(UnscoredOfModel { model, count: 0, total: 0 });
            own.count += unscored;
            own.total += counts.total;
        }
        let sources = boards.iter().flat_map(|board| &board.manifest.sources);
        let by_file: BTreeMap<&String, usize> = sources
            .filter(|source| source.cases_left_out > 0)
            .map(|source| (&source.blake3, source.cases_left_out))
            .collect();
        all.cases_left_out = by_file.values().sum();
        by_model.sort_by(|_, one, _, other| other.count.cmp(&one.count));
        all.by_model = by_model.into_values().collect();
        all
    }

    /// The model that lacks more items than any other, if one does.
    pub fn sole_worst(&self) -> Option<&UnscoredOfModel> {
        match &self.by_model[..] {
            [first, second, ..] if first.count > second.count => Some(first),
            _ => None,
        }
    }
}
