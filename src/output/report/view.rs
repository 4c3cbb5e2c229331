//! The parts that every section is built from. The templates know these, and nothing of runs.

use serde::Serialize;

use super::chart::{Axis, Plot, Shape};
use super::unit::Unit;
use crate::stats::Estimate;

#[derive(Default, Serialize)]
pub struct Section {
    pub id: String,
    pub title: String,
    /// Its entry in the page's menu, if it has one.
    pub nav: Option<String>,
    pub is_folded: bool,
    pub paragraphs: Vec<String>,
    pub panels: Vec<Panel>,
}

#[derive(Default, Serialize)]
pub struct Panel {
    pub title: String,
    pub caption: String,
    pub is_half: bool,
    pub is_folded: bool,
    pub table: Option<Table>,
    pub plot: Option<Plot>,
    pub legend: Vec<Swatch>,
    pub code: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Table {
    pub class: &'static str,
    pub head: Vec<Cell>,
    pub rows: Vec<Vec<Cell>>,
    /// Holds the axes.
    pub foot: Vec<Cell>,
}

#[derive(Default, Clone, Serialize)]
pub struct Cell {
    pub text: String,
    pub detail: String,
    pub warning: String,
    pub class: String,
    /// Where the figure stands in the JSON: a file and a JSON pointer.
    pub source: String,
    pub link: String,
    pub shapes: Vec<Shape>,
}

#[derive(Serialize)]
pub struct Swatch {
    pub label: String,
    pub shapes: Vec<Shape>,
}

impl Panel {
    pub fn of_table(title: impl Into<String>, caption: impl Into<String>, table: Table) -> Self {
        Self { title: title.into(), caption: caption.into(), table: Some(table), ..Self::default() }
    }

    pub fn of_code(title: impl Into<String>, code: impl Into<String>) -> Self {
        Self { title: title.into(), code: Some(code.into()), ..Self::default() }
    }

    pub fn half(self) -> Self {
        Self { is_half: true, ..self }
    }

    pub fn folded(self, is_folded: bool) -> Self {
        Self { is_folded, ..self }
    }
}

impl Table {
    /// Each title takes the alignment of the column under it.
    pub fn new(titles: impl IntoIterator<Item = impl Into<String>>, rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        let rows: Vec<Vec<Cell>> = rows.into_iter().collect();
        let class =
            |at: usize| rows.first().and_then(|row| row.get(at)).map(|cell| cell.class.clone()).unwrap_or_default();
        let head =
            titles.into_iter().enumerate().map(|(at, title)| Cell { class: class(at), ..Cell::text(title) }).collect();
        Self { head, rows, ..Self::default() }
    }

    /// Puts the axis under every column that is drawn.
    pub fn with_axis(self, axis: Axis) -> Self {
        let under = |cell: &Cell| Cell {
            class: cell.class.clone(),
            shapes: if cell.class.contains(DRAWN) { axis.labels() } else { Vec::new() },
            ..Cell::default()
        };
        Self { foot: self.rows.first().into_iter().flatten().map(under).collect(), ..self }
    }

    pub fn styled(self, class: &'static str) -> Self {
        Self { class, ..self }
    }
}

const DRAWN: &str = "drawn";

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A row's heading.
    pub fn name(text: impl Into<String>) -> Self {
        Self::text(text).classed("name")
    }

    pub fn number(text: impl Into<String>) -> Self {
        Self::text(text).classed("number")
    }

    pub fn figure(estimate: &Estimate, unit: Unit, source: String) -> Self {
        Self { detail: unit.interval(estimate), source, ..Self::number(unit.value(estimate.value)) }
    }

    pub fn drawn(shapes: Vec<Shape>) -> Self {
        Self { shapes, ..Self::default() }.classed(DRAWN)
    }

    /// `depth` runs from 0 to 1.
    pub fn heat(depth: f64, text: String, source: String) -> Self {
        Self { shapes: super::chart::heat(depth, text), source, ..Self::default() }.classed("heat")
    }

    pub fn classed(self, class: &str) -> Self {
        Self { class: format!("{} {class}", self.class).trim_start().to_owned(), ..self }
    }

    /// Left out on a phone, where another panel has the same figure.
    pub fn optional(self) -> Self {
        self.classed("optional")
    }
}

/// A JSON pointer's steps (RFC 6901).
pub fn pointer(steps: &[&str]) -> String {
    steps.iter().map(|step| format!("/{}", step.replace('~', "~0").replace('/', "~1"))).collect()
}
