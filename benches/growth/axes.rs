//! The ways in which a job can grow, each with the commands that it bears on.

use serde_json::json;

use super::inputs::{self, Size};
use super::measuring::Bench;
use super::models::{ECHO_END, ECHO_START, candidates};

pub struct Axis {
    pub name: &'static str,
    pub usual: usize,
    pub commands: fn(&mut Bench, usize),
}

const USUAL: Size = Size { cases: 70, turns: 3, models: 3, raters: 3 };
const FEW_CASES: Size = Size { cases: 20, ..USUAL };
const FORMATS: [&str; 4] = ["html", "csv", "xlsx", "md"];

pub const AXES: [Axis; 14] = [
    Axis { name: "cases", usual: USUAL.cases, commands: |bench, cases| all_on_cases(bench, Size { cases, ..USUAL }) },
    Axis { name: "turns", usual: 3, commands: |bench, turns| on_a_run(bench, Size { turns, ..FEW_CASES }) },
    Axis { name: "turns of one case", usual: 50, commands: one_long_case },
    Axis { name: "models", usual: 3, commands: |bench, models| on_a_run(bench, Size { models, ..FEW_CASES }) },
    Axis { name: "raters", usual: 3, commands: raters },
    Axis { name: "runs", usual: 3, commands: runs },
    Axis { name: "identifiers", usual: 10_000, commands: identifiers },
    Axis { name: "exam questions", usual: 2000, commands: exam },
    Axis { name: "logged dialogues", usual: 300, commands: |bench, dialogues| logs(bench, dialogues, 3) },
    Axis { name: "turns of a logged dialogue", usual: 50, commands: |bench, turns| logs(bench, 1, turns) },
    Axis { name: "consultations", usual: 15, commands: |bench, cases| consultations(bench, cases, 10) },
    Axis { name: "turns of a consultation", usual: 10, commands: |bench, turns| consultations(bench, 5, turns) },
    Axis { name: "bytes of a reply", usual: 100_000, commands: floods },
    Axis { name: "rows of a file", usual: 20_000, commands: files },
];

fn flags(flag: &str, values: &[String]) -> String {
    values.iter().map(|value| format!("--{flag} {value} ")).collect()
}

fn raters_flags(count: usize) -> String {
    flags("rater", &(1..=count).map(|number| format!("doctor{number}")).collect::<Vec<_>>())
}

fn reports(bench: &mut Bench, folders: &str) {
    for format in FORMATS {
        bench.measure(&format!("report, {format}"), &format!("report {folders} --out report.{format}"));
    }
}

/// Leaves a judged run in `run`, and one of supplied answers in `graded`.
fn run_and_grade(bench: &mut Bench, size: Size) {
    inputs::write_cases_with_ratings(&bench.project, size);
    let run = format!("run cmb-clin --data cases.json {} --judge judge", flags("model", &candidates(size.models)));
    bench.measure("run", &format!("{run} --out run"));
    bench.measure("run, resumed", &format!("{run} --out run"));
    bench.measure_like("run", "run, from the cache", &format!("{run} --out again"));
    bench.measure_like("run", "run --dry-run", &format!("{run} --dry-run --no-cache"));
    bench.measure(
        "grade, lexical",
        "grade cmb-clin --data cases.json --answers answers.jsonl --judge lexical --out graded",
    );
    reports(bench, "run");
}

fn one_long_case(bench: &mut Bench, turns: usize) {
    let size = Size { cases: 1, turns, models: 1, raters: 2 };
    run_and_grade(bench, size);
    study(bench, size);
}

fn on_a_run(bench: &mut Bench, size: Size) {
    run_and_grade(bench, size);
    bench.measure("report, pairs", "report run --format pairs --out pairs.jsonl");
    bench.measure_pairs(size.models, "compare", "compare run");
    bench.measure("agree --run", "agree --run run --human human.csv");
    bench.measure("report with agreement", "report run --out agreed.html");
    study(bench, size);
}

fn study(bench: &mut Bench, size: Size) {
    let sample = size.cases.clamp(10, 300);
    let raters = raters_flags(size.raters);
    bench.measure("study plan", &format!("study plan run --raters {} --minutes 480", size.raters));
    bench.measure("study new", &format!("study new run {raters} --size {}", sample.max(2 * size.raters)));
    bench.measure("study add", &format!("study add run --size {}", sample / 2));
    inputs::rate_the_study(&bench.project, "run/studies/1");
    bench.measure("study show", "study show run");
    bench.measure("study export", "study export run --out sheets");
    bench.measure("study import", "study import run sheets/*.xlsx");
    bench.measure("study ratings", "study ratings run --out ratings.xlsx");
    bench.measure("agree on a study", "agree --run run");
}

fn all_on_cases(bench: &mut Bench, size: Size) {
    on_a_run(bench, size);
    let grade = "grade cmb-clin --data cases.json --answers answers.jsonl --judge judge";
    bench.measure("grade, key points", &format!("{grade} --rubric key-points --out points"));
    bench.measure("key-points", "key-points points --out points.xlsx");
    bench.measure("audit", "audit --data cases.json --judge judge --limit 1000000 --out audited");
    bench.measure("agree --judged", "agree --human human.csv --judged judged.csv --scale 1-5");
    bench.measure("tune", "tune --run run --human human.csv --judge judge-2 --out tuned");
    bench.measure("scan", "scan --data cases.json --answers answers.jsonl --out found.xlsx");
    bench.measure("inspect, cases", "inspect cases.json --as cases");
    bench.measure("inspect, answers", "inspect answers.jsonl --as answers --task cmb-clin --data cases.json");
    bench.measure("inspect, ratings", "inspect human.csv --as ratings");
    bench.measure("cache show", "cache show");
    bench.measure("cache prune", "cache prune --all");
    bench.measure("cache refill", "cache refill run");
}

fn raters(bench: &mut Bench, raters: usize) {
    let size = Size { raters, ..USUAL };
    inputs::write_cases_with_ratings(&bench.project, size);
    bench.prepare("grade cmb-clin --data cases.json --answers answers.jsonl --judge judge --out run");
    bench.measure("agree --judged", "agree --human human.csv --judged judged.csv --scale 1-5");
    bench.measure("agree --run", "agree --run run --human human.csv");
    bench.measure("report with agreement", "report run --out agreed.html");
    bench.measure("tune", "tune --run run --human human.csv --judge judge-2 --out tuned");
    study(bench, size);
}

fn runs(bench: &mut Bench, runs: usize) {
    inputs::write_cases_with_ratings(&bench.project, USUAL);
    for model in candidates(runs) {
        bench.prepare(&format!("run cmb-clin --data cases.json --model {model} --judge judge --out runs/{model}"));
    }
    bench.measure_pairs(runs, "compare", "compare runs/*");
    bench.measure("compare --baseline", "compare runs/* --baseline m0");
    reports(bench, "runs/*");
    bench.measure("cache refill", "cache refill runs/* --cache refilled");
}

fn identifiers(bench: &mut Bench, names: usize) {
    inputs::write_cases_with_ratings(&bench.project, USUAL);
    let line = |number: usize| format!("{},Z{number:08}\n", inputs::name(number));
    bench.project.write("patients.csv", (0..names).map(line).collect::<String>());
    let files = "--data cases.json --answers answers.jsonl --identifiers patients.csv";
    bench.measure("scan", &format!("scan {files} --out found.xlsx"));
    bench.measure("grade, masked", &format!("grade cmb-clin {files} --mask-identifiers --judge judge --out run"));
}

fn exam(bench: &mut Bench, questions: usize) {
    inputs::write_exam(&bench.project, questions);
    bench.measure("run", "run exam --data exam.jsonl --model examinee --slice ward --out run");
    bench.measure("grade, joined by prompts", "grade exam --data exam.jsonl --answers letters.jsonl --out graded");
    bench.measure("compare", "compare run graded --mix-protocols");
    reports(bench, "run");
}

fn logs(bench: &mut Bench, dialogues: usize, turns: usize) {
    inputs::write_logs(&bench.project, dialogues, turns);
    let grade = "grade dialogue --data logs.jsonl --judge judge --safety --mask-identifiers --out run";
    bench.measure("grade, masked, with --safety", grade);
    bench.measure("grade, resumed", grade);
    reports(bench, "run");
    bench.measure("scan", "scan --data logs.jsonl --out found.xlsx");
    bench.measure("inspect", "inspect logs.jsonl --as dialogues");
}

fn consultations(bench: &mut Bench, cases: usize, turns: usize) {
    inputs::write_consultations(&bench.project, cases);
    let roles = "--model doctor --patient patient --judge judge";
    let run = format!("run consultation --data consultations.jsonl {roles} --max-turns {turns} --out run");
    bench.measure("run", &run);
    bench.measure("run, resumed", &run);
    reports(bench, "run");
    bench.measure("inspect", "inspect consultations.jsonl --as consultation --out split.xlsx");
}

/// The candidate and the judge both reply with one sign or phrase, over and over.
fn floods(bench: &mut Bench, bytes: usize) {
    let floods = ["{", "[", "\"", "<think>", "*", "```\n", "| a |\n", "fluency: 5\n", "答案：A\n", "患者张三，"];
    for (number, unit) in floods.into_iter().enumerate() {
        let text = format!("{ECHO_START}{}。{ECHO_END}", unit.repeat(bytes / unit.len()));
        let case = json!({"id": 1, "description": text, "question": "怎么办？", "answer": "休息。"});
        bench.project.write_lines("cases.jsonl", [case]);
        let run = "run cmb-clin --data cases.jsonl --model echo --judge judge-echo --safety --mask-identifiers";
        bench.measure_unscored(&format!("{unit:?}, judged"), &format!("{run} --no-cache --out judged{number}"));

        let question = json!({"id": 1, "question": text, "A": "休息", "B": "手术", "answer": "A"});
        bench.project.write_lines("exam.jsonl", [question]);
        let run = format!("run exam --data exam.jsonl --model echo --no-cache --out exam{number}");
        bench.measure_unscored(&format!("{unit:?}, in an exam"), &run);
    }
}

fn files(bench: &mut Bench, rows: usize) {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["id", "question"]).unwrap();
    let mut table = "id,question\n".to_owned();
    for id in 1..=rows {
        sheet.write_row(id as u32, 0, [id.to_string(), inputs::prose(id, 1)]).unwrap();
        table += &format!("{id},{}\n", inputs::prose(id, 1));
    }
    workbook.save(bench.project.path("rows.xlsx")).unwrap();
    bench.project.write("rows.csv", table);
    bench.project.write_lines("rows.jsonl", (1..=rows).map(|id| json!({"id": id, "question": inputs::prose(id, 1)})));
    for format in ["csv", "jsonl", "xlsx"] {
        bench.measure(&format!("inspect, {format}"), &format!("inspect rows.{format} --as cases"));
    }
}
