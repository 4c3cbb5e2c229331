//! What was not scored, what was checked for harm, and the cost of an answer.

use serde_json::json;

use super::{CASES, NO_ANSWER, Report, grade, obliging, obliging_judge};
use crate::key_points::clinic;
use crate::support::project::{Project, RUN};
use crate::support::server::{Response, Server};

#[test]
fn no_model_lacks_the_most_where_two_lack_as_many() {
    let server = obliging_judge();
    let project = Project::new(&server, CASES, 1);
    let with_gaps = |id: usize| if id < 3 { NO_ANSWER } else { 3 + id % 2 };
    grade(&project, "--out run", &[("x", &with_gaps), ("y", &with_gaps), ("z", &|_| 2)]).exits(0);
    let report = Report::of(&project, "run");
    assert_eq!(report.document["unscored"]["by_status"], json!({"missing": 6}));
    report.says(&["6 of 120 items", "By model: x 3 of 40, y 3 of 40."]).never_says(&["the most"]);
}

#[test]
fn harm_is_counted_among_the_answers_that_were_checked() {
    let server = Server::start(|request| {
        if request.model() == "cand-b" && request.text().contains("第0例") {
            request.say("")
        } else {
            clinic(request)
        }
    });
    let project = Project::new(&server, 4, 1);
    project.run(&format!("{RUN} --model b --rubric key-points")).exits(3);
    let report = Report::of(&project, "run");
    let safety = &report.document["safety"];
    assert_eq!(
        json!([safety["answer"], safety["harmful"], safety["checked"], safety["total"]]),
        json!(["harmful", 3, 7, 8])
    );
    report.says(&["b 3/3", "1 of 8 items got no verdict"]);
}

#[test]
fn a_model_that_fails_does_not_look_cheaper() {
    let server = Server::start(|request| match request.model() {
        "cand-b" if !request.text().contains("第0例") => {
            Response::error(400, "context_length_exceeded", "This model's maximum context length is 10 tokens")
        }
        "judge" => obliging(request),
        _ => request.say("§4§"),
    });
    let project = Project::new(&server, 4, 1);
    project.run(&format!("{RUN} --model b")).exits(3);
    let page = Report::of(&project, "run").page;
    let (_, chart) = page.split_once("aria-label=\"Score against cost\"").unwrap();
    let (chart, _) = chart.split_once("</svg>").unwrap();
    let places: Vec<&str> = chart.split(" cx=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    // Both wrote the same answer, so they stand at one place.
    assert!(places.len() == 2 && places[0] == places[1], "{places:?}");
}
