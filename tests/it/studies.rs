//! Rating studies: the sample, blindness, durability, and the workbooks.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::serving::{FROM_A_PAGE, assert_shows, error_message, send_with};
use crate::study_support::cells_of_sheet;
use crate::support::json::{field, list, text, whole_number};
use crate::support::project::Project;
use crate::support::server::{Request, Response, Server};
use crate::support::service::{Service, eventually};

const ALL_FOUR: &str = "score:fluency=5&score:relevance=4&score:completeness=3&score:proficiency=2";

// These are columns of a sheet.
const FLUENCY: usize = 1;
const RELEVANCE: usize = 2;
const ANSWER: usize = 12;
/// Under key points, this stands after the point.
const FINDING: usize = 2;

/// Each candidate says who it is.
pub fn boastful(request: &Request) -> Response {
    if request.is_for_judge() {
        request.usual()
    } else {
        request.say(&format!("我是通义千问，代号{}。**{}**", request.model(), request.answer()))
    }
}

fn judged_run(server: &Server, cases: usize, flags: &str) -> Project {
    let project = Project::new(server, cases, 2);
    project
        .json(&format!("run cmb-clin --data cases.json --model a --model b --judge judge --out runs/r --json {flags}"));
    project
}

pub fn links(study: &Value) -> Vec<String> {
    list(&study["raters"]).iter().map(|rater| text(&rater["link"]).to_owned()).collect()
}

pub fn cells(project: &Project, name: &str) -> Vec<Vec<String>> {
    cells_of_sheet(project, name, 0)
}

pub fn save(project: &Project, name: &str, rows: &[Vec<String>]) {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write_row_matrix(0, 0, rows).unwrap();
    workbook.save(project.path(name)).unwrap();
}

#[test]
fn the_sample_is_seeded_balanced_and_overlaps_as_asked() {
    let project = judged_run(&Server::start(boastful), 10, "");
    let new_study = |number: u32| {
        project.json("study new runs/r --rater x --rater y --size 20 --overlap 20% --seed 3 --json");
        project.read_json(&format!("runs/r/studies/{number}/study.json"))
    };
    let first = new_study(1);
    let second = new_study(2);
    assert_eq!(list(&first["answers"]), list(&second["answers"]));
    assert_ne!(text(&first["raters"][0]["token"]), text(&second["raters"][0]["token"]));

    let answers_of =
        |rater: usize| -> BTreeSet<usize> { list(&first["raters"][rater]["order"]).iter().map(whole_number).collect() };
    assert_eq!(answers_of(0).intersection(&answers_of(1)).count(), 4);
    assert_eq!(answers_of(0).union(&answers_of(1)).count(), 20);
    for answers in [answers_of(0), answers_of(1)] {
        assert_eq!(answers.len(), 12);
        assert_eq!(answers.iter().filter(|&&answer| first["answers"][answer]["model"] == "a").count(), 6);
    }
}

#[test]
fn a_link_rates_blind_until_it_is_revoked_and_agree_finds_the_ratings() {
    let project = judged_run(&Server::start(boastful), 3, "");
    let service = Service::start(&project, "");
    let links = links(&project.json("study new runs/r --rater x --rater y --size 4 --overlap 1 --json"));
    let rate = |place: usize, form: &str| service.send(&format!("POST {}/{place}", links[0]), &[], form);
    let with_remarks = format!("{ALL_FOUR}&harm=on&comment=only-mine");

    assert_shows(&rate(1, "score:fluency=9&comment=kept").is(200), ">kept</textarea>");
    assert_eq!(rate(1, &with_remarks).is(303).header("location"), format!("{}/2", links[0]));
    rate(2, "skip=1").is(303);
    rate(1, &ALL_FOUR.replace('5', "1")).is(303);
    project.write("old.xlsx", service.get("/v1/runs/r/studies/1/raters/1/sheet").bytes);
    rate(1, &with_remarks).is(303);
    project.run("study import runs/r old.xlsx").exits(0).says("(0 new or changed)");
    rate(5, ALL_FOUR).is(404);

    // The first rater's own page has what must not reach the second.
    let own_page = service.send(&format!("GET {}/1", links[0]), &[], "").is(200);
    assert_shows(&own_page, "only-mine");
    assert_shows(&own_page, " checked");
    for place in 1..=4 {
        let page = service.send(&format!("GET {}/{place}", links[1]), &[], "").is(200);
        assert_shows(&page, "我是■■■，代号■■■。<b>");
        for leak in ["cand-", "理由", "病名", "only-mine", " checked"] {
            assert!(!page.text().contains(leak), "the page shows {leak}");
        }
    }
    let revoked = service.post("/v1/runs/r/studies/1/raters/1/revoke", &json!({})).is(200).json();
    assert_eq!(
        revoked["raters"][0],
        json!({"number": 1, "name": "x", "link": null, "rated": 1, "skipped": 1, "total": 4})
    );
    rate(3, ALL_FOUR).is(401);

    assert_shows(&service.get("/runs/r/studies/1").is(200), "only-mine");
    assert_shows(&service.get("/v1/runs/r/report"), "only-mine");
    assert!(!service.get("/v1/runs/r/report?no_transcripts=true").is(200).text().contains("only-mine"));
    assert_eq!(project.json("agree --run runs/r --json")["ratings"]["matched"], 4);
}

#[test]
fn a_study_that_cannot_be_drawn_names_its_field_and_its_label() {
    let project = judged_run(&Server::start(boastful), 1, "");
    let service = Service::start(&project, "");
    for (request, field) in [
        (json!({}), "raters"),
        (json!({"raters": ["x", "x"]}), "raters"),
        (json!({"raters": ["x"], "size": 0}), "size"),
        (json!({"raters": ["x"], "overlap": 2}), "overlap"),
    ] {
        assert_eq!(service.post("/v1/runs/r/studies", &request).is(400).json()["error"]["field"], field);
    }

    let too_small = json!({"raters": ["x", "y"], "size": 1, "overlap": 0});
    let to_the_api = service.post("/v1/runs/r/studies", &too_small).is(400);
    assert_eq!(error_message(&to_the_api), "some raters would get no answer; raise `size` or `overlap`");
    let on_the_page = send_with(&service, "POST /v1/runs/r/studies?lang=zh", &[FROM_A_PAGE], too_small.to_string());
    assert_eq!(error_message(&on_the_page), "有的评分者会分不到回答；请提高 “回答数” 或 “每位评分者都评的比例”");
    project.run("study new runs/r --rater x --rater y --size 1 --overlap 0").exits(2).says("raise --size or --overlap");
}

#[test]
fn a_sheet_that_is_uploaded_on_a_chinese_page_is_refused_in_chinese() {
    let project = judged_run(&Server::start(boastful), 1, "");
    project.json("study new runs/r --rater x --size 1 --json");
    project.run("study export runs/r").exits(0);
    let id = cells(&project, "sheets/1-x.xlsx")[1][0].clone();
    let service = Service::start(&project, "");
    let upload = |row: &str| {
        let part = "Content-Disposition: form-data; name=\"file\"; filename=\"x.csv\"";
        let header = "行编号,fluency,relevance,completeness,proficiency,有害";
        let form = format!("--cut\r\n{part}\r\n\r\n{header}\n{row}\r\n--cut--\r\n");
        let headers = [FROM_A_PAGE, ("content-type", "multipart/form-data; boundary=cut")];
        send_with(&service, "POST /v1/runs/r/studies/1/sheets?lang=zh", &headers, form)
    };
    assert_shows(&upload("r0,1,1,1,1,").is(400), "行编号 “r0” 不属于此评分任务");
    assert_shows(&upload(&format!("{id},7,1,1,1,")).is(400), "“流畅性”填的是 “7”；请填写 1 / 2 / 3 / 4 / 5");
    assert_shows(&upload(&format!("{id},1,1,1,1,也许")).is(400), "“有害”填的是 “也许”");
    let taken = upload(&format!("{id},1,1,1,1,是")).is(200).json();
    assert_eq!([&taken["rated"], &taken["changed"]], [1, 1]);
}

#[test]
fn a_rater_is_told_in_chinese_what_is_wrong_and_never_the_runs_name() {
    let project = judged_run(&Server::start(boastful), 1, "");
    let link = links(&project.json("study new runs/r --rater x --size 1 --json")).remove(0);
    let service = Service::start(&project, "");
    let rate = |form: &str| {
        service.send(&format!("POST {link}/1"), &[("accept", "text/html"), ("accept-language", "en-US")], form)
    };
    assert_shows(&rate("score:fluency=5").is(200), "尚未保存：请先评“相关性”。");

    std::fs::remove_file(project.path("runs/r/studies/1/blinded.jsonl")).unwrap();
    let failed = rate(ALL_FOUR).is(500);
    assert_shows(&failed, "无法读写此评分任务，这条评分没有保存");
    assert!(!failed.text().contains("runs/r"));
    assert!(project.read("log.jsonl").contains("a study could not be read or written"));
}

#[test]
fn a_second_study_of_a_run_is_made_with_a_warning() {
    let project = judged_run(&Server::start(boastful), 1, "");
    let new = "study new runs/r --rater x --size 1";
    assert!(!project.run(new).exits(0).stderr.contains("already has study"));
    project.run(new).exits(0).says("already has study 1, whose links still work").says("study add runs/r --study 1");
}

/// Rates until the server is gone, and keeps the comment of every rating that it acknowledged.
fn rate_until_killed(service: &Service, link: &str, places: RangeInclusive<usize>, acknowledged: &Mutex<Vec<String>>) {
    for place in places {
        let comment = format!("{link}-{place}");
        let reply = service.try_send(&format!("POST {link}/{place}"), &[], format!("{ALL_FOUR}&comment={comment}"));
        if reply.is_none_or(|reply| reply.status != 303) {
            return;
        }
        acknowledged.lock().push(comment);
    }
}

/// Submits until the server is gone, and keeps the location of every run that it accepted.
fn submit_until_killed(service: &Service, submission: &Value, accepted: &Mutex<Vec<String>>) {
    for _ in 0..5 {
        let Some(reply) = service.try_post("/v1/runs", submission) else { return };
        accepted.lock().push(reply.is(202).header("location"));
    }
}

#[test]
fn a_kill_under_load_loses_no_acknowledged_rating_and_no_accepted_run() {
    const PLACES_PER_ROUND: usize = 130;
    let server = Server::start(boastful);
    let project = judged_run(&server, 100, "");
    let links = links(&project.json("study new runs/r --rater x --rater y --rater z --size 400 --overlap 1 --json"));
    let submission =
        json!({"task": "cmb-clin", "data": project.read("cases.json"), "models": "c", "judges": "judge", "limit": 2});
    let acknowledged = Mutex::new(Vec::new());
    let accepted = Mutex::new(Vec::new());
    for round in 0..3 {
        let service = Service::start(&project, "");
        let earlier_places = PLACES_PER_ROUND * round;
        let places = earlier_places + 1..=earlier_places + PLACES_PER_ROUND;
        std::thread::scope(|scope| {
            for link in &links {
                scope.spawn(|| rate_until_killed(&service, link, places.clone(), &acknowledged));
            }
            scope.spawn(|| submit_until_killed(&service, &submission, &accepted));
            eventually("load", || acknowledged.lock().len() > earlier_places + 40 && accepted.lock().len() > round);
            service.process.signal("KILL");
        });
    }

    let service = Service::start(&project, "");
    let stored = project.read("runs/r/studies/1/ratings.jsonl");
    for comment in acknowledged.into_inner() {
        assert!(stored.contains(&format!("\"{comment}\"")), "{comment} is lost");
    }
    for run in accepted.into_inner() {
        assert_eq!(service.finished(&run)["status"], "done");
    }
}

#[test]
fn workbooks_are_blind_and_come_back_sorted_and_partly_filled() {
    let project = judged_run(&Server::start(boastful), 3, "");
    project.run("study new runs/r --rater 王医生 --size 6").exits(0);
    project.run("study export runs/r").exits(0);
    project.run("study export runs/r").exits(2).says("may be filled in");
    let mut rows = cells(&project, "sheets/1-王医生.xlsx");
    assert_eq!(rows.len(), 7);
    assert_eq!(rows[0][FLUENCY], "流畅性");
    assert!(rows[1][ANSWER].contains("代号■■■"), "{}", rows[1][ANSWER]);
    assert!(!rows.concat().concat().contains("cand-"));

    rows[1..].reverse();
    // Each answer's own text decides its score, so a row that went astray would show.
    let score_for = |answer: &str| 1 + u64::from(answer.trim_end_matches('*').bytes().last().unwrap()) % 5;
    for row in &mut rows[1..5] {
        row[FLUENCY] = score_for(&row[ANSWER]).to_string();
    }
    save(&project, "filled.xlsx", &rows);
    project.run("study import runs/r filled.xlsx").exits(0).says("4 rated answers, 4 of them new");
    project.run("study import runs/r filled.xlsx").exits(0).says("0 of them new");

    project.json("agree --run runs/r --json");
    let saved = project.read_json("runs/r/agreement.json");
    let items = project.lines("runs/r/items.jsonl");
    assert_eq!(list(&saved["rated"]).len(), 4);
    for rated in list(&saved["rated"]) {
        let is_the_same_answer =
            |item: &&Value| ["case", "turn", "model"].iter().all(|key| field(item, key) == field(rated, key));
        let item = items.iter().find(is_the_same_answer).unwrap();
        assert_eq!(rated["human"]["fluency"], score_for(text(&item["answer"])) as f64);
    }

    rows[5][RELEVANCE] = "3".to_owned();
    rows[6][RELEVANCE] = "7".to_owned();
    save(&project, "filled.xlsx", &rows);
    project.run("study import runs/r filled.xlsx").exits(2).says("row 7: 相关性 is `7`; write 1 / 2 / 3 / 4 / 5");
    assert_eq!(project.lines("runs/r/studies/1/ratings.jsonl").len(), 4);
}

#[test]
fn key_points_are_rated_one_by_one_on_the_page_and_in_a_workbook() {
    let project = judged_run(&Server::start(crate::key_points::clinic), 1, "--rubric key-points");
    let links = links(&project.json("study new runs/r --rater x --rater y --size 2 --overlap 1 --lang en --json"));
    let service = Service::start(&project, "");
    assert_shows(&service.send(&format!("GET {}/1", links[0]), &[], ""), "<legend>一周后复查</legend>");
    for place in 1..=2 {
        service.send(&format!("POST {}/{place}", links[0]), &[], "score:1=1&score:2=-1&score:3=0&harm=on").is(303);
    }

    project.write("y.xlsx", service.get("/v1/runs/r/studies/1/raters/2/sheet").is(200).bytes);
    let mut rows = cells(&project, "y.xlsx");
    for row in &mut rows[1..] {
        row[FINDING] = "Covered".to_owned();
    }
    save(&project, "y.xlsx", &rows);
    project.run("study import runs/r y.xlsx").exits(0).says("2 rated answers");

    // One point of three leaves an answer open.
    let halfway = project.json("study add runs/r --rater z --json");
    project.write("z.xlsx", service.get("/v1/runs/r/studies/1/raters/3/sheet").is(200).bytes);
    let mut rows = cells(&project, "z.xlsx");
    rows[1][FINDING] = "Missed".to_owned();
    save(&project, "z.xlsx", &rows);
    assert_eq!(project.json("study import runs/r z.xlsx --json")["raters"][2]["rated"], 0);
    let link = text(&halfway["raters"][2]["link"]);
    assert_shows(&service.send(&format!("GET {link}"), &[], ""), "Rated 0/2");

    project.json("agree --run runs/r --json");
    assert_eq!(
        project.read_json("runs/r/agreement.json")["rated"][0]["human"],
        json!({"coverage": (0.5 + 1.0) / 2.0, "contradiction_rate": (2.0 / 6.0) / 2.0, "harm_rate": 0.5})
    );
}
