//! The warnings of the runs and of the agreement studies.

use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use regex::Regex;

use super::layout::{Panel, PanelTable, Section, TableCell};
use super::phrases::named;
use crate::analysis::conclusions::Review;
use crate::analysis::score::Scored;
use crate::domain::notice::{Quoting, Wording, Words};
use crate::domain::record::Reason;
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
    let names_origins = warnings.iter().any(|warning| warning.origins.is_some());
    let mut rows = Vec::new();
    for Warning { origins, sentence } in warnings {
        let mut row = Vec::new();
        if names_origins {
            row.push(TableCell::name(origins.as_deref().unwrap_or_default()));
        }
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

/// Says which of these runs of the review are not finished, and why each that ended early did.
pub fn of_unfinished_runs(runs: &[&Scored], review: &Review, wording: Wording, strings: &Strings) -> Vec<String> {
    let names_runs = review.runs.len() > 1;
    let mut sentences = Vec::new();
    let unfinished: Vec<&str> = runs.iter().filter(|run| has_calls_to_make(run)).map(|run| run.name).collect();
    if !unfinished.is_empty() {
        let key = if names_runs { "banner_some_unfinished" } else { "banner_unfinished" };
        sentences.push(strings.fill(key, &[("runs", &strings.list(unfinished, MOST_ORIGINS_NAMED))]));
    }
    for run in runs {
        let Some(reason) = &run.summary.stopped else { continue };
        let text = strings.fill("banner_stopped", &[("reason", &sentence(reason, wording, strings))]);
        sentences.push(if names_runs { named(run.name, &text, strings) } else { text });
    }
    sentences
}

fn has_calls_to_make(run: &Scored) -> bool {
    run.summary.results.iter().any(|result| result.counts.unscored.contains_key(&Reason::NotRun))
}
