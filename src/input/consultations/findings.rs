//! Cuts a text of examinations and tests into named findings, by its headings and labels.

use std::sync::LazyLock;

use regex::Regex;

use super::parts::Parts;

/// A longer name is a sentence.
const LONGEST_NAME: usize = 40;
const LONGEST_BARE_HEADING: usize = 20;

/// The name of an examination or a test ends like this.
const END_OF_A_TEST: &str = "检查|查体|体检|体征|情况|CT|CTA|MRI?|MRCP|DSA|超声|彩超|B超|造影|心电图|心动图|脑电图|\
                             胸片|平片|位片|[X线光]片|X线|[胃肠喉]镜|扫描|平扫|增强|重建|活检|病理|常规|功能|生化|\
                             电解质|分析|监测|测定|测压|钼靶";

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[（(]\s*[0-9]+\s*[)）]\s*"));
static IN_BRACKETS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[【\[](?<name>[^】\]]+)[】\]][:：]?\s*(?<text>.*)"));
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<name>[^:：，,。；;]*\p{L}[^:：，,。；;]*)[:：]\s*(?<text>.*)"));
static A_TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"^[^，,。；;：:示见]*(?:{END_OF_A_TEST})(?:结果|表现| scan)?(?:\s*[（(].*[)）])?$"))
});
/// A result that begins with its test, as in CT提示….
static TEST_SHOWS: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^(?<name>[^，,。；;：:示见]{{0,8}}?(?:{END_OF_A_TEST}))(?:提示|显示|示)")));
static NEXT_TEST_IN_A_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"[；;。]\s*(?<label>[^，,。；;：:示见]{{0,12}}(?:{END_OF_A_TEST})\s*[:：])")));
static PART_OF_A_RESULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?i)^(?:所见|结论|结果|印象|提示|诊断|方法|注|findings?|impression|results?|conclusion|comments?|notes?)$")
});
static AN_ENGLISH_TEST: LazyLock<Regex> = LazyLock::new(|| {
    let tests = "exam|examination|vitals|vital signs|labs|ECG|EKG|X-ray|ultrasound|urinalysis|blood count|CBC|biopsy";
    pattern(&format!(r"(?i)^(?:\w+ ){{0,2}}(?:{tests})$"))
});

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// A line that begins with a name.
pub struct NamedLine<'a> {
    pub name: &'a str,
    /// The rest of the line, which may be empty.
    pub text: &'a str,
}

/// Reads the lines under one heading of a record, or in one cell of a sheet.
pub struct FindingsReader {
    /// The name of the finding that takes the next line.
    current: String,
    /// Under a heading of its own, a line's label is part of its text.
    is_under_a_heading: bool,
}

impl FindingsReader {
    /// Lines that have no name of their own go under `name`.
    pub fn of_tests(name: &str) -> Self {
        Self { current: name.to_owned(), is_under_a_heading: false }
    }

    /// The labels in an examination, such as 体温：, name nothing that a doctor would order by itself.
    pub fn of_an_examination(name: &str) -> Self {
        Self { current: name.to_owned(), is_under_a_heading: true }
    }

    pub fn read_line(&mut self, line: &str, parts: &mut Parts) {
        if let Some(heading) = heading_in(line) {
            *self = Self::of_an_examination(heading.name);
            return parts.add_finding(heading.name, heading.text);
        }
        if self.is_under_a_heading {
            return parts.add_finding(&self.current, line);
        }
        for piece in cut_before_each_test(line) {
            let mut text = piece;
            if let Some(found) = TEST_SHOWS.captures(piece) {
                self.current = found["name"].trim().to_owned();
            } else if let Some(labelled) = label_in(piece)
                && !PART_OF_A_RESULT.is_match(labelled.name)
            {
                self.current = labelled.name.to_owned();
                text = labelled.text;
            }
            parts.add_finding(&self.current, text);
        }
    }
}

pub fn is_a_test(name: &str) -> bool {
    name.chars().count() <= LONGEST_BARE_HEADING && A_TEST.is_match(name)
}

/// A name such as 治疗情况 or 病例分析 only ends as a test does.
pub fn names_a_result(name: &str) -> bool {
    let is_of_another_kind = name.ends_with("情况") || (name.ends_with("分析") && !name.contains(['血', '尿', '液']));
    (is_a_test(name) && !is_of_another_kind) || AN_ENGLISH_TEST.is_match(name)
}

pub fn is_a_part_of_a_result(name: &str) -> bool {
    PART_OF_A_RESULT.is_match(name)
}

pub fn without_its_number(line: &str) -> &str {
    &line[NUMBER.find(line).map_or(0, |number| number.end())..]
}

/// A name in brackets, as an exported sheet has them.
pub fn bracketed_name_in(line: &str) -> Option<NamedLine<'_>> {
    named_by(&IN_BRACKETS, line)
}

pub fn label_in(line: &str) -> Option<NamedLine<'_>> {
    named_by(&LABEL, line).filter(|labelled| labelled.name.chars().count() <= LONGEST_NAME)
}

fn named_by<'a>(form: &Regex, line: &'a str) -> Option<NamedLine<'a>> {
    let found = form.captures(line)?;
    Some(NamedLine { name: found.name("name")?.as_str().trim(), text: found.name("text")?.as_str() })
}

/// A heading is in brackets, or has a number in brackets, or is nothing but the name of a test.
fn heading_in(line: &str) -> Option<NamedLine<'_>> {
    let unnumbered = without_its_number(line);
    if unnumbered.len() == line.len() {
        return bracketed_name_in(line).or_else(|| is_a_test(line).then_some(NamedLine { name: line, text: "" }));
    }
    let (name, text) = unnumbered.split_once([':', '：', ',', '，']).unwrap_or((unnumbered, ""));
    let is_a_name = !name.is_empty() && name.chars().count() <= LONGEST_NAME && !name.contains('。');
    is_a_name.then_some(NamedLine { name: name.trim(), text })
}

fn cut_before_each_test(line: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for label in NEXT_TEST_IN_A_LINE.captures_iter(line).filter_map(|found| found.name("label")) {
        pieces.push(&line[start..label.start()]);
        start = label.start();
    }
    pieces.push(&line[start..]);
    pieces
}
