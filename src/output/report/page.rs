//! Puts the report's sections together, and fills its template.

use indexmap::IndexMap;
use serde_json::json;

use super::answer_cells::AnswerCells;
use super::audit::AuditFindings;
use super::briefing::{Briefing, ReportOptions};
use super::gate_words::GateWords;
use super::layout::Section;
use super::leaderboard::Leaderboard;
use super::model_colours::ModelColours;
use super::subject::{RequestLookup, Subject};
use super::{
    agreement_panels, bounds, changes, comparison_panels, consultation_panels, contradicted_claims, explorer,
    first_screen, front, glossary, harms, leaderboard_tables, methods, missed_points, must_pass, rubric_panels,
    slice_panels, warnings,
};
use crate::analysis::conclusions::Review;
use crate::domain::case::language_of;
use crate::domain::notice::{FrontEnd, Result};
use crate::output::strings::Strings;
use crate::output::templates::{PLACE_OF_DATA, Templates, with_data};
use crate::text::compact_json;
use crate::text::url_path::as_path_segment;

const STYLES: [&str; 3] = ["report/style.css", "report/widths.css", "report/front.css"];
const SCRIPTS: [&str; 6] = [
    "report/cards.js",
    "report/chat.js",
    "report/order.js",
    "report/address.js",
    "report/widths.js",
    "report/explorer.js",
];

/// `files` are the contents of `reports/`, by name.
pub fn render(
    review: &Review,
    request_of: &RequestLookup,
    options: ReportOptions,
    files: &IndexMap<String, String>,
) -> Result<String> {
    let subject = &Subject { runs: review.runs, studies: review.studies, request_of };
    let cases = subject.runs.iter().flat_map(|run| &run.plan.cases);
    let language = options.language.unwrap_or_else(|| language_of(cases));
    let mut strings = Strings::load(language, files)?;
    if options.front_end == FrontEnd::Page {
        strings.speak_of_the_pages();
    }
    if let Some(title) = &review.presentation.title {
        strings.set_title(title);
    }
    let strings = &strings;

    let colours = &ModelColours::new(review.boards.iter().flat_map(|board| &board.entrants), subject.studies);
    let all_boards: Vec<Leaderboard> =
        review.boards.iter().map(|board| Leaderboard::new(board, review.best_on(board), colours)).collect();
    let (boards, audit_boards) = all_boards.split_at(all_boards.partition_point(|board| !board.is_an_audit()));
    let audits: Vec<AuditFindings> = audit_boards.iter().filter_map(AuditFindings::new).collect();
    let briefing = Briefing::new(review, options, strings).pointing_to_the_warnings(strings);

    let mut leaderboard = leaderboard_tables::section(&review.suites, boards, strings);
    // The warnings are the first of the findings, so that a user's own copy of the template shows them too.
    let mut findings = Vec::from_iter(warnings::section(&briefing.warnings, strings));
    let cells = AnswerCells { boards, wording: options.wording(language), strings };
    findings.extend(must_pass::section(&review.gating, &cells));
    findings.extend(bounds::section(GateWords { review, strings }, cells.wording));
    findings.extend(changes::section(review, &cells));
    findings.extend(analyses(subject, boards, &audits, colours, strings));
    let mut methods = methods::sections(subject, strings);
    methods.push(glossary::section(subject, &all_boards, strings));

    let mut explorer_json = None;
    let mut worst_harms = None;
    let shows_cases = !options.without_transcripts && !all_boards.is_empty();
    if shows_cases {
        explorer_json = Some(compact_json::to_string(&explorer::data(subject, &all_boards, strings)));
        worst_harms = harms::for_the_first_screen(boards, strings);
    } else {
        leaderboard.keep_shareable_panels();
        for section in findings.iter_mut().chain(&mut methods) {
            section.keep_shareable_panels();
        }
    }
    findings.retain(|section| !section.panels.is_empty());

    let mut front_sections = front::sections(review, strings);
    // A user's copy of an older template has no place for these, and shows them among the findings.
    if files.get("report/page.html").is_some_and(|template| !template.contains("front_sections")) {
        findings.splice(..0, front_sections.drain(..));
    }
    let subtitle =
        front::subtitle(review, strings).unwrap_or_else(|| first_screen::subtitle(review, &all_boards, strings));

    let run_page = match (options.front_end, subject.runs) {
        (FrontEnd::Page, [run]) => Some(format!("/runs/{}?lang={}", as_path_segment(run.name), language.code())),
        _ => None,
    };

    let banners: Vec<&String> = briefing.banners.iter().map(|banner| &banner.text).collect();
    let warnings_on_paper = match briefing.warnings.len() {
        0 => None,
        count => Some(strings.fill("front_warnings_on_paper", &[("count", &count)])),
    };

    // Users' own templates know the variables by these names.
    let variables = json!({
        "subtitle": subtitle,
        "front_sections": front_sections,
        "run_page": run_page,
        "banners": banners,
        "styled_banners": briefing.banners,
        "warnings_on_paper": warnings_on_paper,
        "answers": briefing.answers,
        "has_a_headline": !review.conclusions.gaps.is_empty(),
        "harms": worst_harms,
        "leaderboard": leaderboard,
        "findings": findings,
        "without_transcripts": options.without_transcripts,
        "methods": methods,
        "version": env!("CARGO_PKG_VERSION"),
        "explorer": shows_cases.then_some(PLACE_OF_DATA),
    });
    let page = Templates::new(files, "report/")?.render("report/page.html", strings, variables, &STYLES, &SCRIPTS)?;
    Ok(match explorer_json {
        Some(json) => with_data(&page, &json),
        None => page,
    })
}

fn analyses(
    subject: &Subject,
    boards: &[Leaderboard],
    audits: &[AuditFindings],
    colours: &ModelColours,
    strings: &Strings,
) -> Vec<Section> {
    let mut sections: Vec<Section> = boards.iter().map(|board| details(board, boards, strings)).collect();
    for (position, study) in subject.studies.iter().enumerate() {
        sections.extend(agreement_panels::sections(position, study, subject.runs, boards, colours, strings));
    }
    sections.extend(audits.iter().map(|audit| audit.section(strings)));
    sections
}

/// Gathers one leaderboard's charts. In a suite they are folded away under the task's own table.
fn details(board: &Leaderboard, all: &[Leaderboard], strings: &Strings) -> Section {
    let mut panels = Vec::new();
    if board.is_in_a_suite() {
        panels.push(leaderboard_tables::of_task(board, String::new(), strings));
    }
    panels.extend(consultation_panels::panels(board, strings));
    panels.extend(comparison_panels::differences(board, strings));
    panels.extend(harms::missed_by_the_judge(board, strings));
    panels.extend(harms::in_detail(board, strings));
    panels.extend(missed_points::missed_by_all(board, strings));
    panels.extend(contradicted_claims::panel(board, strings));
    panels.extend(rubric_panels::panels(board, strings));
    panels.extend(slice_panels::panels(board, strings));
    panels.extend(comparison_panels::against_cost(board, strings));
    panels.sort_by_key(|panel| panel.is_folded);
    Section {
        id: board.section_id(),
        title: if all.len() == 1 { strings.owned("details") } else { board.title(all, strings) },
        menu_entry: if board.number == 1 { Some(strings.owned("details")) } else { None },
        is_folded: board.is_in_a_suite(),
        paragraphs: Vec::new(),
        panels,
    }
}
