//! Splits a record that is one text, as CMB-Clin's are, by its headings.

use std::sync::LazyLock;

use regex::Regex;

use super::findings::{FindingsReader, NamedLine, bracketed_name_in, label_in, pattern, without_its_number};
use super::parts::{Doubt, Parts};
use crate::text::characters::is_han;
use crate::text::names::loose;

const CHINESE_HEADINGS: [&str; 3] = ["现病史", "体格检查", "辅助检查"];
const ENGLISH_HEADINGS: [&str; 3] = ["History", "Physical examination", "Investigations"];

/// A history states its complaint in passing as 主因“…”, or as 因…就诊.
static COMPLAINT_IN_PASSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:主诉|因)\s*[“"](?<complaint>[^”"]+)[”"]|[，,。]主?因(?<plain>[^。，,]+?)(?:就诊|入院)"#)
});
/// What a doctor found or concluded is not the patient's to tell, even where the history has it.
static NOT_THE_PATIENTS: LazyLock<Regex> = LazyLock::new(|| {
    let found = "(?<examination>(?:入院|门诊|专科)?(?:查体|体检)|门诊检查|体格检查|辅助检查)[:：](?<found>.*)";
    let concluded = "(?:入院|初步)?诊断[:：](?<diagnosis>[^。]*)。?";
    pattern(&format!("(?:^|[。，,])(?<whole>{found}|{concluded})"))
});

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Complaint,
    History,
    Examination,
    Tests,
    Diagnosis,
    /// What happened after the diagnosis, or what stands before the first heading. Nobody is shown it.
    Aside,
}

struct RecordReader<'a> {
    parts: &'a mut Parts,
    section: Section,
    seen: Vec<Section>,
    findings: FindingsReader,
}

/// Adds to `parts` what the record holds. A diagnosis or a complaint that they have already stays.
pub fn split(record: &str, parts: &mut Parts) {
    parts.written_record = record.to_owned();
    let mut reader =
        RecordReader { parts, section: Section::Aside, seen: Vec::new(), findings: FindingsReader::of_tests("") };
    let mut lead_in = Vec::new();
    for line in record.lines().map(str::trim).filter(|line| !line.is_empty()) {
        reader.read_line(line);
        if reader.seen.is_empty() {
            lead_in.push(line);
        }
    }
    // What stands before the first heading says who the patient is.
    for line in lead_in {
        reader.add_history(line);
    }

    let is_chinese = record.chars().any(is_han);
    let headings = if is_chinese { CHINESE_HEADINGS } else { ENGLISH_HEADINGS };
    let mut needed = [Section::History, Section::Examination, Section::Tests].into_iter().zip(headings);
    let missing = needed.find(|(section, _)| !reader.seen.contains(section));
    parts.missing_heading = missing.map(|(_, heading)| heading);
    if parts.complaint.is_empty() {
        parts.complaint = complaint_in_passing(&parts.history).unwrap_or_default().to_owned();
    }
    if parts.complaint.is_empty() && parts.missing_heading.is_none() {
        parts.complaint = if is_chinese { "医生您好，我来看病。" } else { "Hello, doctor." }.to_owned();
        parts.doubts.push(Doubt::NoComplaint);
    }
}

fn complaint_in_passing(history: &str) -> Option<&str> {
    let found = COMPLAINT_IN_PASSING.captures(history)?;
    Some(found.name("complaint").or(found.name("plain"))?.as_str().trim())
}

impl RecordReader<'_> {
    fn read_line(&mut self, line: &str) {
        let unnumbered = without_its_number(line);
        let named = bracketed_name_in(unnumbered).or_else(|| label_in(unnumbered));
        let NamedLine { name, text } = named.unwrap_or(NamedLine { name: unnumbered, text: "" });
        let is_marked_as_a_heading = text.is_empty() || unnumbered.len() < line.len();
        match section_called(name) {
            // An imaging report ends with a line like this, which is part of the finding.
            Some(Section::Diagnosis) if self.section == Section::Tests && !is_marked_as_a_heading && name == "诊断" =>
            {
                self.add(line);
            }
            Some(section)
                if self.section != Section::Aside || self.seen.is_empty() || section == Section::Diagnosis =>
            {
                self.begin(section, name);
                self.add(if section == Section::History && !text.is_empty() { unnumbered } else { text });
            }
            // The course of treatment has results of its own, which came after the diagnosis.
            Some(_) => {}
            None => self.add(line),
        }
    }

    fn begin(&mut self, section: Section, name: &str) {
        self.section = section;
        self.seen.push(section);
        self.findings = match section {
            Section::Examination => FindingsReader::of_an_examination(name),
            _ => FindingsReader::of_tests(name),
        };
    }

    fn add(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        match self.section {
            Section::Complaint => {
                if self.parts.complaint.is_empty() {
                    self.parts.complaint = text.to_owned();
                }
                self.section = Section::History;
            }
            Section::History => self.add_history(text),
            Section::Examination | Section::Tests => self.findings.read_line(text, self.parts),
            Section::Diagnosis => {
                self.note_diagnosis(text);
                self.section = Section::Aside;
            }
            Section::Aside => {}
        }
    }

    fn add_history(&mut self, line: &str) {
        let unnumbered = without_its_number(line);
        let Some(found) = NOT_THE_PATIENTS.captures(unnumbered) else { return self.parts.add_history(line) };
        if let (Some(name), Some(text)) = (found.name("examination"), found.name("found")) {
            self.parts.add_finding(name.as_str(), text.as_str());
        }
        if let Some(diagnosis) = found.name("diagnosis") {
            self.note_diagnosis(diagnosis.as_str());
        }
        if let Some(whole) = found.name("whole") {
            self.parts.add_history(&[&unnumbered[..whole.start()], &unnumbered[whole.end()..]].concat());
        }
    }

    fn note_diagnosis(&mut self, diagnosis: &str) {
        if self.parts.diagnosis.is_empty() {
            self.parts.diagnosis = diagnosis.trim().to_owned();
        }
    }
}

fn section_called(name: &str) -> Option<Section> {
    match &*loose(name) {
        "主诉" | "complaint" | "chief_complaint" | "presenting_complaint" => Some(Section::Complaint),
        "体格检查" | "examination" | "physical_examination" | "physical_exam" => Some(Section::Examination),
        "辅助检查" | "investigations" | "tests" | "test_results" => Some(Section::Tests),
        "诊断" | "初步诊断" | "入院诊断" | "出院诊断" | "最终诊断" | "diagnosis" | "final_diagnosis" => {
            Some(Section::Diagnosis)
        }
        "治疗经过" | "治疗过程" | "治疗方式" | "诊疗经过" | "诊疗计划" | "鉴别诊断" | "诊断依据" | "treatment"
        | "plan" => Some(Section::Aside),
        "病史摘要" | "病史及体检" | "病情变化" => Some(Section::History),
        other if is_a_heading_of_the_history(other) => Some(Section::History),
        _ => None,
    }
}

/// `key` is in loose form.
pub fn is_a_heading_of_the_history(key: &str) -> bool {
    const KINDS: [&str; 12] = [
        "现病史",
        "既往史",
        "个人史",
        "家族史",
        "过敏史",
        "用药史",
        "手术史",
        "月经史",
        "婚育史",
        "生育史",
        "接触史",
        "病史",
    ];
    const FILLERS: [&str; 6] = ["及", "和", "与", "药物", "简要", "流行病学史"];
    const ENGLISH_QUALIFIERS: [&str; 11] = [
        "past",
        "medical",
        "family",
        "social",
        "surgical",
        "drug",
        "medication",
        "personal",
        "of",
        "present",
        "illness",
    ];

    let mut rest = key;
    while let Some(after) = KINDS.iter().chain(&FILLERS).find_map(|word| rest.strip_prefix(word)) {
        rest = after;
    }
    let is_chinese = rest.is_empty() && key.ends_with('史');
    let mut english_words = key.split('_');
    is_chinese
        || (key.contains("history")
            && english_words.all(|word| word == "history" || ENGLISH_QUALIFIERS.contains(&word)))
}
