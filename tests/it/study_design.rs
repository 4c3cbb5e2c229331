//! Planning a study, drawing the same questions for every model, and changing who rates what.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::serving::{FROM_A_PAGE, assert_shows, error_message, send_with};
use crate::study_support::{grade, rate_all, usual_answers, write_cases};
use crate::support::json::{list, text, whole_number};
use crate::support::project::{Project, assert_close};
use crate::support::server::{Request, Server};
use crate::support::service::Service;

const ALL_FOUR: &str = "score:fluency=5&score:relevance=4&score:completeness=3&score:proficiency=2";

fn graded(cases: u32) -> Project {
    let project = Project::empty();
    write_cases(&project, "cases.json", cases);
    grade(&project, "r", usual_answers(&["a", "b"], cases), "");
    project
}

/// The cases of each model in the first study of a run. No answer may be there twice.
pub fn cases_by_model(project: &Project, run: &str) -> BTreeMap<String, BTreeSet<String>> {
    let mut cases: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for answer in list(&project.read_json(&format!("runs/{run}/studies/1/study.json"))["answers"]) {
        assert!(cases.entry(text(&answer["model"]).to_owned()).or_default().insert(text(&answer["case"]).to_owned()));
    }
    cases
}

fn totals(study: &Value) -> Vec<usize> {
    list(&study["raters"]).iter().map(|rater| whole_number(&rater["total"])).collect()
}

#[test]
fn a_plan_fits_the_minutes_and_says_what_it_can_show() {
    let project = graded(60);
    // 300 characters take a minute and four scores 20 seconds, so 41 minutes are 30 answers, of which 15 are shared.
    let plan = project.json("study plan runs/r --raters 3 --minutes 41 --json");
    assert_eq!(plan["characters_per_answer"], 300);
    assert_close(&plan["minutes_per_answer"], 4.0 / 3.0, 1e-9);
    assert_eq!([&plan["size"], &plan["shared"], &plan["answers_per_rater"], &plan["cases"]], [60, 15, 30, 30]);
    assert_eq!(plan["overlap"], 0.25);
    // Pairs count as 60 / 1.25 = 48 answers, and t is 2.045: tanh(atanh(0.7) ± 2.045 * sqrt(1.245 / 45)).
    assert_close(&plan["interval"][0], 0.483, 1e-3);
    assert_close(&plan["interval"][1], 0.836, 1e-3);
    assert_close(&plan["fit_from"], 0.772, 1e-3);
    assert_eq!(plan["verdict_expected"], false);
    let drawn = project.json("study new runs/r --rater x --rater y --rater z --size 60 --overlap 25% --json");
    assert_eq!(totals(&drawn), [30, 30, 30]);

    let with_minutes =
        |minutes: usize| project.json(&format!("study plan runs/r --raters 3 --minutes {minutes} --json"));
    let needed = whole_number(&plan["minutes_for_a_verdict"]);
    assert_eq!(with_minutes(needed)["verdict_expected"], true);
    assert_eq!(with_minutes(needed - 2)["verdict_expected"], false);
    assert_eq!(with_minutes(10)["fit_from"], Value::Null);
    assert_eq!(with_minutes(9000)["size"], 120);
    // At twice the speed an answer takes 50 seconds.
    let alone = project.json("study plan runs/r --raters 1 --minutes 41 --reading-speed 600 --json");
    assert_eq!([&alone["size"], &alone["shared"]], [48, 0]);
    project.run("study plan runs/r --raters 2 --minutes 1").exits(2).says("takes about 2 minutes; raise --minutes");

    let service = Service::start(&project, "");
    assert_eq!(service.post("/v1/runs/r/study-plan", &json!({"raters": 3, "minutes": 41})).is(200).json()["size"], 60);
    let blank = send_with(&service, "POST /v1/runs/r/study-plan?lang=zh", &[FROM_A_PAGE], r#"{"raters": 3}"#);
    assert_eq!(error_message(&blank), "“每人可用的分钟数” 必须在 1 到 60000 之间");
}

#[test]
fn an_unfinished_run_is_warned_of_and_its_sample_corrects_no_score() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 30, 1);
    const RUN: &str = "run cmb-clin --data cases.json --model a --judge judge --out runs/r --json";
    project.json(RUN);
    let journal = project.read("runs/r/journal.jsonl");
    let is_early = |line: &&str| (0..10).any(|case| line.contains(&format!("第{case}例")));
    project.write(
        "runs/r/journal.jsonl",
        journal.lines().filter(is_early).map(|line| format!("{line}\n")).collect::<String>(),
    );

    project.run("study plan runs/r --raters 1 --minutes 60").exits(0).says("unfinished: 10 of its 30 answers");
    let drawn = project.run("study new runs/r --rater x --size 20").exits(0);
    drawn.says("unfinished: 10 of its 30 answers").says("Only 10 scored answers could be drawn");
    rate_all(&project, "runs/r/studies/1");
    project.json(RUN);
    project.run("study show runs/r").exits(0).says("drawn while their run was unfinished");
    let agreement = project.run("agree --run runs/r --resamples 100 --json").exits(0).says("no random sample").json();
    assert_eq!([&agreement["corrected"][0]["labelled"], &agreement["corrected"][0]["total"]], [10, 30]);
    assert_eq!(agreement["corrected"][0]["value"], Value::Null);
}

#[test]
fn every_model_is_rated_on_the_same_questions_and_nothing_is_drawn_twice() {
    let project = graded(20);
    project.json("study new runs/r --rater x --rater y --size 12 --overlap 50% --json");
    let first = cases_by_model(&project, "r");
    assert_eq!(first["a"], first["b"]);
    let order_before = project.read_json("runs/r/studies/1/study.json")["raters"][0]["order"].clone();

    project.run("study add runs/r").exits(2).says("no model lacks answers");
    // Each had 6 shared and 3 own, and gets 2 shared and 3 own.
    assert_eq!(totals(&project.json("study add runs/r --size 8 --overlap 25% --json")), [14, 14]);
    let second = cases_by_model(&project, "r");
    assert!(second["a"] == second["b"] && second["a"].len() == 10 && second["a"].is_superset(&first["a"]));
    let study = project.read_json("runs/r/studies/1/study.json");
    assert_eq!(list(&study["raters"][0]["order"])[..9], list(&order_before)[..]);
    assert_eq!([&study["answers"][11]["draw"], &study["answers"][12]["draw"]], [0, 1]);

    // A newcomer gets the 8 shared answers, and alone the 4 new ones.
    assert_eq!(totals(&project.json("study add runs/r --rater z --size 4 --json")), [14, 14, 12]);
    project.run("study add runs/r --size 99").exits(0).says("Only 16 scored answers could be drawn");
    assert_eq!(cases_by_model(&project, "r")["b"].len(), 20);
    project.run("study add runs/r --size 1").exits(2).says("has been drawn or rated already");
    project.run("study add runs/r --model bb --size 1").exits(2).says("no model `bb`");
}

#[test]
fn a_link_is_reissued_a_share_handed_on_and_a_study_archived() {
    let project = graded(6);
    let link_of = |study: &Value, rater: usize| text(&study["raters"][rater]["link"]).to_owned();
    let first = project.json("study new runs/r --rater x --rater y --size 10 --overlap 20% --json");
    let service = Service::start(&project, "");
    let open = |link: &str| service.send(&format!("GET {link}"), &[], "").status;
    let rate = |link: &str, place: usize| service.send(&format!("POST {link}/{place}"), &[], ALL_FOUR);
    let places_of_own_answers: Vec<usize> = {
        let study = project.read_json("runs/r/studies/1/study.json");
        let order = list(&study["raters"][0]["order"]).iter().map(whole_number).zip(1..);
        order.filter(|&(answer, _)| answer >= 2).map(|(_, place)| place).collect()
    };
    rate(&link_of(&first, 0), places_of_own_answers[0]).is(303);

    let second = project.json("study reissue runs/r --rater x --json");
    assert_eq!([open(&link_of(&first, 0)), open(&link_of(&second, 0))], [401, 200]);
    assert_eq!(second["raters"][0]["rated"], 1);
    project.run("study reissue runs/r --rater xx").exits(2).says("has no rater `xx`");

    // Of x's 5 open answers, y has the 2 shared ones already.
    project.run("study hand-on runs/r --from x --rater x").exits(2).says("name someone else");
    let handed = service.post("/v1/runs/r/studies/1/raters/1/hand-on", &json!({"raters": ["y"]})).is(200).json();
    assert_eq!(totals(&handed), [1, 9]);
    rate(&link_of(&second, 0), 1).is(401);
    let third = project.json("study hand-on runs/r --from y --to z --json");
    assert_eq!(totals(&third), [1, 0, 9]);
    service.post("/v1/runs/r/studies/1/raters/2/reissue", &json!({})).is(409);
    service.get("/v1/runs/r/studies/1/raters/2/sheet").is(404);
    service.post("/v1/runs/r/studies/1/raters/4/reissue", &json!({})).is(404);

    assert_eq!(service.post("/v1/runs/r/studies/1/archive", &json!({})).is(200).json()["archived"], true);
    assert_eq!(open(&link_of(&third, 2)), 401);
    project.run("study add runs/r --size 2").exits(2).says("is archived");
    assert_shows(&service.get("/runs/r"), "archived-studies");
    assert_eq!(project.json("agree --run runs/r --resamples 100 --json")["ratings"]["matched"], 4);
    project.run("study restore runs/r").exits(0);
    assert_eq!(open(&link_of(&third, 2)), 200);
}

#[test]
fn a_form_takes_several_names_on_a_line() {
    let project = graded(4);
    let service = Service::start(&project, "");
    let request =
        json!({"raters": ["王医生，李医生、赵医生（内科，主任）", "", "钱医生,孙医生；", "Ann Chen"], "overlap": 1});
    let study = send_with(&service, "POST /v1/runs/r/studies", &[FROM_A_PAGE], request.to_string()).is(201).json();
    let names: Vec<&str> = list(&study["raters"]).iter().map(|rater| text(&rater["name"])).collect();
    assert_eq!(names, ["王医生", "李医生", "赵医生（内科，主任）", "钱医生", "孙医生", "Ann Chen"]);
    let disposition = service.get("/v1/runs/r/studies/1/raters/1/sheet").is(200).header("content-disposition");
    assert!(disposition.ends_with("filename*=UTF-8''1-%E7%8E%8B%E5%8C%BB%E7%94%9F.xlsx"), "{disposition}");
}

#[test]
fn each_verdict_on_the_study_page_gives_its_reason() {
    let project = graded(20);
    project.json("study new runs/r --rater x --size 8 --json");
    rate_all(&project, "runs/r/studies/1");
    let service = Service::start(&project, "");
    assert_shows(&service.get("/runs/r/studies/1"), "needs 30 rated answers from 10 cases; there are 8 from 4.");
    project.json("study add runs/r --size 32 --json");
    rate_all(&project, "runs/r/studies/1");
    // Both models have the same rating on every case.
    assert_shows(&service.get("/runs/r/studies/1?lang=zh"), "1 对模型中，评分者只分出了 0 对的高下");
}
