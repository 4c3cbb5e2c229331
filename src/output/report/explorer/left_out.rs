//! Says what the explorer lists of a run that is too large for it. Everything is counted after the cut.

use rustc_hash::FxHashSet;

use super::selection::{SelectedCase, has_failed};
use super::standing;
use crate::analysis::score::{HarmCounts, Item};
use crate::output::report::figures;
use crate::output::report::leaderboard::Leaderboard;
use crate::output::strings::Strings;

/// A kind of item that a reader will look for.
struct Kind {
    sentence_key: &'static str,
    /// An item can stand for a logged dialogue's earlier answers too.
    count_in: fn(&Item) -> usize,
}

const KINDS: [Kind; 4] = [
    Kind { sentence_key: "listed_harmful", count_in: |item| HarmCounts::of(&[item]).harmful },
    Kind { sentence_key: "listed_wrong", count_in: |item| usize::from(item.is_wrong()) },
    Kind { sentence_key: "listed_official_differs", count_in: |item| usize::from(item.official_differs()) },
    Kind { sentence_key: "listed_failed", count_in: |item| usize::from(has_failed(item)) },
];

/// Gives `None` if every item is listed.
pub fn in_words(listed: &[SelectedCase], boards: &[Leaderboard], strings: &Strings) -> Option<String> {
    let listed_items = || listed.iter().flat_map(|case| &case.items).map(|&(_, item)| item);
    let all_items = || boards.iter().flat_map(|board| &board.entrants).flat_map(|entrant| &entrant.items).copied();
    let counted = |key: &str, shown: usize, total: usize| {
        strings.fill(key, &[("shown", &figures::count(shown)), ("total", &figures::count(total))])
    };

    let shown = listed_items().count();
    let total = all_items().count();
    if shown == total {
        return None;
    }
    let mut sentences = vec![counted("listed_items", shown, total)];
    for board_position in 0..boards.len() {
        sentences.extend(worst_left_out(listed, boards, board_position, strings));
    }
    for Kind { sentence_key, count_in } in KINDS {
        let total: usize = all_items().map(count_in).sum();
        if total > 0 {
            sentences.push(counted(sentence_key, listed_items().map(count_in).sum(), total));
        }
    }
    sentences.push(strings.owned("listed_elsewhere"));
    Some(strings.sentences(sentences))
}

/// Answers that are right or wrong are counted instead.
fn worst_left_out(
    listed: &[SelectedCase],
    boards: &[Leaderboard],
    board_position: usize,
    strings: &Strings,
) -> Option<String> {
    let board = &boards[board_position];
    let measures = standing::item_measures(board);
    let measure = measures.first()?;
    let of_this_board = listed.iter().filter(|case| case.board_position == board_position);
    let listed_ids: FxHashSet<&str> =
        of_this_board.flat_map(|case| &case.items).map(|(_, item)| item.job.case.id.as_str()).collect();

    let items = board.entrants.iter().flat_map(|entrant| &entrant.items);
    let left_out = items.filter(|item| !item.has_a_right_answer() && !listed_ids.contains(item.job.case.id.as_str()));
    let scores = left_out.filter_map(|item| measure.of(item));
    let worst = if measure.is_a_fault() { scores.reduce(f64::max) } else { scores.reduce(f64::min) }?;

    let score = board.unit(measure.name).value(Some(worst));
    let metric = board.label_with_scale(measure.name, strings);
    let task = board.title(boards, strings);
    Some(strings.fill("worst_left_out", &[("task", &task), ("metric", &metric), ("score", &score)]))
}
