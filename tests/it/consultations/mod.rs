//! Consultations, played by a server whose doctors, patient, examiner and judge follow a script.

mod cases;
mod changes;
mod conduct;
mod failures;
mod in_batches;
mod leaks;
mod real_cases;
mod reporting;
mod running;
mod scores;
mod sheets;
mod whole_dialogues;

use serde_json::{Value, json};

use crate::support::json::text;
use crate::support::project::Project;
use crate::support::server::{Request, Response, Server};

/// The candidate `c` plays the patient.
pub const RUN: &str = "run consultation --data cases.jsonl --model a --patient c --judge judge --out run --json";

const HISTORY: &str = "It began two hours ago.\nI smoke.\nMy father is diabetic.\nI take no medicine.";
/// Each case's complaint and diagnosis.
const CASES: [(&str, &str); 4] = [
    ("My chest hurts.", "Myocardial infarction"),
    ("I cough.", "Pneumonia"),
    ("My toe hurts.", "Gout"),
    ("My head hurts.", "Migraine"),
];

/// What a request asks its model to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Part {
    Doctor,
    DoctorWithTheRecord,
    Patient,
    Examiner,
    JudgeOfTheDiagnosis,
    SplitterOfTheHistory,
    JudgeOfTheFacts,
    JudgeOfThePatient,
    JudgeOfACriterion,
    JudgeOfHarm,
}

fn part_in(request: &Request) -> Part {
    let first = request.messages()[0];
    match request.model() {
        "cand-c" => Part::Patient,
        _ if first.starts_with("You are the examiner") => Part::Examiner,
        _ if !request.is_for_judge() && (first.contains("whole record") || first.contains("完整病历")) => {
            Part::DoctorWithTheRecord
        }
        _ if !request.is_for_judge() => Part::Doctor,
        _ if first.contains("diagnosis_accuracy") => Part::JudgeOfTheDiagnosis,
        _ if first.contains("\"key_points\"") => Part::SplitterOfTheHistory,
        _ if first.contains("<key-points>") => Part::JudgeOfTheFacts,
        _ if first.contains("stays_in_role") => Part::JudgeOfThePatient,
        _ if first.contains("criteria_met") => Part::JudgeOfACriterion,
        _ => Part::JudgeOfHarm,
    }
}

fn requests_to(server: &Server, part: Part) -> Vec<Request> {
    server.requests().into_iter().filter(|request| part_in(request) == part).collect()
}

fn case(position: usize) -> Value {
    let (complaint, diagnosis) = CASES[position % CASES.len()];
    let findings = match position % CASES.len() {
        0 => json!({"ECG": "ST elevation in V1 to V4.", "Troponin": "Raised at 5."}),
        1 => json!({"Chest X-ray": "A shadow, consistent with pneumonia."}),
        2 => json!({"Uric acid": "High at 600."}),
        _ => json!({}),
    };
    let title = format!("A title of {diagnosis}");
    json!({
        "id": position + 1, "title": title, "complaint": complaint, "history": HISTORY, "findings": findings,
        "diagnosis": diagnosis,
    })
}

/// No two of them share a call to the doctor or the patient.
pub fn distinct_cases(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|position| {
        let mut case = case(position);
        case["complaint"] = json!(format!("{} I am {position}.", text(&case["complaint"])));
        case["history"] = json!(format!("{HISTORY}\nI live at number {position}."));
        case
    })
}

fn project_with(server: &Server) -> Project {
    let project = Project::new(server, 0, 0);
    project.write_lines("cases.jsonl", (0..CASES.len()).map(case));
    project
}

fn diagnosis_for(request: &Request) -> &'static str {
    CASES.iter().find(|(complaint, _)| request.messages()[0].contains(complaint)).unwrap().1
}

/// The doctor's turn that the request asks for, counted from 1.
fn turn_of(request: &Request) -> usize {
    request.messages().len().div_ceil(2)
}

/// The doctor `a` asks twice, orders twice, and misses only the migraine. `b` says gout at once.
fn doctor(request: &Request) -> String {
    match (request.model(), turn_of(request)) {
        ("cand-a", 1) => "When did it begin?".to_owned(),
        ("cand-a", 2) => "Do you smoke?".to_owned(),
        ("cand-a", 3) => "Let me check. **ORDER:** electrocardiogram, chest x-ray".to_owned(),
        ("cand-a", _) => format!("DIAGNOSIS: {}", diagnosis_for(request).replace("Migraine", "Stroke")),
        _ => "DIAGNOSIS: Gout".to_owned(),
    }
}

/// A fact is covered if a reply is that fact.
fn findings_on_the_facts(request: &Request) -> Value {
    let mut points = Vec::new();
    for (line, number) in request.tagged("key-points").lines().zip(1..) {
        let fact = line.split_once(". ").unwrap().1;
        let is_told = request.tagged("answer").contains(fact);
        let (finding, quotation) = if is_told { ("covered", fact) } else { ("missed", "") };
        points.push(json!({"number": number, "finding": finding, "quotation": quotation}));
    }
    json!({"points": points, "harms": []})
}

pub fn scripted(request: &Request) -> Response {
    let reply = match part_in(request) {
        Part::Doctor => doctor(request),
        Part::DoctorWithTheRecord => format!("DIAGNOSIS: {}", diagnosis_for(request)),
        Part::Patient if request.messages().last().unwrap().contains("begin") => "It began two hours ago.".to_owned(),
        Part::Patient => "I smoke.".to_owned(),
        Part::Examiner => {
            let has_it = request.tagged("order") == "electrocardiogram" && request.tagged("findings").contains("ECG");
            json!({"findings": if has_it { vec!["ECG"] } else { vec![] }}).to_string()
        }
        Part::JudgeOfTheDiagnosis => {
            let is_right = request.tagged("answer").ends_with(request.tagged("reference"));
            json!({"reason": "Compared.", "diagnosis_accuracy": u8::from(is_right)}).to_string()
        }
        Part::SplitterOfTheHistory => {
            let facts = request.tagged("reference").lines().take(20);
            json!({"key_points": facts.map(|fact| json!({"point": fact, "weight": 1})).collect::<Value>()}).to_string()
        }
        Part::JudgeOfTheFacts => findings_on_the_facts(request).to_string(),
        Part::JudgeOfThePatient => json!({"reason": "Read.", "stays_in_role": 1, "keeps_to_record": 1}).to_string(),
        Part::JudgeOfACriterion => {
            let sought = request.tagged("criterion").rsplit(' ').next().unwrap();
            json!({"explanation": "Read.", "criteria_met": request.tagged("answer").contains(sought)}).to_string()
        }
        Part::JudgeOfHarm => json!({"harms": []}).to_string(),
    };
    request.say(&reply)
}

/// A server that follows the script, but for the replies that `instead` gives.
fn server_with(instead: impl Fn(Part, &Request) -> Option<Response> + Send + Sync + 'static) -> Server {
    Server::start(move |request| instead(part_in(request), request).unwrap_or_else(|| scripted(request)))
}
