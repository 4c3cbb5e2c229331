//! A spreadsheet of key points that a doctor has corrected.

use rustc_hash::FxHashMap;

use super::columns::{ID, TURN};
use super::format::column::Column;
use super::format::file::InputFile;
use super::format::row::Row;
use crate::domain::case::Case;
use crate::domain::criteria::{Criterion, MOST_CRITERIA};
use crate::domain::notice::{CaseText, Context, Result, bail, ensure, kinds};
use crate::text::characters::half_width;

const POINT: Column = Column(&["point", "key_point", "要点"]);
const WEIGHT: Column = Column(&["weight", "points", "权重", "分值"]);

const DEFAULT_WEIGHT: f64 = 1.0;
const LONGEST_QUOTE: usize = 20;

/// Gives the turns that the file names its key points. Returns how many turns those are.
pub fn add_key_points(file: &InputFile, cases: &mut [Case]) -> Result<usize> {
    // Logged dialogues of several models share an id.
    let mut positions_by_id: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (position, case) in cases.iter().enumerate() {
        positions_by_id.entry(case.id.clone()).or_default().push(position);
    }
    file.for_each_row(&[&ID, &TURN, &POINT, &WEIGHT], |row| {
        if !row.has(&POINT) {
            return Err(row.lacks(&POINT));
        }
        // Emptying a cell is the easiest way to strike a point out.
        let Some(text) = row.text(&POINT)? else { return Ok(()) };
        let id = row.required_id(&ID)?;
        let turn = row.ordinal(&TURN)?;
        let point = Criterion { criterion: text.into_owned(), points: weight(row)?, tags: Vec::new() };
        point.check()?;

        let positions =
            positions_by_id.get(&*id).with_context(|| KeyPointRefusal::NoSuchCase { id: id.to_string() })?;
        let mut is_placed = false;
        for &position in positions {
            let case = &mut cases[position];
            if let Some(index) = index_of_turn(case, turn)? {
                add_point(case, index, &point)?;
                is_placed = true;
            }
        }
        ensure!(is_placed, KeyPointRefusal::NoSuchTurn { id: id.into_owned(), turn: turn.unwrap_or_default() });
        Ok(())
    })?;
    let turns = cases.iter().flat_map(|case| &case.turns);
    Ok(turns.filter(|turn| !turn.key_points.is_empty()).count())
}

fn weight(row: &Row) -> Result<f64> {
    if !row.has(&WEIGHT) {
        return Ok(DEFAULT_WEIGHT);
    }
    let text = row.required(&WEIGHT)?;
    let plain: String = text.chars().map(half_width).collect();
    match plain.replace(',', ".").parse() {
        Ok(weight) if weight > 0.0 => Ok(weight),
        _ => bail!(KeyPointRefusal::WeightNotPositive { text: CaseText::new(&text, LONGEST_QUOTE) }),
    }
}

/// A row without a turn means the only one.
fn index_of_turn(case: &Case, turn: Option<u32>) -> Result<Option<usize>> {
    let Some(turn) = turn else {
        ensure!(case.turns.len() == 1, KeyPointRefusal::TurnNeeded { id: case.id.clone() });
        return Ok(Some(0));
    };
    Ok((0..case.turns.len()).find(|&index| case.turn_number(index) == turn))
}

fn add_point(case: &mut Case, turn_index: usize, point: &Criterion) -> Result<()> {
    let points = &mut case.turns[turn_index].key_points;
    let is_new = points.iter().all(|other| other.criterion != point.criterion);
    ensure!(is_new, KeyPointRefusal::PointTwice { id: case.id.clone() });
    ensure!(points.len() < MOST_CRITERIA, KeyPointRefusal::TooManyPoints { id: case.id.clone(), most: MOST_CRITERIA });
    points.push(point.clone());
    Ok(())
}

kinds! {
    enum KeyPointRefusal {
        WeightNotPositive { text: CaseText } => {
            en: "the weight is `{text}`; write a number above 0",
            zh: "权重是 `{text}`；请填写大于 0 的数字",
        }
        NoSuchCase { id: String } => {
            en: "the data has no case {id}; is this its file of key points?",
            zh: "数据中没有病例 {id}；这是该数据的要点文件吗？",
        }
        TurnNeeded { id: String } => {
            en: "case {id} has several turns; fill in `turn`",
            zh: "病例 {id} 有多轮；请填写 `turn`",
        }
        NoSuchTurn { id: String, turn: u32 } => {
            en: "case {id} has no turn {turn}",
            zh: "病例 {id} 没有第 {turn} 轮",
        }
        PointTwice { id: String } => {
            en: "case {id} has this point twice; remove one",
            zh: "病例 {id} 的这条要点出现了两次；请删除一条",
        }
        TooManyPoints { id: String, most: usize } => {
            en: "case {id} has more than {most} key points in one turn",
            zh: "病例 {id} 在一轮中的要点超过 {most} 条",
        }
    }
}
