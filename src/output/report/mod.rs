//! The HTML report: one file that needs no network, made from runs that are already scored.

mod audit;
mod board;
mod chart;
mod evidence;
mod explorer;
mod headline;
mod judged;
mod keyed;
mod leaderboard;
mod methods;
mod safety;
mod trust;
mod unit;
mod view;

use audit::Audited;
use board::Board;
use indexmap::IndexMap;
use serde_json::{Value, json};
pub use trust::agreement_in_brief;
pub use unit::date;
use view::Section;

use super::strings::Strings;
use super::templates::{Templates, inert_json};
use crate::analysis::agreement::SavedAgreement;
use crate::analysis::score::Scored;
use crate::domain::case::language_of;
use crate::domain::notice::{Language, Result};
use crate::domain::record::Record;

/// What a report is about.
pub struct Subject<'a> {
    pub runs: &'a [Scored<'a>],
    pub studies: &'a [SavedAgreement],
    /// The request of a record of the named run, which only its journal holds.
    pub request_of: &'a dyn Fn(&str, &Record) -> Option<Value>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct ReportOptions {
    /// By default that of the cases.
    pub language: Option<Language>,
    pub without_transcripts: bool,
}

/// `files` are the contents of `reports/`, by name.
pub fn render(subject: &Subject, options: ReportOptions, files: &IndexMap<String, String>) -> Result<String> {
    let language = options.language.unwrap_or_else(|| language_of(subject.runs.iter().flat_map(|run| &run.plan.cases)));
    let t = &Strings::load(language, files)?;
    let all = board::boards(subject.runs, subject.studies);
    let explorer = (!options.without_transcripts && !all.is_empty()).then(|| explorer::data(subject, &all, t));
    let has_cases = explorer.is_some();
    let (boards, of_audits) = all.split_at(all.partition_point(|board| !board.is_an_audit()));
    let audits: Vec<Audited> = of_audits
        .iter()
        .filter_map(|board| Some(Audited { board, audit: crate::analysis::audit::of(board.entrants[0].run)? }))
        .collect();
    let studies = subject.studies.iter().enumerate();
    let findings: Vec<Section> = (boards.iter().map(|board| details(board, boards, has_cases, t)))
        .chain(studies.flat_map(|(at, study)| trust::sections(at, study, boards, has_cases, t)))
        .chain(audits.iter().map(|audited| audited.section(has_cases, t)))
        .filter(|section| !section.panels.is_empty())
        .collect();
    let mut page = json!({
        "subtitle": headline::subtitle(subject.runs, &all, t),
        "banners": headline::banners(subject, t),
        "answers": headline::answers(subject, boards, &audits, t),
        "harms": evidence::harms(&evidence::harmful(boards), evidence::HARMS_ON_THE_FIRST_SCREEN, t).filter(|_| has_cases),
        "leaderboard": leaderboard::section(subject.runs, boards, t),
        "findings": findings,
        "without_transcripts": options.without_transcripts,
        "methods": methods::sections(subject, t),
        "version": env!("CARGO_PKG_VERSION"),
    });
    // Moved in: `json!` would copy it, and it is most of the page.
    page["explorer"] = explorer.map(|data| inert_json(&data)).into();
    Templates::new(files, "report/")?.render(
        "report/page.html",
        t,
        page,
        &["report/style.css"],
        &["report/cards.js", "report/explorer.js"],
    )
}

/// One board's charts. In a suite they are folded away under the task's own leaderboard.
fn details(board: &Board, all: &[Board], has_cases: bool, t: &Strings) -> Section {
    let mut panels = Vec::new();
    panels.extend(board.is_in_a_suite().then(|| leaderboard::panel(board, String::new(), t)));
    panels.extend(leaderboard::differences(board, t));
    panels.extend(has_cases.then(|| evidence::panels(board, t)).into_iter().flatten());
    panels.extend(judged::panels(board, t));
    panels.extend(keyed::panels(board, t));
    panels.extend(leaderboard::against_cost(board, t));
    panels.sort_by_key(|panel| panel.is_folded);
    Section {
        id: format!("task-{}", board.number),
        title: if all.len() == 1 { t.get("details").to_owned() } else { board.title(all, t) },
        nav: (board.number == 1).then(|| t.get("details").to_owned()),
        is_folded: board.is_in_a_suite(),
        panels,
        ..Section::default()
    }
}
