//! The commands, flags and routes that were released. More may be added; none may be removed or renamed.

use serde_json::Value;

use crate::support::json::text;
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Server};
use crate::support::service::{Service, TOKEN};

/// In a help text, a line that is indented by more than this continues the one before it.
const DEEPEST_FLAG_INDENT: usize = 6;

#[track_caller]
fn assert_all_hold<'a>(released: impl Iterator<Item = &'a str>, facts: &[String], subject: &str) {
    let lost: Vec<&str> = released.filter(|line| !facts.iter().any(|fact| fact == line)).collect();
    assert!(lost.is_empty(), "{subject} has lost {lost:#?}");
}

/// The entry of each argument and flag in a help text, on one line.
fn help_entries(help: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in help.lines() {
        let words = line.trim_start();
        let indent = line.len() - words.len();
        if indent > DEEPEST_FLAG_INDENT {
            if let Some(entry) = entries.last_mut() {
                *entry += &format!("  {words}");
            }
        } else if indent > 0 && words.starts_with(['-', '<', '[']) {
            entries.push(words.to_owned());
        }
    }
    entries
}

/// What stands in `[label: …]`.
fn bracketed<'a>(description: &'a str, label: &str) -> Option<&'a str> {
    let (_, rest) = description.split_once(&format!("[{label}: "))?;
    let (inside, _) = rest.split_once(']')?;
    Some(inside)
}

/// The facts of a help text, worded as in `commands.txt`. The descriptions are left out, and so may change.
fn help_facts(help: &str) -> Vec<String> {
    let mut facts = Vec::new();
    for entry in help_entries(help) {
        let (form, description) = entry.split_once("  ").unwrap_or((&entry, ""));
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        let name = form.split(' ').next().unwrap();
        facts.push(form.to_owned());
        if let Some(default) = bracketed(&description, "default") {
            facts.push(format!("{name} default {}", default.trim_start_matches("./")));
        }
        for (label, kind) in [("possible values", "value"), ("alias", "alias"), ("aliases", "alias")] {
            if let Some(values) = bracketed(&description, label) {
                facts.extend(values.split(", ").map(|value| format!("{name} {kind} {value}")));
            }
        }
    }
    facts
}

#[test]
fn every_released_command_keeps_its_flags_defaults_and_values() {
    let project = Project::empty();
    let sections: Vec<&str> = include_str!("../fixtures/interface/commands.txt").split("\n\n").collect();
    assert!(sections.len() >= 25);
    for section in sections {
        let (heading, released) = section.split_once('\n').unwrap();
        let command = heading.trim_start_matches("[clinjudge").trim_end_matches(']');
        let help = project.run(&format!("{command} -h")).exits(0).stdout;
        assert_all_hold(released.lines(), &help_facts(&help), heading);
    }
}

#[test]
fn released_spellings_that_the_help_does_not_show_are_still_taken() {
    let project = Project::empty();
    for command in ["worker --cache cache", "worker --no-cache", "compare --config c.toml"] {
        project.run(&format!("{command} -h")).exits(0);
    }
    // The help is not shown before the flags are checked.
    project.run("worker --no-such-flag -h").exits(2);
    project.run("demo --out run").exits(0);
    project.run("report run --format markdown").exits(0);
    assert!(project.path("run/report.md").exists());
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn entries(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn add_schema_facts(name: &str, schema: &Value, facts: &mut Vec<String>) {
    facts.extend(fields(&schema["properties"]).map(|(field, _)| format!("{name} field {field}")));
    facts.extend(entries(&schema["enum"]).map(|value| format!("{name} value {}", text(value))));
    for combinator in ["allOf", "oneOf", "anyOf"] {
        for part in entries(&schema[combinator]) {
            add_schema_facts(name, part, facts);
        }
    }
}

/// The facts of an OpenAPI document, worded as in `openapi.txt`.
fn openapi_facts(document: &Value) -> Vec<String> {
    let mut facts = Vec::new();
    for (path, operations) in fields(&document["paths"]) {
        for (method, operation) in fields(operations) {
            let route = format!("{} {path}", method.to_uppercase());
            for parameter in entries(&operation["parameters"]) {
                facts.push(format!("{route} parameter {}", text(&parameter["name"])));
            }
            facts.extend(fields(&operation["responses"]).map(|(status, _)| format!("{route} status {status}")));
            facts.push(route);
        }
    }
    for (name, schema) in fields(&document["components"]["schemas"]) {
        add_schema_facts(name, schema, &mut facts);
    }
    facts
}

#[test]
fn the_openapi_document_keeps_every_released_route_and_field() {
    let project = Project::empty();
    let document = Service::start(&project, "").get("/openapi.json").is(200).json();
    let released = include_str!("../fixtures/interface/openapi.txt");
    assert!(released.lines().count() >= 100);
    assert_all_hold(released.lines(), &openapi_facts(&document), "the OpenAPI document");
}

#[test]
fn every_released_route_is_served() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 1);
    project.json(&RUN.replace("--out run", "--out runs/r"));
    let study = project.json("study new runs/r --rater x --json");
    let link = text(&study["raters"][0]["link"]);
    let service = Service::start(&project, "");
    let bearer = format!("Bearer {TOKEN}");

    // No request has a body, so a route that needs one refuses it. A route that is gone answers 404 or 405.
    for (route, status) in [
        ("GET /healthz", 200),
        ("GET /metrics", 200),
        ("GET /openapi.json", 200),
        ("POST /v1/grade", 400),
        ("POST /v1/grade/batch", 400),
        ("GET /v1/runs", 200),
        ("POST /v1/runs", 400),
        ("GET /v1/runs/r", 200),
        ("GET /v1/runs/r/events", 200),
        ("GET /v1/runs/r/results", 200),
        ("GET /v1/runs/r/items", 200),
        ("GET /v1/runs/r/report?lang=en&no_transcripts=true", 200),
        ("POST /v1/runs/r/cancel", 200),
        ("POST /v1/runs/r/resume", 409),
        ("GET /v1/runs/r/studies", 200),
        ("POST /v1/runs/r/studies", 400),
        ("GET /v1/runs/r/studies/1", 200),
        ("POST /v1/runs/r/studies/1/sheets", 400),
        ("GET /v1/runs/r/studies/1/raters/1/sheet", 200),
        ("GET /", 200),
        ("GET /runs/r", 200),
        ("GET /runs/r/studies/1", 200),
        ("GET /login", 303),
        ("POST /login", 401),
        ("POST /logout", 303),
        ("GET {link}", 200),
        ("GET {link}/1", 200),
        ("POST {link}/1", 200),
        ("POST /v1/runs/r/studies/1/raters/1/revoke", 200),
    ] {
        let reply = service.send(&route.replace("{link}", link), &[("authorization", &bearer)], "");
        assert_eq!(reply.status, status, "{route}: {}", reply.text());
    }
}
