//! What `agree` says to do next, its table of disagreements, several runs, and its route.

use std::collections::BTreeMap;

use super::*;
use crate::serving::send_with;
use crate::support::json::{list, text};
use crate::support::service::Service;

fn agree(project: &Project, flags: &str) -> Value {
    project.json(&format!("agree --resamples 200 --json {flags}"))
}

fn findings(agreement: &Value) -> Vec<&str> {
    list(&agreement["next_steps"]).iter().map(|step| text(&step["finding"])).collect()
}

fn rows_of(table: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(table.as_bytes()).deserialize().map(Result::unwrap).collect()
}

/// The first rater gives a case 1 + its number modulo 4, and its answer has 1 + its number modulo 5 words.
fn findings_on(cases: usize, second_rater: fn(usize) -> usize, judge: fn(usize) -> usize) -> Vec<String> {
    let project = Project::empty();
    let mut humans = "case,rater,accuracy\n".to_owned();
    let mut judged = "case,accuracy,answer\n".to_owned();
    for case in 0..cases {
        humans += &format!("{case},甲医生,{}\n{case},乙医生,{}\n", 1 + case % 4, second_rater(case));
        judged += &format!("{case},{},{}\n", judge(case), "话".repeat(1 + case % 5));
    }
    project.write("human.csv", humans);
    project.write("judge.csv", judged);
    let agreement = agree(&project, "--human human.csv --judged judge.csv --scale 1-5");
    findings(&agreement).into_iter().map(str::to_owned).collect()
}

#[test]
fn each_next_step_follows_from_its_own_finding() {
    let like_the_first = |case| 1 + case % 4;
    assert_eq!(findings_on(60, like_the_first, like_the_first), ["good_enough"]);
    assert_eq!(findings_on(60, like_the_first, |case| 2 + case % 4), ["offset"]);
    assert_eq!(findings_on(60, like_the_first, |case| (1 + case % 5).min(4)), ["likes_length", "weak_agreement"]);
    assert_eq!(findings_on(60, |case| 1 + case % 3, like_the_first)[0], "raters_disagree");
    assert_eq!(findings_on(8, like_the_first, like_the_first), ["too_few_ratings"]);
}

#[test]
fn the_largest_disagreements_are_exported_with_both_sides_reasons() {
    let server = Server::start(|request| {
        let is_overrated = request.tagged("answer").contains("第4例回答1，之0");
        request.say(&verdict([if is_overrated { 5 } else { quality_in(request) + 1 }; 4]))
    });
    let project = rated_run(&server, 1);
    let output = project.run("agree --run run --human human.csv --resamples 100 --lang zh").exits(0);
    assert!(output.stdout.rsplit_once("下一步").unwrap().1.contains("整体偏离人工评分"), "{}", output.stdout);

    let rows = rows_of(&project.read("run/disagreements.csv"));
    assert_eq!(rows.len(), 50);
    let cells = ["case", "model", "difference", "judge_reason", "human_reason", "question"].map(|name| &rows[0][name]);
    assert_eq!(cells, ["4", "x", "4.0", "judge: 理由", "王医生: 意见4x", "第4例问题1？"]);
}

#[test]
fn several_runs_are_checked_on_the_same_ratings_and_only_on_the_same_answers() {
    let server = Server::start(one_good_judge);
    let project = rated_run(&server, 1);
    project.edit("clinjudge.toml", "model = 'judge'", "model = 'judge-2'");
    project.edit("answers.jsonl", "之2。", "之2，新版。");
    project.json(&format!("{GRADE} --judge judge --out july"));

    let agreement = agree(&project, "--run run --run july --human human.csv");
    let overall = list(&agreement["results"]).iter().filter(|result| result["dimension"] == "overall");
    let matched: Vec<Value> = overall.map(|result| json!([result["judge"], result["n"]])).collect();
    assert_eq!(matched, [json!(["judge@july", 40]), json!(["judge@run", 60])]);
    assert!(agreement["warnings"].to_string().contains("they go by z@july"));
    assert!(agreement["next_steps"].to_string().contains("judge@july agrees with the raters better than judge@run"));
    assert!(project.path("runs/agreement/agreement.json").exists() && !project.path("run/agreement.json").exists());
}

#[test]
fn the_service_checks_a_judge_against_uploaded_ratings() {
    let server = Server::start(one_good_judge);
    let project = rated_run(&server, 1);
    project.json(&format!("{GRADE} --judge judge2 --out runs/r"));
    let service = Service::start(&project, "");
    let upload = |field: &str, content: &str| {
        let part = format!("Content-Disposition: form-data; name=\"{field}\"; filename=\"h.csv\"\r\n\r\n{content}");
        let form = [("content-type", "multipart/form-data; boundary=cut")];
        send_with(&service, "POST /v1/runs/r/agreement?lang=zh", &form, format!("--cut\r\n{part}\r\n--cut--\r\n"))
    };
    service.get("/v1/runs/r/disagreements").is(409);
    assert_eq!(upload("human", "case,fluency\n1,很好\n").is(400).json()["error"]["field"], "human");
    assert_eq!(upload("ratings", "x").is(400).json()["error"]["field"], "ratings");

    let agreement = upload("human", &project.read("human.csv")).is(200).json();
    assert_eq!(agreement["results"][0]["item"]["mean_error"]["value"], 1.0);
    // The models have one mean, so the ratings cannot show that the judge ranks them.
    assert_eq!(findings(&agreement), ["too_few_ratings", "nothing_rated_twice", "offset"]);
    assert!(text(&agreement["next_steps"][2]["text"]).contains("总分 +1.00"));
    assert_eq!(rows_of(&service.get("/v1/runs/r/disagreements").is(200).text()).len(), 50);
    let conclusions = service.get("/v1/runs/r/conclusions").is(200).text();
    assert!(conclusions.contains("\"is_offset\":true"), "{conclusions}");
}
