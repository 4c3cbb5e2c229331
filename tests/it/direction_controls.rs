//! No invisible character can turn a dose round where people read it.

use calamine::Reader;
use serde_json::json;

use crate::support::json::text;
use crate::support::project::Project;
use crate::support::server::Server;
use crate::support::service::Service;

/// These have the property Bidi_Control in Unicode's PropList.txt.
const CONTROLS: &str =
    "\u{61c}\u{200e}\u{200f}\u{202a}\u{202b}\u{202c}\u{202d}\u{202e}\u{2066}\u{2067}\u{2068}\u{2069}";
const ANSWER: &str = "剂量\u{202e}01 mg";

#[track_caller]
fn assert_is_inert(shown: &str) {
    assert!(shown.contains("剂量\u{fffd}01 mg"), "{shown}");
    for control in CONTROLS.chars() {
        assert!(!shown.contains(control) && !shown.contains(&format!("\\u{:04x}", control as u32)), "{control:?}");
    }
}

fn cells(project: &Project, file: &str) -> String {
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(project.path(file)).unwrap();
    let sheets = workbook.worksheets();
    sheets.iter().flat_map(|(_, sheet)| sheet.used_cells()).map(|(_, _, cell)| cell.to_string()).collect()
}

#[test]
fn direction_controls_are_shown_as_a_mark_and_stored_as_they_are() {
    let server = Server::start(|request| request.usual());
    let project = Project::new(&server, 1, 1);
    let case = json!({"id": 1, "question": format!("问{CONTROLS}题"), "answer": format!("参{CONTROLS}考")});
    project.write_lines("c.jsonl", [case]);
    project.write_lines("a.jsonl", [json!({"id": 1, "model": "m", "answer": ANSWER})]);
    project.run("grade cmb-clin --data c.jsonl --answers a.jsonl --judge judge --out runs/r").exits(0);
    assert_eq!(project.lines("runs/r/items.jsonl")[0]["answer"], ANSWER);
    assert_is_inert(&project.read("runs/r/report.html"));

    project.run("report runs/r --out r.csv").exits(0);
    assert_is_inert(&project.read("r-items.csv"));
    project.run("report runs/r --out r.xlsx").exits(0);
    assert_is_inert(&cells(&project, "r.xlsx"));

    let study = project.json("study new runs/r --rater x --size 1 --json");
    let service = Service::start(&project, "");
    assert_is_inert(&service.send(&format!("GET {}/1", text(&study["raters"][0]["link"])), &[], "").is(200).text());
    project.write("sheet.xlsx", service.get("/v1/runs/r/studies/1/raters/1/sheet").is(200).bytes);
    assert_is_inert(&cells(&project, "sheet.xlsx"));
}
