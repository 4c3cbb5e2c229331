//! Gathers all that the explorer's script is given.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::answer_view::{AnswerWriter, item_measures};
use super::calls::CallIndex;
use super::cards::{self, CaseCard};
use super::selection;
use super::text_table::TextTable;
use crate::output::report::figures;
use crate::output::report::leaderboard::Leaderboard;
use crate::output::report::subject::Subject;
use crate::output::strings::Strings;

/// Beyond this a page is slow to open, and too large to mail.
const MOST_TEXT_BYTES: usize = 12 << 20;
/// The script gets the strings whose keys start like this.
const SCRIPT_KEY_STARTS: [&str; 3] = ["x_", "status_", "severity_"];

#[derive(Serialize)]
pub struct ExplorerData {
    words: IndexMap<String, String>,
    boards: Vec<Value>,
    cases: Vec<CaseCard>,
    left_out: Option<String>,
    texts: Vec<String>,
}

pub fn data(subject: &Subject, boards: &[Leaderboard], strings: &Strings) -> ExplorerData {
    let selected = selection::select(boards);
    let selected_items = selected.iter().flat_map(|case| &case.items);
    let calls = CallIndex::new(subject, selected_items.map(|(entrant, item)| (entrant.run.name, *item)));
    let writers: Vec<AnswerWriter> = boards.iter().map(|board| AnswerWriter::new(board, &calls, strings)).collect();

    let mut texts = TextTable::default();
    let mut cases = Vec::new();
    let mut shown = 0;
    for case in &selected {
        if texts.bytes() > MOST_TEXT_BYTES {
            break;
        }
        cases.extend(cards::of_case(case, &writers[case.board_position], &mut texts));
        shown += case.items.len();
    }
    cases.sort_by_key(CaseCard::order);

    let total: usize = subject.runs.iter().map(|run| run.items.len()).sum();
    let mut left_out = None;
    if shown < total {
        let shown = figures::count(shown);
        let total = figures::count(total);
        left_out = Some(strings.fill("left_out", &[("shown", &shown), ("total", &total)]));
    }
    ExplorerData {
        words: words_for_the_script(strings),
        boards: boards.iter().map(|board| describe(board, boards, strings)).collect(),
        cases,
        left_out,
        texts: texts.into_texts(),
    }
}

fn words_for_the_script(strings: &Strings) -> IndexMap<String, String> {
    let mut words = strings.all().clone();
    words.retain(|key, _| SCRIPT_KEY_STARTS.iter().any(|start| key.starts_with(start)));
    words
}

fn describe(board: &Leaderboard, all: &[Leaderboard], strings: &Strings) -> Value {
    let mut scores = Vec::new();
    for measure in item_measures(board) {
        let name = board.label(measure.name, strings);
        scores.push(json!({"name": name, "max": measure.scale.max, "is_share": measure.is_a_share()}));
    }
    json!({"title": board.title(all, strings), "scores": scores})
}
