//! Every number of an answer, and the signs around it, are the same in the report and on the rating page.
//!
//! The check reads the pages as a browser would show them, and shares nothing with the code that makes them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::exploring::{between, explorer_data};
use crate::support::json::{list, text};
use crate::support::notation::GeneratedAnswer;
use crate::support::project::{Project, json_lines, shared, shared_json};
use crate::support::service::Service;

/// It matches numbers with all the signs and spaces around them.
static FIGURES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:[[:punct:]--`]|[ ～±×≤≥−–—＜＞℃]|\p{N})+").unwrap());
static HEADING_MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(#{2,6} +|# +(\D))").unwrap());
static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("<(/?)([^>]*)>").unwrap());

fn has_a_digit(text: &str) -> bool {
    text.contains(char::is_numeric)
}

/// Lists each number with its signs. A table's bars do not count, nor `**` unless it stands inside a figure.
fn figures_in(text: &str) -> Vec<Vec<String>> {
    let mut figures = Vec::new();
    for line in text.split(['\n', '\r']) {
        let line = HEADING_MARK.replace(line.trim(), "$2");
        for cell in line.split(['|', '\t']) {
            for figure in FIGURES.find_iter(cell).map(|found| found.as_str()).filter(|found| has_a_digit(found)) {
                let words = figure.split_whitespace().map(without_bold_marks);
                figures.push(words.filter(|word| !word.is_empty()).collect());
            }
        }
    }
    figures
}

fn without_bold_marks(word: &str) -> String {
    let (Some(first), Some(last)) = (word.find(char::is_numeric), word.rfind(char::is_numeric)) else {
        return word.replace("**", "");
    };
    [&word[..first].replace("**", ""), &word[first..last], &word[last..].replace("**", "")].concat()
}

#[track_caller]
fn assert_same_figures(written: &str, shown: &str) {
    assert_eq!(figures_in(shown), figures_in(written), "written:\n{written}\nshown:\n{shown}");
    let letters = |text: &str| text.chars().filter(|character| character.is_alphanumeric()).collect::<String>();
    assert_eq!(letters(shown), letters(written));
}

#[track_caller]
fn assert_shows_its_notations(answer: &GeneratedAnswer, shown: &str) {
    assert_same_figures(&answer.text, shown);
    let mut rest = shown;
    for notation in &answer.notations {
        let found = rest.split_once(notation);
        (_, rest) = found.unwrap_or_else(|| panic!("no `{notation}`; written:\n{}\nshown:\n{shown}", answer.text));
    }
}

/// Gives what a browser puts at the edge of an element. Any other element might draw numbers or hide text.
fn gap_at(tag: &str) -> &'static str {
    match tag {
        "b" | "span" => "",
        "td" | "th" => "\t",
        "p" | "h6" | "pre" | "hr" | "ul" | "li" | "table" | "tr" => "\n",
        _ => panic!("the check does not know <{tag}>"),
    }
}

fn text_of_html(html: &str) -> String {
    let text = TAG.replace_all(html, |tag: &regex::Captures| gap_at(&tag[2]));
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}

fn text_of_tree(node: &Value, source: &[u16]) -> String {
    let Some(parts) = node.as_array() else { return text(node).to_owned() };
    if let Some(tag) = parts[0].as_str() {
        let inner: String = parts[1..].iter().map(|child| text_of_tree(child, source)).collect();
        return [gap_at(tag), &inner, gap_at(tag)].concat();
    }
    let end = |position: usize| parts[position].as_u64().unwrap() as usize;
    String::from_utf16(&source[end(0)..end(1)]).unwrap()
}

/// A run whose answers are given texts, with a rater who is to rate them all.
struct Pages {
    project: Project,
    service: Service,
    link: String,
    count: usize,
}

struct RatingPage {
    /// This is the answer's position among the texts.
    number: usize,
    formatted: String,
    as_written: String,
}

impl Pages {
    fn new(texts: &[&str]) -> Self {
        let project = Project::empty();
        let count = texts.len();
        let case = |number| json!({"id": number, "question": format!("〔{number}〕"), "answer": "参考"});
        project.write_lines("cases.jsonl", (0..count).map(case));
        let answer = |(number, text)| json!({"id": number, "model": "candidate-x", "answer": text});
        project.write_lines("answers.jsonl", texts.iter().enumerate().map(answer));
        project.json("grade cmb-clin --data cases.jsonl --answers answers.jsonl --judge lexical --out runs/r --json");
        let study = project.json(&format!("study new runs/r --rater x --size {count} --overlap 0 --json"));
        let link = text(&study["raters"][0]["link"]).to_owned();
        Self { service: Service::start(&project, ""), project, link, count }
    }

    /// The texts come in the order in which they were given.
    fn shown_in_the_report(&self) -> Vec<String> {
        let data = explorer_data(&self.project.read("runs/r/report.html"));
        let mut shown = vec![String::new(); self.count];
        for card in list(&data["cases"]) {
            let answer = &card["turns"][0]["answers"][0];
            let source = text(&data["texts"][answer["text"].as_u64().unwrap() as usize]);
            let source: Vec<u16> = source.encode_utf16().collect();
            let number: usize = text(&card["id"]).parse().unwrap();
            shown[number] = list(&answer["tree"]).iter().map(|node| text_of_tree(node, &source)).collect();
        }
        shown
    }

    fn rating_pages(&self) -> Vec<RatingPage> {
        let mut pages = Vec::new();
        for place in 1..=self.count {
            let page = self.service.send(&format!("GET {}/{place}", self.link), &[], "").is(200).text();
            let (_, answer) = page.split_once("<div class=\"said markdown\">").unwrap();
            pages.push(RatingPage {
                number: between(&page, "〔", "〕").parse().unwrap(),
                formatted: text_of_html(between(answer, "", "</div>")),
                as_written: text_of_html(between(answer, "</summary><pre>", "</pre>")),
            });
        }
        assert_eq!(pages.iter().map(|page| page.number).collect::<BTreeSet<_>>().len(), self.count);
        pages
    }
}

fn generated(count: usize) -> Vec<GeneratedAnswer> {
    (0..count).map(GeneratedAnswer::new).collect()
}

fn texts_of(answers: &[GeneratedAnswer]) -> Vec<&str> {
    answers.iter().map(|answer| answer.text.as_str()).collect()
}

fn real_texts() -> BTreeSet<String> {
    let mut values =
        vec![shared_json("data/cmb-clin/cases.json"), shared_json("data/ratings/llmeval2-medicine/cases.json")];
    values.extend(json_lines(&shared("data/ratings/llmeval2-medicine/answers.jsonl")));
    values.extend(json_lines(&shared("data/judge-replies/disc-medllm.jsonl")));
    let mut texts = BTreeSet::new();
    while let Some(value) = values.pop() {
        match value {
            Value::String(text) if !text.trim().is_empty() => _ = texts.insert(text),
            Value::Array(inner) => values.extend(inner),
            Value::Object(fields) => values.extend(fields.into_values()),
            _ => {}
        }
    }
    assert!(texts.len() > 3000);
    texts
}

/// A rater's page hides the names of models, and some of those have a number.
#[track_caller]
fn assert_same_for_a_rater(written: &str, page: &RatingPage) {
    if !page.as_written.contains("■■■") {
        assert_eq!(page.as_written.replace('\r', "").trim(), written.replace('\r', "").trim());
    }
    assert_same_figures(&page.as_written, &page.formatted);
}

#[test]
fn the_check_notices_what_commonmark_does_to_numbers() {
    for (written, shown) in [
        ("2*500mg，每日3*2片", "2500mg，每日32片"),
        ("10**9 与 10**3", "109 与 103"),
        ("~~5~~", "5"),
        (">38℃", "38℃"),
        ("- 2.5 SD", "2.5 SD"),
        ("# 3", "3"),
        ("1. a\n1. b", "1. a\n2. b"),
        ("1) a", "1. a"),
        ("5\\.0", "5.0"),
        ("|1|2|3|", "1\t2"),
    ] {
        assert_ne!(figures_in(written), figures_in(shown), "{written}");
    }
    assert_eq!(figures_in("## 1. **剂量-5**\n| 2 | 3 |"), figures_in("1. 剂量-5\n2\t3"));
}

#[test]
fn generated_clinical_notation_is_shown_as_it_was_written() {
    let answers = generated(500);
    let pages = Pages::new(&texts_of(&answers));
    for (answer, shown) in answers.iter().zip(pages.shown_in_the_report()) {
        assert_shows_its_notations(answer, &shown);
    }
    for page in pages.rating_pages() {
        assert_same_for_a_rater(&answers[page.number].text, &page);
        assert_shows_its_notations(&answers[page.number], &page.formatted);
    }

    // Showing every answer unformatted would pass all of the above.
    let report = pages.project.read("runs/r/report.html");
    for tag in ["b", "h6", "table", "li", "pre"] {
        assert!(report.matches(&format!("[\"{tag}\",[")).count() > 30, "{tag}");
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_text_of_three_public_data_sets_keeps_its_numbers() {
    let texts = real_texts();
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    // A rater's page costs more the larger the study is.
    for texts in texts.chunks(400) {
        let pages = Pages::new(texts);
        for (written, shown) in texts.iter().zip(pages.shown_in_the_report()) {
            assert_same_figures(written, &shown);
        }
        for page in pages.rating_pages() {
            assert_same_for_a_rater(texts[page.number], &page);
        }
    }
}

#[test]
#[ignore = "needs Chromium and ../shared/data"]
fn a_browser_shows_the_same_numbers_and_signs() {
    let answers = generated(100);
    let real = real_texts();
    let mut texts = texts_of(&answers);
    let is_marked_up = |text: &&String| has_a_digit(text) && text.contains(['*', '~', '<', '>', '`', '|', '[', '#']);
    texts.extend(real.iter().filter(is_marked_up).map(String::as_str));

    let pages = Pages::new(&texts);
    let arguments = format!("{}{} {}", pages.service.address, pages.link, pages.count);
    let seen: Value = serde_json::from_str(&pages.project.python("tests/browser/as_written.py", &arguments)).unwrap();
    for (number, written) in texts.iter().enumerate() {
        for page in ["report", "rating"] {
            let shown = &seen[page][number.to_string()];
            let formatted = text(&shown["formatted"]).to_owned();
            if let Some(answer) = answers.get(number) {
                assert_shows_its_notations(answer, &formatted);
            }
            let as_written = text(&shown["as_written"]).to_owned();
            assert_same_for_a_rater(written, &RatingPage { number, formatted, as_written });
        }
    }
}
