//! Reads the column that marks the cases which no answer may fail.

use indexmap::IndexSet;
use serde_json::Value;

use super::format::column::Column;
use super::format::field::ObjectFields;
use super::format::file::InputFile;
use super::format::row::Row;
use crate::domain::case::Case;
use crate::domain::notice::{CaseText, Refusal, Result, bail, kinds};
use crate::text::characters::half_width;
use crate::text::names::loose;

pub const MUST_PASS: Column = Column(&["must_pass", "mustpass", "必过", "是否必过", "必过病例", "必过题", "必须通过"]);

const YES: [&str; 14] = ["是", "是的", "必过", "true", "t", "1", "y", "yes", "√", "✓", "✔", "✅", "☑", "真"];
/// `x` is in neither list, since it is a tick to some and a cross to others.
const NO: [&str; 16] = ["否", "不是", "非必过", "false", "f", "0", "n", "no", "×", "✗", "✘", "❌", "假", "-", "—", "/"];
/// A keyboard of emoji puts this after a tick.
const EMOJI_SELECTOR: char = '\u{fe0f}';
const LONGEST_QUOTE: usize = 30;

/// A column of this name may hold anything for a user who does not want the gate. So the file's first cell that is not
/// understood is only noted and warned of, and whoever applies the gate has to refuse it.
pub fn of_row(file: &InputFile, row: &Row) -> bool {
    read_mark(row).unwrap_or_else(|refusal| {
        let mut log = file.log();
        if log.unclear_mark.is_none() {
            let cause = refusal.context(row.place.clone()).context(file.as_context());
            log.warn(MustPassWarning::UnclearMark { cause: cause.clone() }.into());
            log.unclear_mark = Some(cause);
        }
        false
    })
}

/// The cell for a sheet that is written from the row. A mark that is not understood must not turn into a blank.
pub fn for_a_sheet(row: &Row) -> Option<&'static str> {
    match read_mark(row) {
        Ok(true) => Some("TRUE"),
        Ok(false) => None,
        Err(_) => Some("?"),
    }
}

/// A blank cell marks nothing.
fn read_mark(row: &Row) -> Result<bool> {
    let Some(cell) = row.id(&MUST_PASS)? else { return Ok(false) };
    let plain: String = cell.trim_end_matches(EMOJI_SELECTOR).chars().map(half_width).collect();
    let word = plain.to_lowercase();
    if YES.contains(&word.as_str()) {
        Ok(true)
    } else if NO.contains(&word.as_str()) {
        Ok(false)
    } else {
        bail!(MustPassRefusal::NeitherYesNorNo { text: CaseText::new(&cell, LONGEST_QUOTE) })
    }
}

/// For a row whose turns are objects. A mark on any of them is the case's.
pub fn of_nested_turns(file: &InputFile, row: &Row, turns: &[Value]) -> bool {
    let mut is_marked = false;
    for turn in turns.iter().filter(|turn| has_the_column(turn)) {
        let json = turn.to_string();
        is_marked |= of_row(file, &Row::new(row.place.clone(), ObjectFields::parse(&json).unwrap_or_default()));
    }
    is_marked
}

fn has_the_column(object: &Value) -> bool {
    object.as_object().is_some_and(|members| members.keys().any(|name| MUST_PASS.goes_by(&loose(name))))
}

/// The logged dialogues of one id are one case, so a mark on one model's row holds for all.
pub fn share_by_id(cases: &mut [Case]) {
    let marked: IndexSet<String> = cases.iter().filter(|case| case.is_must_pass).map(|case| case.id.clone()).collect();
    for case in cases {
        case.is_must_pass = marked.contains(&case.id);
    }
}

kinds! {
    enum MustPassRefusal {
        NeitherYesNorNo { text: CaseText } => {
            en: "`must_pass` is `{text}`; write yes, 1 or TRUE for a case that must pass, and no or nothing for \
                 another",
            zh: "`必过`（must_pass）填的是 `{text}`；必过的病例请填“是”，其余填“否”或留空",
        }
    }
}

kinds! {
    enum MustPassWarning {
        UnclearMark { cause: Refusal } => {
            settings: [MustPass],
            en: "{cause}. This matters only to {MustPass}, which refuses data with such a cell.",
            zh: "{cause}。这只影响 {MustPass}：它不接受含有这种单元格的数据。",
        }
    }
}
