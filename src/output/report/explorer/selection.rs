//! Chooses the cases that the explorer lists. A large run is cut to its worst cases.

use std::cmp::{Ordering, Reverse};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::standing::{self, BEST};
use crate::analysis::compare::Entrant;
use crate::analysis::score::{CheckedAnswer, Item};
use crate::domain::record::Reason;
use crate::grading::judge::Severity;
use crate::output::report::leaderboard::Leaderboard;

/// Beyond this a page is slow to open, and too large to mail.
const MOST_ITEMS: usize = 15_000;

/// The items of every model of a leaderboard on one case.
pub struct SelectedCase<'a> {
    pub board_position: usize,
    pub position_in_the_data: usize,
    pub concern: Concern,
    pub items: Vec<(&'a Entrant<'a>, &'a Item<'a>)>,
}

/// What is amiss with the answers to one case.
#[derive(Clone, Copy, Default)]
pub struct Concern {
    worst_harm: Option<Severity>,
    /// The tool or the provider may be at fault for one of the items.
    is_suspect: bool,
    lowest_standing: Option<f64>,
    sum_of_standings: f64,
    scored: usize,
}

impl Concern {
    fn add(&mut self, item: &Item, standing: Option<f64>) {
        let harms = item.checked_answers().flat_map(CheckedAnswer::all_harms).filter(|harm| harm.counts);
        self.worst_harm = self.worst_harm.max(harms.map(|harm| harm.severity).max());
        self.is_suspect |= has_failed(item) || item.is_unreadable() || item.official_differs();
        if let Some(standing) = standing {
            self.lowest_standing = Some(self.lowest_standing.map_or(standing, |lowest| lowest.min(standing)));
            self.sum_of_standings += standing;
            self.scored += 1;
        }
    }

    fn is_flagged(&self) -> bool {
        self.worst_harm.is_some() || self.is_suspect
    }

    fn is_nothing(&self) -> bool {
        !self.is_flagged() && self.lowest_standing.is_none_or(|lowest| lowest >= BEST)
    }

    /// The lowest score comes first, and of equal ones the lowest mean. A case without a score comes last.
    fn by_score(&self, other: &Self) -> Ordering {
        let lowest = |concern: &Self| concern.lowest_standing.unwrap_or(f64::INFINITY);
        let mean = |concern: &Self| concern.sum_of_standings / concern.scored.max(1) as f64;
        lowest(self).total_cmp(&lowest(other)).then(mean(self).total_cmp(&mean(other)))
    }

    /// This is the order in which the explorer opens.
    pub fn worst_first(&self, other: &Self) -> Ordering {
        other.worst_harm.is_some().cmp(&self.worst_harm.is_some()).then(self.by_score(other))
    }
}

/// An item that is only waiting for its turn or its key has not failed.
pub fn has_failed(item: &Item) -> bool {
    item.unscored_because().is_some_and(|reason| !matches!(reason, Reason::NotRun | Reason::NoKey))
}

struct QueuedCase<'a> {
    id: &'a str,
    concern: Concern,
    place_on_its_board: usize,
    board_position: usize,
}

/// Gives the cases that fit, in the order in which they deserve their room.
pub fn select<'a>(boards: &'a [Leaderboard<'a>]) -> Vec<SelectedCase<'a>> {
    let mut queue = Vec::new();
    for (board_position, board) in boards.iter().enumerate() {
        let concerns = concerns_by_case(board);
        for (place_on_its_board, id) in worst_cases(&concerns).into_iter().enumerate() {
            queue.push(QueuedCase { id, concern: concerns[id], place_on_its_board, board_position });
        }
    }
    // This takes the cases evenly from the leaderboards.
    queue.sort_by_key(|case| (case.concern.is_nothing(), case.place_on_its_board, case.board_position));
    queue.truncate(MOST_ITEMS);

    let mut selected = Vec::new();
    let mut item_count = 0;
    for case in with_their_items(&queue, boards) {
        if item_count >= MOST_ITEMS {
            break;
        }
        item_count += case.items.len();
        selected.push(case);
    }
    selected
}

type Concerns<'a> = IndexMap<&'a str, Concern, FxBuildHasher>;

fn concerns_by_case<'a>(board: &'a Leaderboard<'a>) -> Concerns<'a> {
    let measures = standing::item_measures(board);
    let most_items = board.entrants.iter().map(|entrant| entrant.items.len()).max().unwrap_or(0);
    let mut concerns = Concerns::with_capacity_and_hasher(most_items, FxBuildHasher);
    for item in board.entrants.iter().flat_map(|entrant| &entrant.items) {
        concerns.entry(&item.job.case.id).or_default().add(item, standing::standing(item, &measures));
    }
    concerns
}

/// Takes by turns a flagged case and a case of the lowest score, so that neither kind can crowd out the other.
fn worst_cases<'a>(concerns: &Concerns<'a>) -> IndexSet<&'a str, FxBuildHasher> {
    let mut by_score: Vec<(&&str, &Concern)> = concerns.iter().collect();
    by_score.sort_by(|(_, one), (_, other)| one.by_score(other));
    let mut flagged: Vec<_> = by_score.iter().copied().filter(|(_, concern)| concern.is_flagged()).collect();
    flagged.sort_by_key(|(_, concern)| Reverse(concern.worst_harm));

    let mut flagged = flagged.into_iter();
    let mut ids = IndexSet::default();
    for (&low_scoring_id, _) in by_score {
        if ids.len() >= MOST_ITEMS {
            break;
        }
        if let Some((&flagged_id, _)) = flagged.next() {
            ids.insert(flagged_id);
        }
        ids.insert(low_scoring_id);
    }
    ids
}

fn with_their_items<'a>(queue: &[QueuedCase<'a>], boards: &'a [Leaderboard<'a>]) -> Vec<SelectedCase<'a>> {
    let mut cases: IndexMap<(usize, &str), SelectedCase, FxBuildHasher> = IndexMap::default();
    for &QueuedCase { board_position, id, concern, .. } in queue {
        let case = SelectedCase { board_position, position_in_the_data: usize::MAX, concern, items: Vec::new() };
        cases.insert((board_position, id), case);
    }
    for (board_position, board) in boards.iter().enumerate() {
        for entrant in &board.entrants {
            for &item in &entrant.items {
                if let Some(case) = cases.get_mut(&(board_position, item.job.case.id.as_str())) {
                    case.position_in_the_data = case.position_in_the_data.min(item.case);
                    case.items.push((entrant, item));
                }
            }
        }
    }
    cases.into_values().collect()
}
