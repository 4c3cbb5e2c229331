//! `/openapi.json` and `/metrics` under their ecosystems' own parsers.

use serde_json::{Value, json};

use crate::service_descriptions::{PROMETHEUS_ACCEPTS, metrics_for};
use crate::support::project::Project;
use crate::support::server::{Request, Server};
use crate::support::service::Service;

fn parse(project: &Project, script: &str, arguments: &str) -> Value {
    serde_json::from_str(&project.python(script, arguments)).unwrap()
}

#[test]
#[ignore = "needs openapi-spec-validator"]
fn the_openapi_document_is_valid() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    let mut document = Service::start(&project, "").get("/openapi.json").is(200).json();
    project.write("openapi.json", document.to_string());
    assert_eq!(parse(&project, "tests/parsers/openapi.py", "openapi.json"), json!([]));

    // The validator does see a query parameter that is declared in the path.
    let misplaced = json!({"name": "page", "in": "path", "required": true, "schema": {"type": "string"}});
    document["paths"]["/v1/runs/{id}/report"]["get"]["parameters"].as_array_mut().unwrap().push(misplaced);
    project.write("openapi.json", document.to_string());
    assert_ne!(parse(&project, "tests/parsers/openapi.py", "openapi.json"), json!([]));
}

#[test]
#[ignore = "needs prometheus_client"]
fn the_metrics_are_read_by_the_parser_of_their_content_type() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    let service = Service::start(&project, "");
    let messages = json!([{"role": "user", "content": "问"}, {"role": "assistant", "content": "答"}]);
    service.post("/v1/grade", &json!({"judge": "judge", "messages": messages})).is(200);

    for accept in ["*/*", PROMETHEUS_ACCEPTS] {
        let reply = metrics_for(&service, accept);
        project.write("metrics", &reply.bytes);
        project.write("content-type", reply.header("content-type"));
        let families = parse(&project, "tests/parsers/metrics.py", "metrics content-type");

        let grades = &families["clinjudge_grades"];
        assert_eq!(grades["type"], "counter", "{accept}");
        assert_eq!(grades["samples"][0]["name"], "clinjudge_grades_total");
        assert_eq!(grades["samples"][0]["labels"], json!({"status": "scored"}));
        assert_eq!(grades["samples"][0]["value"].as_f64(), Some(1.0));
        assert_eq!(families["clinjudge_http_request_seconds"]["type"], "histogram");
        assert_eq!(families["clinjudge_runs_active"]["type"], "gauge");
        for (name, family) in families.as_object().unwrap() {
            assert_ne!(family["type"], "unknown", "{name}");
        }
    }
}
