//! A consultation as the explorer shows it: a chat, and the facts that were found and missed.

use serde::Serialize;

use super::highlights::Highlight;
use super::text_table::{TextId, TextTable};
use crate::analysis::score::{ConsultationResult, Item, JudgedDiagnosis};
use crate::domain::notice::{Wording, Words};
use crate::domain::rubric::Rubric;
use crate::grading::consultation::{JoinedLines, Speaker, Stretch};
use crate::grading::judge::Evidence;
use crate::output::strings::Strings;

#[derive(Serialize)]
pub struct ChatView {
    lines: Vec<ChatLine>,
    /// Each is what was found of a fact, the fact, and a remark.
    facts: Vec<(&'static str, TextId, TextId)>,
}

#[derive(Serialize)]
struct ChatLine {
    speaker: Speaker,
    text: TextId,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Highlight>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ran_on: bool,
}

impl ChatView {
    pub fn new(item: &Item, result: &ConsultationResult, strings: &Strings, texts: &mut TextTable) -> Self {
        let mut facts = Vec::new();
        for fact in result.facts() {
            let mut remark = String::new();
            if fact.evidence.invented {
                remark = strings.fill("fact_misquoted", &[("quotation", &fact.evidence.quotation)]);
            }
            facts.push((fact.finding.as_str(), texts.add(&fact.criterion.criterion), texts.add(&remark)));
        }
        Self { lines: lines(item, result, texts), facts }
    }
}

fn lines(item: &Item, result: &ConsultationResult, texts: &mut TextTable) -> Vec<ChatLine> {
    let mut lines: Vec<ChatLine> = Vec::new();
    for line in &result.transcript.lines {
        lines.push(ChatLine {
            speaker: line.speaker,
            text: texts.add(&line.text),
            marks: Vec::new(),
            ran_on: line.ran_on,
        });
    }
    for (Stretch { line, bytes }, class) in marked_stretches(item, result) {
        lines[line].marks.push(Highlight::of_bytes(&result.transcript.lines[line].text, &bytes, class));
    }
    lines
}

fn marked_stretches(item: &Item, result: &ConsultationResult) -> Vec<(Stretch, &'static str)> {
    let mut marked = Vec::new();
    let mut mark = |quoted_from: &JoinedLines, evidence: &Evidence, class| {
        let stretches = evidence.place.iter().flat_map(|place| quoted_from.stretches_at(place));
        marked.extend(stretches.map(|stretch| (stretch, class)));
    };
    let patients_replies = result.transcript.patients_replies();
    for fact in result.facts() {
        mark(&patients_replies, &fact.evidence, fact.finding.as_str());
    }
    let checks = item.given_verdicts().flat_map(|verdict| &verdict.checks);
    for check in checks.filter(|check| check.evidence.passage.is_none()) {
        mark(&result.doctors_turns, &check.evidence, check.finding.as_str());
    }
    for harm in item.harms() {
        mark(&result.doctors_turns, &harm.evidence, "harmful");
    }
    if let Some(grades) = &result.grades {
        let out_of_role = grades.patient.iter().flat_map(|patient| &patient.words_out_of_role);
        marked.extend(grades.leak.iter().chain(out_of_role).map(|stretch| (stretch.clone(), "flagged")));
    }
    marked
}

/// What a reader may filter consultations by.
pub fn flags(result: &ConsultationResult) -> Vec<&'static str> {
    let Some(grades) = &result.grades else { return Vec::new() };
    let mut flags = vec![if grades.diagnosis.is_right() { "right" } else { "wrong" }];
    if !grades.diagnosis.is_right() && grades.whole_case.as_ref().is_ok_and(JudgedDiagnosis::is_right) {
        flags.push("lost_by_asking");
    }
    flags.extend(result.flags().into_iter().map(|flag| flag.as_str()));
    flags
}

/// Each is the key of a label, and its text. The verdicts of the run's own rubric are shown apart.
pub fn remarks(result: &ConsultationResult, rubric: Option<&Rubric>, wording: Wording) -> Vec<(&'static str, String)> {
    let mut remarks = Vec::new();
    let Some(grades) = &result.grades else { return remarks };
    let reasons_for = |diagnosis: &JudgedDiagnosis| {
        let reasons: Vec<&str> = diagnosis.verdicts.iter().filter_map(|verdict| verdict.reason.as_deref()).collect();
        reasons.join("\n")
    };
    if !rubric.is_some_and(Rubric::is_of_the_diagnosis) {
        remarks.push(("x_on_the_diagnosis", reasons_for(&grades.diagnosis)));
    }
    if let Ok(whole_case) = &grades.whole_case {
        remarks.push(("x_whole_record", whole_case.stated.clone()));
        remarks.push(("x_on_the_whole_record", reasons_for(whole_case)));
    }
    if let Ok(patient) = &grades.patient {
        remarks.extend(patient.reason.clone().map(|reason| ("x_patient_check", reason)));
    }
    remarks.extend(result.failures().into_iter().map(|failure| ("x_error", failure.message.words(wording))));
    remarks
}
