//! Writes to the terminal in the user's language. Tables line up Chinese text, and a closed pipe is no panic.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use comfy_table::{Table, presets};
use serde::Serialize;

use super::chinese::terms::{self, Term};
use super::host::{self, Topic};
use crate::domain::notice::{FrontEnd, Language, Wording, Words};
use crate::text::characters::in_stored_order;

/// How a command's result is written on standard output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResultFormat {
    Text,
    Json,
    /// The JSON document, and every message too, goes to a [`host`].
    Hosted,
}

#[derive(Debug, Clone, Copy)]
pub struct Console {
    wording: Wording,
    format: ResultFormat,
}

impl Console {
    pub fn new(language: Language, format: ResultFormat) -> Self {
        Self { wording: Wording::new(language, FrontEnd::CommandLine), format }
    }

    pub fn language(self) -> Language {
        self.wording.language
    }

    pub fn wants_json(self) -> bool {
        self.format != ResultFormat::Text
    }

    pub fn is_hosted(self) -> bool {
        self.format == ResultFormat::Hosted
    }

    /// People are told of each file in a sentence, so only a host needs this.
    pub fn tell_host_of_the_folder(self, folder: &Path) {
        if self.is_hosted() {
            host::tell(Topic::Folder, &folder.to_string_lossy());
        }
    }

    pub fn words(self, value: &impl Words) -> String {
        value.words(self.wording)
    }

    /// Picks the word for a cell of a table. Sentences are declared with `kinds!`.
    pub fn choose(self, english: &str, chinese: &str) -> String {
        self.wording.choose(english, chinese).to_owned()
    }

    /// Picks from the English and the Chinese heading of each column.
    pub fn headings(self, columns: &[(&str, &str)]) -> Vec<String> {
        columns.iter().map(|(english, chinese)| self.choose(english, chinese)).collect()
    }

    /// What a name from the data or from a bundled file is called. In English it is the name itself.
    pub fn term(self, kind: Term, name: &str) -> String {
        match self.wording.language {
            Language::English => name.to_owned(),
            Language::Chinese => terms::in_chinese(kind, name),
        }
    }

    /// Results go to standard output.
    pub fn show(self, line: &impl Words) {
        _ = writeln!(io::stdout(), "{}", harmless(&self.words(line)));
    }

    pub fn show_blank_line(self) {
        self.show(&"");
    }

    /// Begins a new part of the results.
    pub fn show_after_blank_line(self, line: &impl Words) {
        self.show_blank_line();
        self.show(line);
    }

    /// With `--json` the line goes to standard error, so that standard output holds only the document.
    pub fn show_beside_json(self, line: &impl Words) {
        if self.wants_json() {
            self.note(line);
        } else {
            self.show(line);
        }
    }

    pub fn show_json(self, document: &impl Serialize) {
        if self.is_hosted() {
            return host::tell(Topic::Document, document);
        }
        let mut out = BufWriter::new(io::stdout().lock());
        _ = serde_json::to_writer_pretty(&mut out, document);
        _ = writeln!(out);
    }

    pub fn show_table(self, headings: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) {
        let mut table = Table::new();
        table.load_style(presets::UTF8_BORDERS_ONLY).set_header(headings).add_rows(rows);
        for column in table.column_iter_mut() {
            column.set_padding((1, 0));
        }
        self.show(&table.to_string());
    }

    /// Progress, warnings and errors go to standard error.
    pub fn note(self, line: &impl Words) {
        self.say(Topic::Note, "", line);
    }

    pub fn warn(self, warning: &impl Words) {
        self.say(Topic::Warning, self.wording.choose("warning: ", "警告："), warning);
    }

    pub fn warn_of_all(self, warnings: &[impl Words]) {
        for warning in warnings {
            self.warn(warning);
        }
    }

    pub fn error(self, error: &impl Words) {
        self.say(Topic::Error, self.wording.choose("error: ", "错误："), error);
    }

    fn say(self, topic: Topic, prefix: &str, message: &impl Words) {
        let text = harmless(&self.words(message));
        if self.is_hosted() {
            host::tell(topic, &text);
        } else {
            _ = writeln!(io::stderr(), "{prefix}{text}");
        }
    }
}

/// Names and errors come from files and servers, and must not be able to drive the terminal.
fn harmless(text: &str) -> String {
    in_stored_order(text).replace(|character: char| character.is_control() && character != '\n', " ")
}
