//! What the service says of itself: `/openapi.json` against its routes, and the formats of `/metrics`.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use crate::support::project::Project;
use crate::support::server::{Request, Server};
use crate::support::service::{Reply, Service, TOKEN};

pub const PROMETHEUS_ACCEPTS: &str =
    "application/openmetrics-text;version=1.0.0;q=0.5,text/plain;version=0.0.4;q=0.3,*/*;q=0.2";

pub fn metrics_for(service: &Service, accept: &str) -> Reply {
    service.send("GET /metrics", &[("authorization", &format!("Bearer {TOKEN}")), ("accept", accept)], "").is(200)
}

fn document() -> Value {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    Service::start(&project, "").get("/openapi.json").is(200).json()
}

fn names_in(operation: &Value, place: &str) -> BTreeSet<String> {
    let parameters = operation["parameters"].as_array().into_iter().flatten();
    let in_place = parameters.filter(|parameter| parameter["in"] == place);
    in_place.map(|parameter| parameter["name"].as_str().unwrap().to_owned()).collect()
}

fn captured(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

#[test]
fn the_document_has_the_routers_routes_with_the_parameters_of_their_paths() {
    let document = document();
    let mut described = BTreeSet::new();
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            described.insert(format!("{method} {path}"));
            assert_eq!(names_in(operation, "path"), captured(r"\{(\w+)\}", path), "{method} {path}");
        }
    }

    let mut routed = BTreeSet::new();
    let api_route = Regex::new(r#"\.route\("(/v1/[^"]+|/healthz|/metrics)", (.*)"#).unwrap();
    for route in api_route.captures_iter(include_str!("../../src/server/router.rs")) {
        routed.extend(captured(r"(\w+)\(", &route[2]).iter().map(|method| format!("{method} {}", &route[1])));
    }
    assert_eq!(described, routed);

    let report = &document["paths"]["/v1/runs/{id}/report"]["get"];
    assert!(names_in(report, "query").is_superset(&["lang", "no_transcripts"].map(str::to_owned).into()));
}

#[test]
fn files_are_described_as_bytes() {
    let document = document();
    let schemas = &document["components"]["schemas"];
    let in_the_form = &schemas["RunForm"]["allOf"][1]["properties"];
    for file in schemas["RunRequest"]["allOf"][1]["properties"].as_object().unwrap().keys() {
        assert_eq!(in_the_form[file]["format"], "binary", "{file}");
    }
    let sheet = &document["paths"]["/v1/runs/{id}/studies/{study}/raters/{rater}/sheet"]["get"]["responses"]["200"];
    assert_eq!(sheet["content"].as_object().unwrap().values().next().unwrap()["schema"]["format"], "binary");
}

#[test]
fn metrics_come_in_the_format_that_their_content_type_names() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    let service = Service::start(&project, "");
    for accept in
        ["*/*", "text/plain", "application/openmetrics-text;q=0", "application/openmetrics-text;q=0.1,text/plain"]
    {
        let reply = metrics_for(&service, accept);
        assert_eq!(reply.header("content-type"), "text/plain; version=0.0.4; charset=utf-8");
        assert!(reply.text().contains("# TYPE clinjudge_ratings_total counter\nclinjudge_ratings_total 0\n"));
        assert!(!reply.text().contains("# EOF"));
    }
    for accept in ["application/openmetrics-text", PROMETHEUS_ACCEPTS] {
        let reply = metrics_for(&service, accept);
        assert_eq!(reply.header("content-type"), "application/openmetrics-text; version=1.0.0; charset=utf-8");
        assert!(reply.text().contains("# TYPE clinjudge_ratings counter\nclinjudge_ratings_total 0\n"));
        assert!(reply.text().ends_with("# EOF\n"));
    }
}
