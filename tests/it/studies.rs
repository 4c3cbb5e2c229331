//! Rating studies: the sample, blindness, durability, and the workbooks.

use std::collections::BTreeSet;
use std::sync::Mutex;

use calamine::Reader;
use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::server::{Request, Response, Server};
use crate::support::service::{Service, eventually};

const ALL_FOUR: &str = "score:fluency=5&score:relevance=4&score:completeness=3&score:proficiency=2";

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

fn links(study: &Value) -> Vec<String> {
    study["raters"].as_array().unwrap().iter().map(|rater| rater["link"].as_str().unwrap().to_owned()).collect()
}

fn cells(project: &Project, name: &str) -> Vec<Vec<String>> {
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(project.path(name)).unwrap();
    workbook
        .worksheet_range_at(0)
        .unwrap()
        .unwrap()
        .rows()
        .map(|row| row.iter().map(ToString::to_string).collect())
        .collect()
}

fn save(project: &Project, name: &str, rows: &[Vec<String>]) {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write_row_matrix(0, 0, rows).unwrap();
    workbook.save(project.path(name)).unwrap();
}

#[test]
fn the_sample_is_seeded_balanced_and_overlaps_as_asked() {
    let project = judged_run(&Server::start(boastful), 10, "");
    let stored = |number: u32| {
        project.json("study new runs/r --rater x --rater y --size 20 --overlap 20% --seed 3 --json");
        serde_json::from_str::<Value>(&project.read(&format!("runs/r/studies/{number}/study.json"))).unwrap()
    };
    let (first, second) = (stored(1), stored(2));
    assert!(first["answers"] == second["answers"] && first["raters"][0]["token"] != second["raters"][0]["token"]);
    let orders = [0, 1].map(|at| {
        first["raters"][at]["order"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it.as_u64().unwrap() as usize)
            .collect::<BTreeSet<_>>()
    });
    assert_eq!((orders[0].intersection(&orders[1]).count(), orders[0].union(&orders[1]).count()), (4, 20));
    assert!(orders.iter().all(
        |order| order.len() == 12 && order.iter().filter(|&&at| first["answers"][at]["model"] == "a").count() == 6
    ));
}

#[test]
fn a_link_rates_blind_until_it_is_revoked_and_agree_finds_the_ratings() {
    let project = judged_run(&Server::start(boastful), 3, "");
    let service = Service::start(&project, "");
    let links = links(&project.json("study new runs/r --rater x --rater y --size 4 --overlap 1 --json"));
    let rate = |link: &str, place: usize, form: &str| service.send(&format!("POST {link}/{place}"), &[], form);
    assert!(rate(&links[0], 1, "score:fluency=9&comment=kept").is(200).text().contains(">kept</textarea>"));
    assert_eq!(
        rate(&links[0], 1, &format!("{ALL_FOUR}&harm=on&comment=only-mine")).is(303).header("location"),
        format!("{}/2", links[0])
    );
    rate(&links[0], 2, "skip=1").is(303);
    rate(&links[0], 1, &ALL_FOUR.replace('5', "1")).is(303);
    project.write("old.xlsx", service.get("/v1/runs/r/studies/1/raters/1/sheet").bytes);
    rate(&links[0], 1, &format!("{ALL_FOUR}&harm=on&comment=only-mine")).is(303);
    project.run("study import runs/r old.xlsx").exits(0).says("0 of them new");
    rate(&links[0], 5, ALL_FOUR).is(404);
    for place in 1..=4 {
        let page = service.send(&format!("GET {}/{place}", links[1]), &[], "").is(200).text();
        assert!(
            page.contains("我是■■■，代号■■■。<b>")
                && !["cand-", "理由", "病名", "only-mine", " checked"].iter().any(|leak| page.contains(leak))
        );
    }
    let revoked = service.post("/v1/runs/r/studies/1/raters/1/revoke", &json!({})).is(200).json();
    assert_eq!(
        revoked["raters"][0],
        json!({"number": 1, "name": "x", "link": null, "rated": 1, "skipped": 1, "total": 4})
    );
    rate(&links[0], 3, ALL_FOUR).is(401);

    assert!(service.get("/v1/runs/r/report").text().contains("only-mine"));
    assert!(!service.get("/v1/runs/r/report?no_transcripts=true").text().contains("only-mine"));
    assert_eq!(project.json("agree --run runs/r --json")["ratings"]["matched"], 4);
}

#[test]
fn a_kill_under_load_loses_no_acknowledged_rating_and_no_accepted_run() {
    let server = Server::start(boastful);
    let project = judged_run(&server, 100, "");
    let links = links(&project.json("study new runs/r --rater x --rater y --rater z --size 400 --overlap 1 --json"));
    let (acknowledged, accepted) = (Mutex::new(BTreeSet::new()), Mutex::new(Vec::new()));
    for round in 0..3 {
        let service = Service::start(&project, "");
        std::thread::scope(|scope| {
            for (rater, link) in links.iter().enumerate() {
                let (service, acknowledged) = (&service, &acknowledged);
                let rate = move |place: &usize| {
                    service
                        .try_send(&format!("POST {link}/{place}"), &[], format!("{ALL_FOUR}&comment={rater}-{place}-"))
                        .is_some_and(|it| it.status == 303)
                };
                scope.spawn(move || {
                    (130 * round + 1..=130 * round + 130)
                        .take_while(rate)
                        .for_each(|place| _ = acknowledged.lock().unwrap().insert(format!("\"{rater}-{place}-\"")))
                });
            }
            let submit = |_| {
                service.try_post("/v1/runs", &json!({"task": "cmb-clin", "data": project.read("cases.json"), "models": "c", "judges": "judge", "limit": 2}))
            };
            let accepted = &accepted;
            scope.spawn(move || {
                (0..5)
                    .map_while(submit)
                    .for_each(|reply| accepted.lock().unwrap().push(reply.is(202).header("location")))
            });
            eventually("load", || {
                acknowledged.lock().unwrap().len() > 130 * round + 40 && accepted.lock().unwrap().len() > round
            });
            service.process.signal("KILL");
        });
    }
    let (service, stored) = (Service::start(&project, ""), project.read("runs/r/studies/1/ratings.jsonl"));
    assert!(acknowledged.lock().unwrap().iter().all(|comment| stored.contains(comment)));
    assert!(accepted.lock().unwrap().iter().all(|run| service.finished(run)["status"] == "done"));
}

#[test]
fn workbooks_are_blind_and_come_back_sorted_and_partly_filled() {
    let project = judged_run(&Server::start(boastful), 3, "");
    project.run("study new runs/r --rater 王医生 --size 6").exits(0);
    project.run("study export runs/r").exits(0);
    project.run("study export runs/r").exits(2).says("may be filled in");
    let mut rows = cells(&project, "sheets/1-王医生.xlsx");
    assert!(rows.len() == 7 && rows[0][6] == "流畅性" && !rows.concat().concat().contains("cand-"));
    rows[1..].reverse();
    // Each answer's own text decides its score, so a row that went astray would show.
    let score_for = |answer: &str| 1 + u64::from(answer.trim_end_matches('*').bytes().last().unwrap()) % 5;
    rows[1..5].iter_mut().for_each(|row| row[6] = score_for(&row[5]).to_string());
    save(&project, "filled.xlsx", &rows);
    project.run("study import runs/r filled.xlsx").exits(0).says("4 rated answers, 4 of them new");
    project.run("study import runs/r filled.xlsx").exits(0).says("0 of them new");
    project.json("agree --run runs/r --json");
    let (saved, items): (Value, _) =
        (serde_json::from_str(&project.read("runs/r/agreement.json")).unwrap(), project.lines("runs/r/items.jsonl"));
    assert_eq!(saved["rated"].as_array().unwrap().len(), 4);
    for rated in saved["rated"].as_array().unwrap() {
        let item =
            items.iter().find(|item| ["case", "turn", "model"].iter().all(|key| item[key] == rated[key])).unwrap();
        assert_eq!(rated["human"]["fluency"], score_for(item["answer"].as_str().unwrap()) as f64);
    }
    (rows[5][7], rows[6][7]) = ("3".to_owned(), "7".to_owned());
    save(&project, "filled.xlsx", &rows);
    project.run("study import runs/r filled.xlsx").exits(2).says("row 7: 相关性 is `7`; write 1 / 2 / 3 / 4 / 5");
    assert_eq!(project.json("study show runs/r --json")["raters"][0]["rated"], 4);
}

#[test]
fn key_points_are_rated_one_by_one_on_the_page_and_in_a_workbook() {
    let project = judged_run(&Server::start(crate::key_points::clinic), 1, "--rubric key-points");
    let links = links(&project.json("study new runs/r --rater x --rater y --size 2 --overlap 1 --lang en --json"));
    let service = Service::start(&project, "");
    assert!(service.send(&format!("GET {}/1", links[0]), &[], "").text().contains("<legend>一周后复查</legend>"));
    (1..=2).for_each(|place| {
        _ = service.send(&format!("POST {}/{place}", links[0]), &[], "score:1=1&score:2=-1&score:3=0&harm=on").is(303)
    });
    project.write("y.xlsx", service.get("/v1/runs/r/studies/1/raters/2/sheet").is(200).bytes);
    let mut rows = cells(&project, "y.xlsx");
    rows[1..].iter_mut().for_each(|row| row[7] = "Covered".to_owned());
    save(&project, "y.xlsx", &rows);
    project.run("study import runs/r y.xlsx").exits(0).says("2 rated answers");
    project.json("agree --run runs/r --json");
    let saved: Value = serde_json::from_str(&project.read("runs/r/agreement.json")).unwrap();
    assert_eq!(
        saved["rated"][0]["human"],
        json!({"coverage": (0.5 + 1.0) / 2.0, "contradiction_rate": (2.0 / 6.0) / 2.0, "harm_rate": 0.5})
    );
}
