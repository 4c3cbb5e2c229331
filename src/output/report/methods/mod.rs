//! Methods: what was done, from the manifest and the records, in words that can go into a paper.

mod privacy;
mod raters;
mod run_description;
mod run_panels;

use super::layout::Section;
use super::phrases::named;
use super::subject::Subject;
use crate::output::strings::Strings;

pub fn sections(subject: &Subject, strings: &Strings) -> Vec<Section> {
    let mut sections = Vec::new();
    for run in subject.runs {
        let mut paragraphs = run_description::paragraphs(run, strings);
        paragraphs.push(privacy::paragraph(run, strings));
        let mut panels = Vec::from_iter(privacy::receivers(run, strings));
        panels.extend(run_panels::panels(run, strings));
        sections.push(Section {
            title: title("methods", run.name, subject.runs.len(), strings),
            paragraphs,
            panels,
            ..Section::default()
        });
    }
    for study in subject.studies {
        sections.push(Section {
            title: title("raters", &study.name, subject.studies.len(), strings),
            paragraphs: vec![raters::paragraph(study, strings)],
            panels: vec![raters::agreement_among_them(study, subject, strings)],
            ..Section::default()
        });
    }
    for (position, section) in sections.iter_mut().enumerate() {
        section.id = format!("methods-{}", position + 1);
    }
    if let Some(first) = sections.first_mut() {
        first.menu_entry = Some(strings.owned("methods"));
    }
    sections
}

/// The name is needed only to tell one of several sections from the others.
fn title(key: &str, name: &str, sections_of_its_kind: usize, strings: &Strings) -> String {
    if sections_of_its_kind == 1 { strings.owned(key) } else { named(strings.get(key), name, strings) }
}
