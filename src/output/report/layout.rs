//! The parts that every section is built from. The templates know these, and nothing of runs.

use serde::Serialize;

use super::chart::{self, Axis, Plot, Shape, Swatch};
use super::figures::FigureUnit;
use super::paper_bands;
use crate::stats::Estimate;

/// This class marks a cell that holds a drawing on its table's axis.
const DRAWN: &str = "drawn";
/// This class marks a row's heading.
const NAME: &str = "name";

#[derive(Default, Serialize)]
pub struct Section {
    pub id: String,
    pub title: String,
    #[serde(rename = "nav")]
    pub menu_entry: Option<String>,
    pub is_folded: bool,
    pub paragraphs: Vec<String>,
    pub panels: Vec<Panel>,
}

#[derive(Default, Serialize)]
pub struct Panel {
    pub title: String,
    pub caption: String,
    /// Each line explains a term of the panel.
    terms: Vec<String>,
    is_half: bool,
    pub is_folded: bool,
    table: Option<PanelTable>,
    /// These stand in for a wide table on paper.
    bands: Vec<PanelTable>,
    plot: Option<Plot>,
    legend: Vec<Swatch>,
    code: Option<String>,
    #[serde(skip)]
    is_shareable: bool,
}

#[derive(Default, Serialize)]
pub struct PanelTable {
    class: &'static str,
    head: Vec<TableCell>,
    rows: Vec<Vec<TableCell>>,
    /// The foot holds the axes.
    foot: Vec<TableCell>,
}

#[derive(Default, Clone, Serialize)]
pub struct TableCell {
    pub text: String,
    /// This word stands in a frame beside the text.
    pub tag: String,
    pub detail: String,
    pub warning: String,
    pub class: String,
    /// A file and a JSON pointer say where the figure stands in the JSON.
    pub source: String,
    pub link: String,
    pub shapes: Vec<Shape>,
    /// It is shown in place of the text.
    pub passage: Option<MarkedPassage>,
}

#[derive(Clone, Serialize)]
pub struct MarkedPassage {
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl Section {
    pub fn keep_shareable_panels(&mut self) {
        self.panels.retain(|panel| panel.is_shareable);
    }
}

impl Panel {
    pub fn of_table(title: impl Into<String>, table: PanelTable) -> Self {
        Self { title: title.into(), bands: table.bands(), table: Some(table), ..Self::default() }
    }

    pub fn of_plot(title: impl Into<String>, plot: Plot) -> Self {
        Self { title: title.into(), plot: Some(plot), ..Self::default() }
    }

    pub fn of_code(title: impl Into<String>, code: impl Into<String>) -> Self {
        Self { title: title.into(), code: Some(code.into()), ..Self::default() }
    }

    pub fn with_caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    pub fn with_terms(self, terms: Vec<String>) -> Self {
        Self { terms, ..self }
    }

    pub fn with_legend(self, legend: Vec<Swatch>) -> Self {
        Self { legend, ..self }
    }

    pub fn half_width(self) -> Self {
        Self { is_half: true, ..self }
    }

    pub fn folded(self) -> Self {
        Self { is_folded: true, ..self }
    }

    pub fn folded_beyond(self, most_rows: usize) -> Self {
        let rows = self.table.as_ref().map_or(0, |table| table.rows.len());
        Self { is_folded: rows > most_rows, ..self }
    }

    /// The head comes first. A panel without a table has no rows.
    pub fn rows_as_text(&self) -> Vec<Vec<String>> {
        let rows = self.table.iter().flat_map(|table| [&table.head].into_iter().chain(&table.rows));
        rows.map(|row| row.iter().map(TableCell::as_text).collect()).collect()
    }

    /// Declares that it holds no id or text of a case, and no answer, reason or comment. A report without transcripts
    /// keeps only such panels, so a new panel stays private until it is declared.
    pub fn shareable(self) -> Self {
        Self { is_shareable: true, ..self }
    }
}

impl PanelTable {
    /// Each title takes the alignment of the column under it.
    pub fn new(titles: impl IntoIterator<Item = impl Into<String>>, rows: Vec<Vec<TableCell>>) -> Self {
        let mut head = Vec::new();
        for (column, title) in titles.into_iter().enumerate() {
            let below = rows.first().and_then(|row| row.get(column));
            let class = below.map(|cell| cell.class.clone()).unwrap_or_default();
            head.push(TableCell { class, ..TableCell::text(title) });
        }
        Self { head, rows, ..Self::default() }
    }

    pub fn with_head(head: Vec<TableCell>, rows: Vec<Vec<TableCell>>) -> Self {
        Self { head, rows, ..Self::default() }
    }

    pub fn without_head(rows: Vec<Vec<TableCell>>) -> Self {
        Self { rows, ..Self::default() }
    }

    /// Puts the axis under every column that is drawn.
    pub fn with_axis(mut self, axis: Axis) -> Self {
        for cell in self.rows.first().into_iter().flatten() {
            let shapes = if cell.class.contains(DRAWN) { axis.labels() } else { Vec::new() };
            self.foot.push(TableCell { class: cell.class.clone(), shapes, ..TableCell::default() });
        }
        self
    }

    pub fn styled(self, class: &'static str) -> Self {
        Self { class, ..self }
    }

    /// Every band repeats the columns that say whose row it is.
    fn bands(&self) -> Vec<Self> {
        let Some(first_row) = self.rows.first() else { return Vec::new() };
        let repeated = first_row.iter().position(|cell| cell.class.contains(NAME)).map_or(0, |column| column + 1);
        let mut bands = Vec::new();
        for own_columns in paper_bands::split(first_row.len(), repeated) {
            let cut = |row: &Vec<TableCell>| -> Vec<TableCell> {
                (0..repeated).chain(own_columns.clone()).filter_map(|column| row.get(column).cloned()).collect()
            };
            let rows = self.rows.iter().map(cut).collect();
            bands.push(Self { class: self.class, head: cut(&self.head), rows, foot: cut(&self.foot) });
        }
        bands
    }
}

impl TableCell {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Makes a row's heading.
    pub fn name(text: impl Into<String>) -> Self {
        Self::text(text).classed(NAME)
    }

    pub fn number(text: impl Into<String>) -> Self {
        Self::text(text).classed("number")
    }

    pub fn figure(estimate: &Estimate, unit: FigureUnit) -> Self {
        Self::number(unit.value(estimate.value)).with_detail(unit.interval(estimate))
    }

    pub fn drawn(shapes: Vec<Shape>) -> Self {
        Self { shapes, ..Self::default() }.classed(DRAWN)
    }

    /// `depth` runs from 0 to 1.
    pub fn heat(depth: f64, text: String) -> Self {
        Self { shapes: chart::heat(depth, text), ..Self::default() }.classed("heat")
    }

    pub fn with_tag(self, tag: String) -> Self {
        Self { tag, ..self }
    }

    /// Puts all its words on one line.
    fn as_text(&self) -> String {
        let parts = [&self.text, &self.tag, &self.detail, &self.warning];
        parts.into_iter().flat_map(|part| part.lines()).collect::<Vec<_>>().join(" · ")
    }

    pub fn with_detail(self, detail: String) -> Self {
        Self { detail, ..self }
    }

    pub fn with_warning(self, warning: String) -> Self {
        Self { warning, ..self }
    }

    pub fn with_source(self, source: String) -> Self {
        Self { source, ..self }
    }

    pub fn with_link(self, link: String) -> Self {
        Self { link, ..self }
    }

    pub fn classed(mut self, class: &str) -> Self {
        if !self.class.is_empty() {
            self.class.push(' ');
        }
        self.class.push_str(class);
        self
    }

    /// Leaves a drawing out on a phone, where its figure stands beside it.
    pub fn optional(self) -> Self {
        self.classed("optional")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panel_is_not_shared_unless_it_is_declared_shareable() {
        let panels = vec![Panel::of_code("new", "胸痛"), Panel::of_code("declared", "prompt").shareable()];
        let mut section = Section { panels, ..Section::default() };
        section.keep_shareable_panels();
        let titles: Vec<&str> = section.panels.iter().map(|panel| panel.title.as_str()).collect();
        assert_eq!(titles, ["declared"]);
    }
}
