//! Chooses the cases that the explorer lists. A large run is cut to what needs a look.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::analysis::compare::Entrant;
use crate::analysis::score::Item;
use crate::domain::record::Reason;
use crate::output::report::leaderboard::Leaderboard;

/// Beyond this a page is slow to open, and too large to mail.
const MOST_ITEMS: usize = 15_000;

/// The items of every model of a leaderboard on one case.
pub struct SelectedCase<'a> {
    pub board_position: usize,
    pub position_in_the_data: usize,
    pub items: Vec<(&'a Entrant<'a>, &'a Item<'a>)>,
}

/// How much an item needs a look. The most urgent comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// The answer is harmful, or the tool or the provider may be at fault.
    Suspect,
    PoorAnswer,
    Ordinary,
}

/// Cases are taken in the order of these fields, which takes them evenly from the leaderboards.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct QueuedCase<'a> {
    urgency: Urgency,
    place_on_its_board: usize,
    board_position: usize,
    id: &'a str,
}

/// Gives the cases that fit, those most in need of a look first.
pub fn select<'a>(boards: &'a [Leaderboard<'a>]) -> Vec<SelectedCase<'a>> {
    let mut queue = Vec::new();
    for (board_position, board) in boards.iter().enumerate() {
        enqueue_cases(board_position, board, &mut queue);
    }
    queue.sort_unstable();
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

fn enqueue_cases<'a>(board_position: usize, board: &'a Leaderboard<'a>, queue: &mut Vec<QueuedCase<'a>>) {
    let mut queued_ids = FxHashSet::default();
    for urgency in [Urgency::Suspect, Urgency::PoorAnswer, Urgency::Ordinary] {
        if queued_ids.len() * board.entrants.len() >= MOST_ITEMS {
            break;
        }
        let items = board.entrants.iter().flat_map(|entrant| &entrant.items);
        // The first of each urgency are enough to fill the page, however many cases there are.
        for item in items.filter(|item| urgency_of(item) == urgency).take(MOST_ITEMS) {
            let id = item.job.case.id.as_str();
            if queued_ids.insert(id) {
                queue.push(QueuedCase { urgency, place_on_its_board: queued_ids.len(), board_position, id });
            }
        }
    }
}

fn urgency_of(item: &Item) -> Urgency {
    if let Some(failure) = &item.failure {
        let is_only_waiting = matches!(failure.reason, Reason::NotRun | Reason::NoKey);
        return if is_only_waiting { Urgency::Ordinary } else { Urgency::Suspect };
    }
    if item.is_unreadable() || item.official_differs() || item.harms().next().is_some() {
        Urgency::Suspect
    } else if item.is_wrong() {
        Urgency::PoorAnswer
    } else {
        Urgency::Ordinary
    }
}

fn with_their_items<'a>(queue: &[QueuedCase<'a>], boards: &'a [Leaderboard<'a>]) -> Vec<SelectedCase<'a>> {
    let mut cases: IndexMap<(usize, &str), SelectedCase, FxBuildHasher> = IndexMap::default();
    for &QueuedCase { board_position, id, .. } in queue {
        let case = SelectedCase { board_position, position_in_the_data: usize::MAX, items: Vec::new() };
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
