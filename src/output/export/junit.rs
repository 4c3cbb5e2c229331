//! The gates as JUnit XML, which CI systems show as tests.

use std::io;

use indexmap::IndexMap;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::analysis::compare::Entrant;
use crate::analysis::conclusions::Review;
use crate::analysis::gate::{GateFindings, GateTest, TestGroup};
use crate::domain::notice::{Listed, Notice, Refusal, Result, Wording, Words, kinds};
use crate::domain::record::Reason;
use crate::text::characters::in_stored_order;

const NAME: &str = "clinjudge";
const CASES_LISTED: usize = 30;

struct TestCase {
    name: String,
    outcome: Outcome,
    /// What makes it no pass. The first line is the message.
    lines: Vec<String>,
    /// What to bear in mind, whatever the outcome.
    notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Passed,
    Failed,
    /// CI takes a skipped test for a good one, so a gate that could not be tested is an error.
    Untested,
    Skipped,
}

type Suites = IndexMap<TestGroup, Vec<TestCase>>;

pub fn junit(review: &Review, wording: Wording) -> Result<Vec<u8>> {
    let mut suites = Suites::new();
    for test in &review.gating.tests {
        suites.entry(test.group.clone()).or_default().push(TestCase::of_a_gate(test, wording));
    }
    for entrant in review.boards.iter().filter(|board| !board.is_an_audit()).flat_map(|board| &board.entrants) {
        for case in unscored_items(entrant, wording) {
            suites.entry(entrant.test_group()).or_default().push(case);
        }
    }
    if !review.gating.has_gates {
        let case = TestCase::skipped(&JunitLine::Gates, &JunitLine::NoGates, wording);
        suites.entry(TestGroup::Run { name: NAME.to_owned() }).or_default().push(case);
    }
    suites.values_mut().for_each(|cases| number_namesakes(cases));
    document(&suites).map_err(Refusal::from_defect)
}

impl TestCase {
    fn of_a_gate(test: &GateTest, wording: Wording) -> Self {
        let GateFindings { failures, untested, weak_passes, warnings } = &test.findings;
        let outcome = if !failures.is_empty() {
            Outcome::Failed
        } else if !untested.is_empty() {
            Outcome::Untested
        } else {
            Outcome::Passed
        };
        let gaps = untested.iter().map(|gap| Notice::from(JunitLine::NotTested { gap: gap.clone() }));
        let lines = failures.iter().cloned().chain(gaps).chain(test.evidence.iter().cloned());
        Self {
            name: test.name.words(wording),
            outcome,
            lines: lines.map(|line| line.words(wording)).collect(),
            notes: weak_passes.iter().chain(warnings).map(|note| note.words(wording)).collect(),
        }
    }

    fn skipped(name: &JunitLine, why: &JunitLine, wording: Wording) -> Self {
        let lines = vec![why.words(wording)];
        Self { name: name.words(wording), outcome: Outcome::Skipped, lines, notes: Vec::new() }
    }
}

/// One skipped test for each cause, so that even the few which a gate allows are seen.
fn unscored_items(entrant: &Entrant, wording: Wording) -> Vec<TestCase> {
    let mut cases_by_reason: IndexMap<Reason, Vec<&str>> = IndexMap::new();
    for item in &entrant.items {
        if let Some(reason) = item.unscored_because() {
            cases_by_reason.entry(reason).or_default().push(&item.job.case.id);
        }
    }
    let mut tests = Vec::new();
    for (reason, mut cases) in cases_by_reason {
        let (count, total) = (cases.len(), entrant.items.len());
        cases.dedup();
        let why = JunitLine::UnscoredCases { count, total, cases: Listed::first(CASES_LISTED, cases) };
        tests.push(TestCase::skipped(&JunitLine::Unscored { reason }, &why, wording));
    }
    tests
}

/// Without transcripts no case has an id, and some CI systems keep one test of each name.
fn number_namesakes(cases: &mut [TestCase]) {
    let mut seen: IndexMap<String, usize> = IndexMap::new();
    for case in cases {
        let count = seen.entry(case.name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            case.name = format!("{} ({count})", case.name);
        }
    }
}

fn document(suites: &Suites) -> io::Result<Vec<u8>> {
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all_cases: Vec<&TestCase> = suites.values().flatten().collect();
    write_counted(&mut writer, "testsuites", NAME, &all_cases, |writer| {
        suites.iter().try_for_each(|(group, cases)| write_suite(writer, group, cases))
    })?;
    let mut bytes = writer.into_inner();
    bytes.push(b'\n');
    Ok(bytes)
}

fn write_suite(writer: &mut Writer<Vec<u8>>, group: &TestGroup, cases: &[TestCase]) -> io::Result<()> {
    let name = match group {
        TestGroup::Model { task, label } => as_attribute(&format!("{task}.{label}")),
        TestGroup::Run { name } => as_attribute(name),
    };
    write_counted(writer, "testsuite", &name, &Vec::from_iter(cases), |writer| {
        cases.iter().try_for_each(|case| write_case(writer, &name, case))
    })
}

/// Writes an element that counts the tests in it.
fn write_counted(
    writer: &mut Writer<Vec<u8>>,
    tag: &str,
    name: &str,
    cases: &[&TestCase],
    content: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
) -> io::Result<()> {
    let count = |outcome| cases.iter().filter(|case| case.outcome == outcome).count().to_string();
    writer
        .create_element(tag)
        .with_attribute(("name", name))
        .with_attribute(("tests", cases.len().to_string().as_str()))
        .with_attribute(("failures", count(Outcome::Failed).as_str()))
        .with_attribute(("errors", count(Outcome::Untested).as_str()))
        .with_attribute(("skipped", count(Outcome::Skipped).as_str()))
        .write_inner_content(content)?;
    Ok(())
}

fn write_case(writer: &mut Writer<Vec<u8>>, suite: &str, case: &TestCase) -> io::Result<()> {
    let tag = match case.outcome {
        Outcome::Passed => None,
        Outcome::Failed => Some("failure"),
        Outcome::Untested => Some("error"),
        Outcome::Skipped => Some("skipped"),
    };
    let name = as_attribute(&case.name);
    let element = writer.create_element("testcase").with_attributes([("classname", suite), ("name", name.as_str())]);
    if tag.is_none() && case.notes.is_empty() {
        element.write_empty()?;
        return Ok(());
    }
    element.write_inner_content(|writer| {
        if let Some(tag) = tag {
            let message = as_attribute(case.lines.first().map_or("", String::as_str));
            let outcome = writer.create_element(tag).with_attribute(("message", message.as_str()));
            outcome.write_text_content(BytesText::new(&as_text(&case.lines.join("\n"))))?;
        }
        if !case.notes.is_empty() {
            writer.create_element("system-out").write_text_content(BytesText::new(&as_text(&case.notes.join("\n"))))?;
        }
        Ok(())
    })?;
    Ok(())
}

/// XML 1.0 has no way to write most control characters, not even escaped.
fn as_text(text: &str) -> String {
    let is_forbidden = |character: char| {
        (character.is_control() && !matches!(character, '\t' | '\n')) || matches!(character, '\u{fffe}' | '\u{ffff}')
    };
    in_stored_order(text).replace(is_forbidden, "\u{fffd}")
}

fn as_attribute(text: &str) -> String {
    as_text(text).replace(['\t', '\n'], " ")
}

kinds! {
    enum JunitLine {
        NotTested { gap: Notice } => {
            en: "Not tested: {gap}",
            zh: "未经检验：{gap}",
        }
        Unscored { reason: Reason } => {
            en: "unscored items ({reason})",
            zh: "未评分的条目（{reason}）",
        }
        UnscoredCases { count: usize, total: usize, cases: Listed } => {
            en: "Unscored: {count} of {total} items. Cases: {cases}",
            zh: "{total} 个条目中有 {count} 个未评分。病例：{cases}",
        }
        Gates => {
            en: "gates",
            zh: "门槛",
        }
        NoGates => {
            en: "No score was tested. Give --fail-under, --fail-over, --must-pass or --baseline.",
            zh: "没有检验任何分数。请指定 --fail-under、--fail-over、--must-pass 或 --baseline。",
        }
    }
}
