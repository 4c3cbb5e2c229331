//! Recall and precision of `scan` on public data. The odd rows were held out while the rules were written.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Value, json};

use crate::support::json::{list, text, whole_number};
use crate::support::project::{Project, json_lines, shared, shared_json};

const HALVES: [&str; 2] = ["seen", "held out"];

#[derive(Debug, Clone, Copy, Default)]
struct Share {
    hits: usize,
    all: usize,
}

impl Share {
    fn count(&mut self, is_a_hit: bool) {
        self.hits += usize::from(is_a_hit);
        self.all += 1;
    }

    fn value(self) -> f64 {
        self.hits as f64 / self.all as f64
    }
}

#[derive(Default)]
struct Measured {
    /// By the data's type of span. A span counts if all its letters and digits are masked.
    recall: BTreeMap<String, Share>,
    /// A finding counts if it overlaps any span.
    precision: Share,
}

fn scan(rows: impl IntoIterator<Item = Value>, flags: &str) -> Vec<Value> {
    let project = Project::empty();
    project.write_lines("data.jsonl", rows);
    let scan = project.json(&format!("scan --data data.jsonl --json {flags}"));
    assert!(scan["task"].is_string(), "no task reads the rows");
    scan["found"].as_array().unwrap().clone()
}

fn of_case(found: &[Value], id: usize) -> impl Iterator<Item = &Value> {
    found.iter().filter(move |finding| text(&finding["case"]) == id.to_string())
}

/// The characters of each finding. Findings come in the order of the text, and their context tells equal ones apart.
fn places<'a>(whole: &str, findings: impl Iterator<Item = &'a Value>) -> Vec<Range<usize>> {
    let on_one_line = |text: &str| text.replace(char::is_control, " ");
    let whole = on_one_line(whole);
    let mut places = Vec::new();
    let mut from = 0;
    for finding in findings {
        let (before, found) = (text(&finding["before"]), on_one_line(text(&finding["text"])));
        let mut starts = whole[from..].match_indices(&found).map(|(offset, _)| from + offset);
        let start = starts.find(|&start| whole[..start].ends_with(before)).unwrap();
        from = start + found.len();
        places.push(whole[..start].chars().count()..whole[..from].chars().count());
    }
    places
}

fn measure(file: &str) -> [Measured; 2] {
    let rows = json_lines(&shared(file));
    let found = scan(rows.iter().enumerate().map(|(id, row)| json!({"id": id, "question": row["text"]})), "");
    let mut halves: [Measured; 2] = Default::default();
    for (id, row) in rows.iter().enumerate() {
        let half = &mut halves[id % 2];
        let characters: Vec<char> = text(&row["text"]).chars().collect();
        let masked = places(text(&row["text"]), of_case(&found, id));
        let spans = row["spans"].as_array().unwrap();
        let range_of = |span: &Value| whole_number(&span["start"])..whole_number(&span["end"]);
        for span in spans {
            let is_gone =
                |at: usize| !characters[at].is_alphanumeric() || masked.iter().any(|place| place.contains(&at));
            half.recall.entry(text(&span["type"]).to_owned()).or_default().count(range_of(span).all(is_gone));
        }
        for place in &masked {
            half.precision
                .count(spans.iter().map(range_of).any(|span| span.start < place.end && place.start < span.end));
        }
    }
    for (name, half) in HALVES.iter().zip(&halves) {
        println!("{file}, {name}: precision {:?}, recall {:?}", half.precision, half.recall);
    }
    halves
}

#[test]
#[ignore = "needs ../shared/data"]
fn chinese_paragraphs_lose_their_numbers_names_and_addresses() {
    for half in measure("data/pii-zh/multipriv.jsonl") {
        for (kind, least) in [("id", 0.99), ("phone", 0.99), ("email", 0.99), ("name", 0.9), ("address", 0.9)] {
            assert!(half.recall[kind].value() >= least, "{kind}: {:?}", half.recall[kind]);
        }
        assert!(half.precision.value() >= 0.95, "{:?}", half.precision);
    }
}

/// The set has no target. These floors lie under the measured figures, and catch a rule that stops working.
#[test]
#[ignore = "needs ../shared/data"]
fn english_sentences_lose_their_emails_and_most_phones_and_names() {
    for half in measure("data/pii-en/presidio-synth.jsonl") {
        for (kind, least) in
            [("EMAIL_ADDRESS", 0.99), ("US_SSN", 0.99), ("PHONE_NUMBER", 0.6), ("PERSON", 0.6), ("STREET_ADDRESS", 0.6)]
        {
            assert!(half.recall[kind].value() >= least, "{kind}: {:?}", half.recall[kind]);
        }
        assert!(half.precision.value() >= 0.95, "{:?}", half.precision);
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn most_patients_in_dialogues_are_found_untold_and_all_when_told() {
    let scripts = json_lines(&shared("data/spbench/cases.jsonl"));
    let name_of = |script: &Value| script["case"]["patientProfile"]["name"].as_str().unwrap_or_default().to_owned();
    let as_a_log = |(id, script): (usize, &Value)| {
        let exchange = |round: &Value| {
            [
                json!({"role": "user", "content": round["question"]}),
                json!({"role": "assistant", "content": round["answer"]}),
            ]
        };
        let messages: Value = list(&script["dialogue"]).iter().flat_map(exchange).collect();
        json!({"id": id, "姓名": name_of(script), "messages": messages})
    };
    for (flags, least) in [("", 0.8), ("--identifier-column 姓名", 1.0)] {
        let found = scan(scripts.iter().enumerate().map(as_a_log), flags);
        let mut halves = [Share::default(); 2];
        for (id, script) in scripts.iter().enumerate() {
            let name = name_of(script);
            // The other scripts have 王先生, ××× or 无.
            let is_a_full_name =
                name.chars().count() >= 2 && !["先生", "女士", "×"].iter().any(|part| name.contains(part));
            let mentions = script["dialogue"].to_string().matches(&name).count();
            if is_a_full_name && mentions > 0 {
                let masked = of_case(&found, id).filter(|finding| text(&finding["text"]).contains(&name)).count();
                halves[id % 2].count(masked == mentions);
            }
        }
        println!("SPBench {flags}: {HALVES:?} {halves:?}, {} masks", found.len());
        let both = Share { hits: halves[0].hits + halves[1].hits, all: halves[0].all + halves[1].all };
        assert!(both.all >= 10 && both.value() >= least, "{halves:?}");
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn cmb_clin_gets_few_masks() {
    let found = scan(list(&shared_json("data/cmb-clin/cases.json")).to_vec(), "");
    let masks: Vec<String> = found.iter().map(|finding| format!("{} {}", finding["case"], finding["text"])).collect();
    println!("CMB-Clin: {masks:?}");
    assert!((2..=10).contains(&masks.len()), "{masks:?}");
}
