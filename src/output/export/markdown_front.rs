//! The overview and the trend as blocks of Markdown. They have the report's tables, without its charts.

use super::markdown_syntax::{heading, paragraph, table};
use crate::analysis::conclusions::Review;
use crate::output::report;
use crate::output::strings::Strings;

pub fn blocks(review: &Review, strings: &Strings) -> Vec<String> {
    let mut blocks = Vec::new();
    for section in report::front_sections(review, strings) {
        blocks.push(heading(2, &section.title));
        blocks.extend(section.paragraphs.iter().map(|text| paragraph(text)));
        for panel in &section.panels {
            let rows = panel.rows_as_text();
            let Some((head, body)) = rows.split_first() else { continue };
            if !panel.title.is_empty() {
                blocks.push(heading(3, &panel.title));
            }
            blocks.push(table(head, body));
            if !panel.caption.is_empty() {
                blocks.push(paragraph(&panel.caption));
            }
        }
    }
    blocks
}
