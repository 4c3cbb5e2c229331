//! The warnings of the runs and of the agreement studies.

use indexmap::{IndexMap, IndexSet};

use super::layout::{Panel, PanelTable, Section, TableCell};
use super::phrases::named;
use super::subject::Subject;
use crate::analysis::agreement::SavedAgreement;
use crate::domain::notice::{Quoting, Wording, Words};
use crate::output::strings::Strings;

const MOST_ORIGINS_NAMED: usize = 5;

/// It has each sentence once, however many runs or studies give it.
pub struct WarningList {
    wording: Wording,
    /// An origin is the name of a run or of a study.
    origins_by_sentence: IndexMap<String, IndexSet<String>>,
    names_origins: bool,
}

impl WarningList {
    pub fn new(subject: &Subject, wording: Wording) -> Self {
        let names_origins = subject.runs.len() > 1 || subject.studies.len() > 1;
        let mut list = Self { wording, origins_by_sentence: IndexMap::new(), names_origins };
        for run in subject.runs {
            for warning in &run.summary.warnings {
                list.add(warning, run.name);
            }
        }
        for study in subject.studies {
            list.add_those_of(study);
        }
        list
    }

    fn add_those_of(&mut self, study: &SavedAgreement) {
        for warning in &study.kept_warnings {
            self.add(warning, &study.name);
        }
        // The first release saved only English sentences, which may name cases.
        if study.kept_warnings.is_empty() && self.wording.quoting == Quoting::WithCaseText {
            for warning in &study.agreement.warnings {
                self.add(warning, &study.name);
            }
        }
    }

    fn add(&mut self, warning: &impl Words, origin: &str) {
        self.origins_by_sentence.entry(warning.words(self.wording)).or_default().insert(origin.to_owned());
    }

    /// The banner leads a reader of the first screen to the section.
    pub fn banner(&self, strings: &Strings) -> Option<String> {
        match self.origins_by_sentence.len() {
            0 => None,
            count => Some(strings.fill("banner_warnings", &[("count", &count)])),
        }
    }

    pub fn section(&self, strings: &Strings) -> Option<Section> {
        if self.origins_by_sentence.is_empty() {
            return None;
        }
        let mut rows = Vec::new();
        for (sentence, origins) in &self.origins_by_sentence {
            let mut row = Vec::new();
            if self.names_origins {
                row.push(TableCell::name(strings.list(origins, MOST_ORIGINS_NAMED)));
            }
            // Only a cell's detail keeps its line breaks.
            let (first_line, further_lines) = sentence.split_once('\n').unwrap_or((sentence, ""));
            row.push(TableCell::text(first_line).with_detail(further_lines.to_owned()));
            rows.push(row);
        }
        // Without transcripts, the wording has left out whatever the warnings quote.
        let panel = Panel::of_table("", PanelTable::without_head(rows).styled("prose")).shareable();
        Some(Section {
            id: "warnings".to_owned(),
            title: strings.owned("warnings"),
            menu_entry: Some(strings.owned("warnings")),
            panels: vec![panel],
            ..Section::default()
        })
    }
}

/// Gives a banner for each run that ended early.
pub fn why_runs_stopped(subject: &Subject, wording: Wording, strings: &Strings) -> Vec<String> {
    let mut banners = Vec::new();
    for run in subject.runs {
        let Some(reason) = &run.summary.stopped else { continue };
        let sentence = strings.fill("banner_stopped", &[("reason", &reason.words(wording))]);
        banners.push(if subject.runs.len() > 1 { named(run.name, &sentence, strings) } else { sentence });
    }
    banners
}
