//! The warnings of the runs and of the agreement studies.

use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use regex::Regex;

use super::layout::{Panel, PanelTable, Section, TableCell};
use super::phrases::named;
use crate::analysis::conclusions::Review;
use crate::analysis::score::Scored;
use crate::domain::notice::{Quoting, Wording, Words};
use crate::output::strings::Strings;

const MOST_ORIGINS_NAMED: usize = 5;

static IN_BACKTICKS: LazyLock<Regex> = LazyLock::new(|| Regex::new("`([^`\n]+)`").expect("the pattern is valid"));

pub struct Warning {
    /// The runs or studies that give it, where the report has several.
    pub origins: Option<String>,
    pub sentence: String,
}

impl Warning {
    pub fn with_its_origins(&self, strings: &Strings) -> String {
        match &self.origins {
            Some(origins) => named(origins, &self.sentence, strings),
            None => self.sentence.clone(),
        }
    }
}

/// Gives each sentence once, however many runs or studies give it.
pub fn all_of(review: &Review, wording: Wording, strings: &Strings) -> Vec<Warning> {
    let mut origins_by_sentence: IndexMap<String, IndexSet<String>> = IndexMap::new();
    let mut add = |warning: &dyn Words, origin: &str| {
        origins_by_sentence.entry(sentence(warning, wording, strings)).or_default().insert(origin.to_owned());
    };
    for run in review.runs {
        for warning in &run.summary.warnings {
            add(warning, run.name);
        }
    }
    for study in review.studies {
        for warning in &study.kept_warnings {
            add(warning, &study.name);
        }
        // The first release saved only English sentences.
        if study.kept_warnings.is_empty() {
            for warning in &study.agreement.warnings {
                add(warning, &study.name);
            }
        }
    }

    let names_origins = review.runs.len() > 1 || review.studies.len() > 1;
    let mut warnings = Vec::new();
    for (sentence, origins) in origins_by_sentence {
        let origins = if names_origins { Some(strings.list(origins, MOST_ORIGINS_NAMED)) } else { None };
        warnings.push(Warning { origins, sentence });
    }
    warnings
}

/// A notice that was stored as a bare sentence may name a case anywhere in it.
pub fn sentence(notice: &dyn Words, wording: Wording, strings: &Strings) -> String {
    if wording.quoting == Quoting::WithoutCaseText && !notice.is_shareable("") {
        return strings.owned("warning_withheld");
    }
    with_quotation_marks(&notice.words(wording))
}

/// Backticks are a terminal's way to set off a name.
fn with_quotation_marks(sentence: &str) -> String {
    IN_BACKTICKS.replace_all(sentence, "“${1}”").into_owned()
}

pub fn section(warnings: &[Warning], strings: &Strings) -> Option<Section> {
    if warnings.is_empty() {
        return None;
    }
    let mut rows = Vec::new();
    for Warning { origins, sentence } in warnings {
        let mut row = Vec::from_iter(origins.as_ref().map(TableCell::name));
        // Only a cell's detail keeps its line breaks.
        let (first_line, further_lines) = sentence.split_once('\n').unwrap_or((sentence, ""));
        row.push(TableCell::text(first_line).with_detail(further_lines.to_owned()));
        rows.push(row);
    }
    // Without transcripts, the sentences have only their shareable facts.
    let panel = Panel::of_table("", PanelTable::without_head(rows).styled("prose")).shareable();
    Some(Section {
        id: "warnings".to_owned(),
        title: strings.owned("warnings"),
        menu_entry: Some(strings.owned("warnings")),
        panels: vec![panel],
        ..Section::default()
    })
}

/// Gives a banner for each run that ended early.
pub fn why_runs_stopped(runs: &[Scored], wording: Wording, strings: &Strings) -> Vec<String> {
    let mut banners = Vec::new();
    for run in runs {
        let Some(reason) = &run.summary.stopped else { continue };
        let banner = strings.fill("banner_stopped", &[("reason", &sentence(reason, wording, strings))]);
        banners.push(if runs.len() > 1 { named(run.name, &banner, strings) } else { banner });
    }
    banners
}
