//! Gathers all that the explorer's script is given.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::answer_view::AnswerWriter;
use super::calls::CallIndex;
use super::cards::{self, CaseCard};
use super::standing::item_measures;
use super::text_table::TextTable;
use super::{left_out, selection};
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
    /// Each is a model's name and the class of its colour.
    colours: Vec<(String, String)>,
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
    let mut listed = 0;
    for case in &selected {
        if texts.bytes() > MOST_TEXT_BYTES {
            break;
        }
        cases.extend(cards::of_case(case, &writers[case.board_position], &mut texts));
        listed += 1;
    }
    cases.sort_by(CaseCard::worst_first);

    let mut colours = Vec::new();
    for board in boards {
        colours.extend(board.entrants.iter().map(|entrant| (entrant.label.clone(), board.series(entrant).colour())));
    }
    ExplorerData {
        words: words_for_the_script(strings),
        boards: boards.iter().map(|board| describe(board, boards, strings)).collect(),
        colours,
        cases,
        left_out: left_out::in_words(&selected[..listed], boards, strings),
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
        scores.push(json!({
            "name": board.label(measure.name, strings),
            "min": measure.scale.min,
            "max": measure.scale.max,
            "is_share": measure.is_a_share(),
            "is_count": measure.is_a_count(),
            "is_fault": measure.is_a_fault(),
        }));
    }
    json!({"title": board.title(all, strings), "scores": scores, "checks_claims": board.manifest.checks_claims()})
}
