//! Real HealthBench rows with recorded verdicts, against the figures that were published for them.

use std::collections::HashMap;

use serde_json::json;

use crate::support::json::{list, text};
use crate::support::project::{Project, assert_close, json_lines, shared, shared_json};
use crate::support::server::Server;

#[test]
#[ignore = "needs ../shared/data"]
fn the_recorded_verdicts_give_every_published_figure() {
    let rows = json_lines(&shared("data/healthbench-sample/rows.jsonl"));
    let as_shown = |text: &str| text.replace("\r\n", "\n").trim().to_owned();
    let mut verdicts = HashMap::new();
    for row in &rows {
        for (criterion, is_met) in list(&row["rubrics"]).iter().zip(list(&row["criteria_met"])) {
            let asked = (as_shown(text(&row["answer"])), as_shown(text(&criterion["criterion"])));
            verdicts.insert(asked, json!({"explanation": "recorded", "criteria_met": is_met}).to_string());
        }
    }
    let server = Server::start(move |request| {
        request.say(&verdicts[&(request.tagged("answer").to_owned(), request.tagged("criterion").to_owned())])
    });
    let project = Project::new(&server, 0, 0);
    project.link("rows.jsonl", "data/healthbench-sample/rows.jsonl");
    let summary = project.json("grade healthbench --data rows.jsonl --answers rows.jsonl --judge judge --json");
    let result = &summary["results"][0];

    let expected = shared_json("data/healthbench-sample/expected.json");
    let mut figures = 0;
    for (name, published) in expected.as_object().unwrap() {
        // `score` repeats `overall_score`.
        if name == "source" || name == "score" || name.ends_with(":n_samples") {
            continue;
        }
        let metrics = match name.as_str() {
            "overall_score" => &result["metrics"],
            tag => result["slices"]["example_tags"].get(tag).unwrap_or(&result["slices"]["tags"][tag]),
        };
        assert_close(&metrics["overall"]["value"], published.as_f64().unwrap(), 1e-12);
        assert_eq!(metrics["overall"]["scored"], expected[format!("{name}:n_samples")], "{name}");
        figures += 1;
    }
    assert_eq!(figures, 69);
}
