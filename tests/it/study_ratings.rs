//! A rating belongs to an answer: it counts in any run that has that answer, and a validation can be cited.

use serde_json::{Value, json};

use crate::serving::assert_shows;
use crate::study_design::cases_by_model;
use crate::study_support::{DIMENSIONS, answer, cells_of_sheet, grade, rate_all, usual_answers, write_cases};
use crate::support::json::{list, text, whole_number};
use crate::support::project::Project;
use crate::support::server::{Request, Server};
use crate::support::service::Service;

const CASES: u32 = 30;

/// The run `june` has the models a and b, with 12 rated answers each.
fn rated_in_june() -> Project {
    let project = Project::empty();
    write_cases(&project, "cases.json", CASES);
    grade(&project, "june", usual_answers(&["a", "b"], CASES), "");
    project.json("study new runs/june --rater 王医生 --rater 李医生 --size 24 --overlap 25% --json");
    rate_all(&project, "runs/june/studies/1");
    project
}

fn agree(project: &Project, flags: &str) -> Value {
    project.json(&format!("agree --resamples 100 --json {flags}"))
}

/// For each model, the number of its rated answers, and whether it has a corrected score.
fn corrections(agreement: &Value) -> Vec<(&str, usize, bool)> {
    let overall = list(&agreement["corrected"]).iter().filter(|corrected| corrected["dimension"] == "overall");
    overall.map(|own| (text(&own["model"]), whole_number(&own["labelled"]), own["value"].is_number())).collect()
}

#[track_caller]
fn assert_warns(agreement: &Value, words: &str) {
    assert!(
        list(&agreement["warnings"]).iter().any(|warning| text(warning).contains(words)),
        "{}",
        agreement["warnings"]
    );
}

#[test]
fn a_study_takes_a_new_model_from_a_new_run() {
    let project = rated_in_june();
    grade(&project, "july", usual_answers(&["a", "b", "c"], CASES), "");
    project.run("agree --run runs/july").exits(2).says("--human RUN_FOLDER");
    project.run("study add runs/july").exits(2).says("study add OTHER --run runs/july");
    let links = |study: Value| -> Vec<Value> { list(&study["raters"]).iter().map(|own| own["link"].clone()).collect() };
    let links_before = links(project.json("study show runs/june --json"));

    let added = project.run("study add runs/june --run runs/july --json").exits(0);
    assert_eq!(
        links(added.says("Added 12 answers (c × 12)").says("24 answers are rated already").json()),
        links_before
    );
    let cases = cases_by_model(&project, "june");
    assert_eq!(cases["c"], cases["a"]);
    rate_all(&project, "runs/june/studies/1");

    // Neighbours can be moved together.
    std::fs::rename(project.path("runs"), project.path("moved")).unwrap();
    let july = agree(&project, "--run moved/july");
    assert_eq!(corrections(&july), [("a", 12, true), ("b", 12, true), ("c", 12, true)]);
    assert_warns(&july, "36 answers were rated in a study of the run june");
    let june = agree(&project, "--run moved/june");
    assert_eq!(june["results"][0]["n"], 24);
    assert_warns(&june, "june also have ratings of other models (c; answers: 12). Those are not lost");
    std::fs::rename(project.path("moved/june"), project.path("gone")).unwrap();
    project.run("agree --run moved/july").exits(2).says("The studies of the run june were not found");
}

#[test]
fn the_study_page_pools_a_run_of_the_new_model_alone_with_the_old() {
    let project = rated_in_june();
    grade(&project, "july", usual_answers(&["c"], CASES), "");
    let service = Service::start(&project, "");
    assert_shows(&service.get("/runs/july"), "to-continue");
    assert_eq!(service.post("/v1/runs/june/studies/1/add", &json!({"run": "july"})).is(200).json()["answers"], 36);
    assert_eq!(
        service.post("/v1/runs/june/studies/1/add", &json!({"run": "may"})).is(400).json()["error"]["field"],
        "run"
    );
    rate_all(&project, "runs/june/studies/1");
    assert_shows(&service.get("/runs/june/studies/1"), "n = 36");
    let conclusions = service.get("/v1/runs/july/conclusions").is(200).json();
    assert_eq!(conclusions["conclusions"][1]["agreements"][0]["dimensions"][0]["answers"], 12);
    assert_eq!(corrections(&agree(&project, "--run runs/july")), [("c", 12, true)]);
}

#[test]
fn ratings_count_only_for_the_same_answers_and_correct_only_a_random_sample() {
    let project = rated_in_june();
    let rated: Vec<u32> = cases_by_model(&project, "june")["b"].iter().map(|case| case.parse().unwrap()).collect();
    // Model a is renamed, and b answers five of its rated cases anew.
    let mut answers = usual_answers(&["a"], CASES);
    answers.iter_mut().for_each(|own| own["model"] = json!("renamed"));
    let share_of = |case: u32| (case as usize + usize::from(rated[..5].contains(&case))) % 5;
    answers.extend((0..CASES).map(|case| answer("b", case, share_of(case))));
    grade(&project, "july", answers, "");
    let july = agree(&project, "--run runs/july --human runs/june");
    assert_eq!(corrections(&july), [("b", 7, false), ("renamed", 12, true)]);
    assert_warns(&july, "5 answers in the studies of june are not among");
    assert_warns(&july, "The rated answers of b are no random sample");

    // A sample of the first 30 cases says nothing of 30 more, even for a new model that is rated on its questions.
    write_cases(&project, "cases.json", 2 * CASES);
    grade(&project, "more", usual_answers(&["a", "c"], 2 * CASES), "");
    project.json("study add runs/june --run runs/more --json");
    rate_all(&project, "runs/june/studies/1");
    assert_eq!(corrections(&agree(&project, "--run runs/more")), [("a", 12, false), ("c", 12, false)]);

    project.write("own.toml", "name = 'own'\n[[dimensions]]\nname = 'fluency'\nmin = 1\nmax = 5\n");
    grade(&project, "other", usual_answers(&["a"], 2 * CASES), "--rubric own.toml");
    project.run("agree --run runs/other --human runs/june").exits(2).says("were rated by another rubric");
    project.run("study add runs/june --run runs/other").exits(2).says("has another rubric");
    project.run("agree --run runs/other --human runs/more/studies").exits(2).says("without a rating study");
}

#[test]
fn exported_ratings_give_the_same_agreement_in_every_format() {
    let project = rated_in_june();
    grade(&project, "july", usual_answers(&["a", "b"], CASES), "");
    let june = agree(&project, "--run runs/june");
    // Six answers have two raters.
    assert_eq!(june["ratings"]["matched"], 4 * 30);
    project.run("report runs/june --out report.xlsx").exits(0);
    for name in ["r.csv", "r.xlsx", "r.jsonl"] {
        assert_eq!(project.json(&format!("study ratings runs/june --out {name} --json"))["rows"], 4 * 30);
    }
    project.write("served.csv", Service::start(&project, "").get("/v1/runs/june/ratings").is(200).bytes);
    for name in ["r.csv", "r.xlsx", "r.jsonl", "report.xlsx", "served.csv", "r.csv runs/june"] {
        let july = agree(&project, &format!("--run runs/july --human {name}"));
        for part in ["results", "humans", "corrected", "ratings"] {
            assert_eq!(july[part], june[part], "{part} from {name}");
        }
        assert_eq!(list(&project.read_json("runs/july/agreement.json")["remarks"]).len(), 2);
    }
    // As `--judged`, the same workbook gives its judge, and none of its doctors.
    let by_files = agree(&project, "--human r.csv --judged report.xlsx --rubric cmb-clin");
    assert!(list(&by_files["results"]).iter().all(|result| result["judge"] == "report" && result["n"] == 24));

    project.run("report runs/june --no-transcripts --out shared.xlsx").exits(0);
    let last_sheet = |name: &str| cells_of_sheet(&project, name, 3).concat().concat();
    assert!(last_sheet("report.xlsx").contains("王医生"));
    assert!(last_sheet("shared.xlsx").contains("rater 2") && !last_sheet("shared.xlsx").contains("医生"));
    project.write("mine.csv", "case,score\n1,2\n");
    project.run("study ratings runs/june --out mine.csv").exits(2).says("no earlier export");

    let mut rows = project.lines("r.jsonl");
    rows.iter_mut().filter(|row| row["model"] == "b").for_each(|row| row["selection"] = json!("flagged"));
    project.write_lines("chosen.jsonl", rows.clone());
    let of_chosen = agree(&project, "--run runs/july --human chosen.jsonl");
    assert_eq!(corrections(&of_chosen), [("a", 12, true), ("b", 0, false)]);
    assert_warns(&of_chosen, "12 answers in the studies of june were not drawn at random");
    rows[1]["score"] = json!("好");
    project.write_lines("chosen.jsonl", rows);
    project.run("agree --run runs/july --human chosen.jsonl").exits(2).says("line 2: `score` is `好`");
}

#[test]
fn a_report_cites_another_runs_validation_and_names_its_data() {
    let project = rated_in_june();
    write_cases(&project, "cases.json", 8);
    grade(&project, "july", usual_answers(&["c"], 8), "");
    let report = project.json("report runs/july --validation runs/june --lang en --out r.md --json");
    let judge = &report["conclusions"][1];
    assert_eq!([&judge["answer"], &judge["cited"][0]["agreement"]["answer"]], ["unchecked", "too_few"]);
    let page = project.read("r.md");
    assert!(page.contains("Unchecked here. On other data: Too few ratings"), "{page}");
    assert!(page.contains("checked in the run june, on answers of a, b to 12 cases from cases.json"), "{page}");

    grade(&project, "other", usual_answers(&["c"], 8), "--history reference");
    project.run("report runs/other --validation runs/june").exits(2).says("has another protocol (history)");
    project.run("report runs/june --validation runs/july").exits(2).says("never checked against people");
    let service = Service::start(&project, "");
    assert_shows(&service.get("/v1/runs/july/report?validation=june&lang=zh").is(200), "已在评测 june 中核对过");
    assert_eq!(
        service.get("/v1/runs/other/conclusions?validation=june").is(400).json()["error"]["field"],
        "validation"
    );
}

#[test]
fn a_study_keeps_apart_the_tasks_of_a_suite_that_share_case_ids() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 3, 1);
    for task in ["one", "two"] {
        let kind = "reader = 'clinical'\nprompt = 'candidate/clinical.txt'\nrubric = 'cmb-clin'";
        let definition = format!("name = 'ward/{task}'\nabout = 'x'\n{kind}\nfiles = {{ dev = ['{task}_dev'] }}\n");
        project.write(&format!("rubrics/tasks/ward/{task}.toml"), definition);
        project.write(&format!("data/{task}_dev.json"), project.read("cases.json").replace("病情", task));
    }
    project.json("run ward --data data --model a --judge judge --out runs/r --json");
    project.json("study new runs/r --rater x --size 6 --json");
    rate_all(&project, "runs/r/studies/1");
    let rated_cases = || -> Vec<String> {
        assert_eq!(agree(&project, "--run runs/r")["ratings"]["matched"], 4 * 6);
        list(&project.read_json("runs/r/agreement.json")["rated"]).iter().map(|own| text(&own["case"]).into()).collect()
    };
    let expected = ["ward/one/0", "ward/one/1", "ward/one/2", "ward/two/0", "ward/two/1", "ward/two/2"];
    assert_eq!(rated_cases(), expected);

    // The first release stored the bare ids, and nothing else of an answer.
    let mut study = project.read_json("runs/r/studies/1/study.json");
    let bare = |own: &Value| json!({"case": text(&own["case"]).rsplit('/').next(), "turn": 1, "model": "a"});
    study["answers"] = list(&study["answers"]).iter().map(bare).collect();
    study["format"] = json!(1);
    project.write("runs/r/studies/1/study.json", study.to_string());
    assert_eq!(rated_cases(), expected);
}

#[test]
fn a_consensus_in_a_file_of_its_own_is_no_rater() {
    let project = Project::empty();
    write_cases(&project, "cases.json", 10);
    grade(&project, "r", usual_answers(&["a"], 10), "");
    let write = |name: &str, score_of: &dyn Fn(u32) -> f64| {
        let row = |case: u32| format!("{case},{}\n", vec![score_of(case).to_string(); 4].join(","));
        project.write(name, format!("case,{}\n{}", DIMENSIONS.join(","), (0..10).map(row).collect::<String>()));
    };
    let (first, second) = (|case: u32| f64::from(1 + case % 5), |case: u32| f64::from(1 + (case + 1) % 4));
    write("王医生.csv", &first);
    write("李医生.csv", &second);
    write("赵医生.csv", &|case| f64::from(1 + case % 3));
    write("专家共识.csv", &|case| f64::from(1 + case % 3));
    write("merged.csv", &|case| f64::midpoint(first(case), second(case)));
    let with = |files: &str| agree(&project, &format!("--run runs/r --human {files}"));

    let of_two = with("王医生.csv 李医生.csv");
    for (file, words) in [("专家共识.csv", "is the raters' consensus"), ("merged.csv", "is always the mean")] {
        let agreement = with(&format!("{file} 王医生.csv 李医生.csv"));
        assert_eq!([&agreement["humans"], &agreement["results"]], [&of_two["humans"], &of_two["results"]]);
        assert_warns(&agreement, words);
    }
    assert_eq!(with("王医生.csv 李医生.csv 赵医生.csv")["humans"][0]["raters"], 3);
    assert_eq!(with("专家共识.csv")["humans"][0]["raters"], 1);
}
