//! Writes the parts of a Markdown document, so that no text in them is taken for markup.

use crate::text::characters::in_stored_order;

const MARKUP: [char; 12] = ['\\', '`', '*', '_', '[', ']', '<', '>', '|', '&', '~', '$'];
/// These begin a heading or a list, but only at the start of a line.
const BLOCK_STARTS: [char; 3] = ['#', '-', '+'];

pub fn heading(level: usize, text: &str) -> String {
    format!("{} {}\n", "#".repeat(level), escaped(text))
}

pub fn paragraph(text: &str) -> String {
    let text = escaped(text.trim_start());
    if text.starts_with(BLOCK_STARTS) { format!("\\{text}\n") } else { format!("{text}\n") }
}

pub fn table(titles: &[String], rows: &[Vec<String>]) -> String {
    let mut table = line(titles) + &line(&vec!["---".to_owned(); titles.len()]);
    for row in rows {
        table += &line(row);
    }
    table
}

fn line(cells: &[String]) -> String {
    let cells: Vec<String> = cells.iter().map(|cell| escaped(cell)).collect();
    format!("| {} |\n", cells.join(" | "))
}

pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in in_stored_order(text).chars() {
        if MARKUP.contains(&character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}
