//! Without transcripts, a warning is still given, but names no case, file, column or rater.

use calamine::Reader;
use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::server::Server;
use crate::support::service::Service;

const GRADE: &str = "grade cmb-clin --data c.csv --answers a.jsonl --judge lexical --slice 科室 --max-unscored 1 \
                     --out runs/r";

/// Two cases have no answer, one has no department, and one answer is to no case.
fn ward(server: &Server) -> Project {
    let project = Project::new(server, 1, 1);
    let mut cases = "id,question,answer,科室\n".to_owned();
    for (number, department) in (910..).zip(["内科", "", "内科", "外科", "外科", "内科"]) {
        cases += &format!("住院号{number},问{number},低盐饮食,{department}\n");
    }
    project.write("c.csv", cases);
    let answer = |number| json!({"id": format!("住院号{number}"), "model": "m", "answer": "低盐"});
    project.write_lines("a.jsonl", [912, 913, 914, 915, 999].map(answer));
    project.run(GRADE).exits(0).says("住院号910").says("住院号999");
    project
}

/// Gives the text of every form that promises to name no case.
fn shared_forms(project: &Project, language: &str) -> Vec<String> {
    let report = |out: &str| {
        project.run(&format!("report runs/r --no-transcripts --lang {language} --out {out}")).exits(0).stderr
    };
    let [_, _, _, beside_the_csv] = ["s.html", "s.md", "s.xlsx", "s.csv"].map(report);
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(project.path("s.xlsx")).unwrap();
    let sheet = workbook.worksheet_range("conclusions").unwrap();
    let cells = sheet.used_cells().map(|(_, _, cell)| cell.to_string()).collect();
    let route = format!("/v1/runs/r/report?no_transcripts=true&lang={language}");
    let served = Service::start(project, "").get(&route).is(200).text();
    vec![project.read("s.html"), project.read("s.md"), cells, beside_the_csv, served]
}

#[test]
fn every_form_keeps_the_warnings_and_leaves_out_what_they_name() {
    let server = Server::start(|request| request.usual());
    let project = ward(&server);
    let rating = |number| json!({"case": format!("住院号{number}"), "rater": "王医生", "scores": {"fluency": 3}});
    project.write_lines("李医生.jsonl", [912, 913, 914, 777].map(rating));
    project.run("agree --human 李医生.jsonl --run runs/r --resamples 100").exits(0);

    let expectations = [
        ("en", ["m has answers missing in 2 cases: …", "understands no medicine"]),
        ("zh", ["m 在 2 个病例中缺少回答：…", "不懂医学"]),
    ];
    for (language, warnings) in expectations {
        for text in shared_forms(&project, language) {
            for warning in warnings {
                assert!(text.contains(warning), "no `{warning}` in {text}");
            }
            for private in ["住院号", "王医生", "李医生"] {
                assert!(!text.contains(private), "`{private}` in {text}");
            }
        }
    }
    project.run("report runs/r --out whole.md").exits(0);
    assert!(project.read("whole.md").contains("住院号910, 住院号911"));
}

#[test]
fn a_warning_that_was_stored_as_a_bare_sentence_is_left_out_with_a_remark() {
    let server = Server::start(|request| request.usual());
    let project = ward(&server);
    let bare =
        |id: &str| -> Value { json!([{"kind": "Gone", "en": format!("case {id}"), "zh": format!("病例 {id}")}]) };
    let notices =
        json!({"format": 1, "warnings": bare("住院号1"), "earlier_warnings": bare("住院号2"), "ending": null});
    project.write("runs/r/run-notices.json", notices.to_string());
    for text in shared_forms(&project, "en") {
        assert!(text.contains("may name cases is left out") && text.contains("at an earlier start"), "{text}");
        assert!(!text.contains("住院号"), "{text}");
    }
}
