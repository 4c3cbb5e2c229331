//! `agree` on published ratings, against SciPy, scikit-learn, krippendorff, pingouin, irrCAC and ppi-python.

use serde_json::Value;

use crate::support::project::{Project, assert_close, shared_json};

fn agree(set: &str, prefix: &str, flags: &str) -> Value {
    let project = Project::empty();
    project.link("set", &format!("data/ratings/{set}"));
    project.json(&format!(
        "agree --human set/{prefix}human.csv --judged set/{prefix}judge.csv --resamples 100 --json {flags}"
    ))
}

/// Compares every number of the expected file, and returns how many there were.
fn compare(actual: &Value, expected: &Value, tolerance: f64) -> usize {
    match expected {
        Value::Number(number) => {
            assert_close(actual.get("value").unwrap_or(actual), number.as_f64().unwrap(), tolerance)
        }
        Value::Object(fields) => {
            let compared = fields.iter().filter(|(name, _)| !["epsilon", "all_human_mean"].contains(&name.as_str()));
            return compared.map(|(name, value)| compare(&actual[name], value, tolerance)).sum();
        }
        Value::Array(entries) => {
            let counterpart = |at: usize| match entries[at].is_object() {
                true => actual
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|it| ["judge", "dimension", "model"].iter().all(|key| it[key] == entries[at][key])),
                false => actual.get(at),
            };
            return (0..entries.len()).map(|at| compare(counterpart(at).unwrap(), &entries[at], tolerance)).sum();
        }
        _ => return 0,
    }
    1
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_expected_value_is_matched() {
    for (set, prefix, flags, tolerance, numbers) in [
        ("llmeval2-medicine", "", "--scale 1-3 --scale accuracy=1-5", 1e-6, 36),
        ("empathic", "", "--scale 1-5", 1e-6, 189),
        ("cebab-stars", "", "--scale 1-5 --epsilon 0.1", 1e-6, 12),
        ("mentalalign", "ppi-", "--scale 1-5", 5e-3, 50),
    ] {
        let expected = shared_json(&format!("data/ratings/{set}/{prefix}expected.json"));
        assert_eq!(compare(&agree(set, prefix, flags), &expected, tolerance), numbers, "{set}");
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_dirty_mentalalign_files_load_with_their_faults_reported() {
    // Counted with Python's csv module: 231 zeros and 8 sixes.
    let intake = &agree("mentalalign", "", "--scale 1-5")["ratings"];
    assert_eq!([&intake["blank_human"], &intake["blank_judge"]], [409, 133]);
    assert_eq!(intake["off_scale"].as_array().unwrap().len(), 239);
}

#[test]
#[ignore = "needs ../shared/data"]
fn length_and_rouge_alone_agree_a_little_with_the_humans() {
    let project = Project::empty();
    project.link("set", "data/ratings/llmeval2-medicine");
    project.write("r.toml", "name = 'r'\ndimensions = [{name = 'accuracy', min = 1, max = 5}]");
    project.json("grade cmb-clin --data set/cases.json --answers set/answers.jsonl --judge lexical --rubric r.toml --out run --json");
    let agreement = project.json("agree --human set/human.csv --run run --judged set/judge.csv --resamples 100 --json");
    // SciPy gives 0.2087 for the number of characters.
    assert_close(&agreement["baselines"][0]["spearman"]["value"], 0.2087, 0.0005);
    assert_close(&agreement["baselines"][1]["spearman"]["value"], 0.12, 0.005);
}
