//! Writing to the terminal: tables that line up Chinese text, and no panic on a closed pipe.

use std::io::Write;

use comfy_table::{Table, presets};
use serde::Serialize;

/// Results go to standard output.
pub fn show(text: &str) {
    _ = writeln!(std::io::stdout(), "{}", harmless(text));
}

/// Progress, warnings and errors go to standard error.
pub fn note(text: &str) {
    _ = writeln!(std::io::stderr(), "{}", harmless(text));
}

pub fn warn(text: &impl std::fmt::Display) {
    note(&format!("warning: {text}"));
}

pub fn show_json(document: &impl Serialize) {
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    _ = serde_json::to_writer_pretty(&mut out, document);
    _ = writeln!(out);
}

pub fn show_table(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) {
    let mut table = Table::new();
    table.load_style(presets::UTF8_BORDERS_ONLY).set_header(header).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((1, 0)));
    show(&table.to_string());
}

pub fn header<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(str::to_owned).to_vec()
}

/// Names and errors come from files and servers, and must not be able to drive the terminal.
fn harmless(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { ' ' } else { c }).collect()
}

/// With the digits that a sum of this size needs.
pub fn money(sum: Option<f64>, currency: Option<&str>) -> String {
    let Some(sum) = sum else { return "–".to_owned() };
    let digits = if sum >= 1.0 || sum == 0.0 { 2 } else { 4 };
    format!("{sum:.digits$} {}", currency.unwrap_or_default()).trim_end().to_owned()
}
