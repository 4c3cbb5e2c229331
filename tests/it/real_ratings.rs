//! `agree` on published ratings, against SciPy, scikit-learn, krippendorff, pingouin, irrCAC and ppi-python.

use serde_json::Value;

use crate::support::json::{list, number};
use crate::support::project::{Project, assert_close, shared_json};

fn agree(files: &str, flags: &str) -> Value {
    let project = Project::empty();
    project.link("sets", "data/ratings");
    project.json(&format!(
        "agree --human sets/{files}human.csv --judged sets/{files}judge.csv --resamples 100 --json {flags}"
    ))
}

/// These fields of an expected file describe its input, and are no figures of ours.
const NOT_COMPARED: [&str; 2] = ["epsilon", "all_human_mean"];

/// Our entry for the same judge, dimension and model. A kind of entry that lacks one of these lacks it on both sides.
fn counterpart<'a>(ours: &'a Value, expected: &Value) -> &'a Value {
    let is_the_same = |entry: &&Value| ["judge", "dimension", "model"].iter().all(|key| entry[key] == expected[key]);
    let Some(entry) = list(ours).iter().find(is_the_same) else { panic!("nothing stands for {expected}") };
    entry
}

/// Compares every number of the expected file, and returns how many there were.
fn compare(ours: &Value, expected: &Value, tolerance: f64) -> usize {
    let mut compared = 0;
    match expected {
        Value::Number(_) => {
            let figure = ours.get("value").unwrap_or(ours);
            assert_close(figure, number(expected), tolerance);
            compared += 1;
        }
        Value::Object(fields) => {
            for (name, value) in fields.iter().filter(|(name, _)| !NOT_COMPARED.contains(&name.as_str())) {
                compared += compare(&ours[name], value, tolerance);
            }
        }
        Value::Array(entries) => {
            for (position, entry) in entries.iter().enumerate() {
                let our_entry = if entry.is_object() { counterpart(ours, entry) } else { &ours[position] };
                compared += compare(our_entry, entry, tolerance);
            }
        }
        _ => {}
    }
    compared
}

struct RatingSet {
    /// The path of its files, up to `human.csv`, `judge.csv` and `expected.json`.
    files: &'static str,
    flags: &'static str,
    tolerance: f64,
    expected_numbers: usize,
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_expected_value_is_matched() {
    for RatingSet { files, flags, tolerance, expected_numbers } in [
        RatingSet {
            files: "llmeval2-medicine/",
            flags: "--scale 1-3 --scale accuracy=1-5",
            tolerance: 1e-6,
            expected_numbers: 36,
        },
        RatingSet { files: "empathic/", flags: "--scale 1-5", tolerance: 1e-6, expected_numbers: 189 },
        RatingSet { files: "cebab-stars/", flags: "--scale 1-5 --epsilon 0.1", tolerance: 1e-6, expected_numbers: 12 },
        RatingSet { files: "mentalalign/ppi-", flags: "--scale 1-5", tolerance: 5e-3, expected_numbers: 50 },
    ] {
        let expected = shared_json(&format!("data/ratings/{files}expected.json"));
        assert_eq!(compare(&agree(files, flags), &expected, tolerance), expected_numbers, "{files}");
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_dirty_mentalalign_files_load_with_their_faults_reported() {
    // The counts are from Python's csv module. Off the scale are 231 zeros and 8 sixes.
    let intake = &agree("mentalalign/", "--scale 1-5")["ratings"];
    assert_eq!(intake["blank_human"], 409);
    assert_eq!(intake["blank_judge"], 133);
    assert_eq!(list(&intake["off_scale"]).len(), 231 + 8);
}

#[test]
#[ignore = "needs ../shared/data"]
fn length_and_rouge_alone_agree_a_little_with_the_humans() {
    let project = Project::empty();
    project.link("set", "data/ratings/llmeval2-medicine");
    project.write("r.toml", "name = 'r'\ndimensions = [{name = 'accuracy', min = 1, max = 5}]");
    let files = "--data set/cases.json --answers set/answers.jsonl --rubric r.toml";
    project.json(&format!("grade cmb-clin {files} --judge lexical --out run --json"));
    let agreement = project.json("agree --human set/human.csv --run run --judged set/judge.csv --resamples 100 --json");
    // SciPy gives 0.2087 for the number of characters.
    assert_close(&agreement["baselines"][0]["spearman"]["value"], 0.2087, 0.0005);
    assert_close(&agreement["baselines"][1]["spearman"]["value"], 0.12, 0.005);
}
