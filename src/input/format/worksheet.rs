//! The cells of one worksheet, with its merged cells and its header.

use std::ops::Range;

use calamine::Dimensions;

use super::column::KnownColumns;
use super::header::{HEADER_WITHIN, TableHeader};
use super::limits::UnpackingRoom;
use super::memory::MemoryWatch;
use super::place::WorksheetName;
use crate::domain::notice::Result;

pub struct Worksheet {
    pub name: WorksheetName,
    /// The rows that hold anything.
    pub rows: Vec<Vec<String>>,
    /// The number of each of those rows, counted from 1.
    pub row_numbers: Vec<usize>,
    merged_cells: Vec<MergedCell>,
    watch: MemoryWatch,
}

/// Rows are counted from 1, and the column from 0.
#[derive(Clone, Copy)]
struct MergedCell {
    first_row: usize,
    last_row: usize,
    first_column: usize,
}

impl MergedCell {
    fn new(area: &Dimensions) -> Self {
        let (top, left) = area.start;
        let (bottom, _) = area.end;
        Self { first_row: top as usize + 1, last_row: bottom as usize + 1, first_column: left as usize }
    }
}

impl Worksheet {
    pub fn new(name: WorksheetName) -> Self {
        Self {
            name,
            rows: Vec::new(),
            row_numbers: Vec::new(),
            merged_cells: Vec::new(),
            watch: MemoryWatch::default(),
        }
    }

    /// Adds a cell to the last row, or to a new row below it.
    pub fn push_cell(&mut self, row: usize, column: usize, text: String, room: &mut UnpackingRoom) -> Result<()> {
        if self.row_numbers.last() != Some(&row) {
            self.row_numbers.push(row);
            self.rows.push(Vec::new());
        }
        self.set_cell(self.rows.len() - 1, column, text, room)
    }

    fn set_cell(&mut self, position: usize, column: usize, text: String, room: &mut UnpackingRoom) -> Result<()> {
        let cells = &mut self.rows[position];
        let new_cells = column.saturating_sub(cells.len()) + 1;
        let bytes = (text.len() + new_cells * size_of::<String>()) as u64;
        room.spend(bytes)?;
        self.watch.note_read(bytes)?;
        if cells.len() <= column {
            cells.resize(column + 1, String::new());
        }
        cells[column] = text;
        Ok(())
    }

    /// A merged cell holds for each of its rows. It is not spread sideways, which would make a row of a footnote.
    pub fn merge_cells(&mut self, areas: &[Dimensions], room: &mut UnpackingRoom) -> Result<()> {
        for merged in areas.iter().map(MergedCell::new) {
            self.merged_cells.push(merged);
            let Ok(top) = self.row_numbers.binary_search(&merged.first_row) else { continue };
            for position in self.lower_rows_of(merged) {
                let Some(text) = self.rows[top].get(merged.first_column).cloned() else { break };
                self.set_cell(position, merged.first_column, text, room)?;
            }
        }
        Ok(())
    }

    /// The positions of the rows that a merged cell covers below its first.
    fn lower_rows_of(&self, merged: MergedCell) -> Range<usize> {
        let position_after = |row: usize| self.row_numbers.partition_point(|&number| number <= row);
        position_after(merged.first_row)..position_after(merged.last_row)
    }

    /// Where a header has two storeys, as with 评分 above the dimensions, the lower one names the columns.
    pub fn header(&self, known: KnownColumns) -> Option<TableHeader> {
        let top_rows = &self.rows[..self.rows.len().min(HEADER_WITHIN)];
        let upper = TableHeader::find(top_rows, known)?;
        let upper_row = self.row_numbers[upper.position];
        let merged_in_header = self.merged_cells.iter().filter(|merged| merged.first_row == upper_row);
        let bottoms = merged_in_header.filter_map(|&merged| self.lower_rows_of(merged).next_back());
        let Some(position) = bottoms.min() else { return Some(upper) };
        let lower = TableHeader::new(position, &self.rows[position], known);
        let names_half_as_many = lower.matches > 0 && 2 * lower.matches >= upper.matches;
        Some(if names_half_as_many { lower } else { upper })
    }
}
