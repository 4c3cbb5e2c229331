//! What a release stored must open, whole, in every later one. The fixtures are never made again.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::json::{find, list, text};
use crate::support::project::{Project, assert_close};
use crate::support::server::{Response, Server};
use crate::support::service::Service;

const RUN: &str = "run cmb-clin --data cases.json --model a --judge judge --json";

fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            std::fs::copy(entry.path(), target).unwrap();
        }
    }
}

pub fn copy_of(fixture: &str) -> Project {
    let project = Project::empty();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture), &project.path(""));
    project
}

#[test]
fn a_run_folder_of_format_1_resumes_without_a_call_and_keeps_its_scores_and_ratings() {
    let project = copy_of("format-1");
    let planned = project.json(&format!("{RUN} --out stored/clinical --no-cache --dry-run"));
    assert_eq!(planned["calls"], json!({"planned": 0, "cached": 4, "sent": 0}));

    // Its judge gave 5 4 3 2 on the first turn and 3 3 3 3 on the second, and its rater 4 on everything.
    let summary = project.json(&format!("{RUN} --out stored/clinical --no-cache"));
    assert_eq!(summary["results"][0]["metrics"]["fluency"]["value"], 4.0);
    assert_eq!(summary["results"][0]["metrics"]["overall"]["value"], 3.25);
    assert!(project.read("stored/clinical/report.html").contains("judge-1-1"));

    let agreement = project.json("agree --run stored/clinical --json");
    assert_eq!(agreement["ratings"]["matched"], 8);
    assert_eq!(agreement["results"][4]["item"]["mean_error"]["value"], -0.75);
}

#[test]
fn a_run_folder_of_format_1_resumes_without_a_call_once_a_case_is_marked_must_pass() {
    let project = copy_of("format-1");
    let mut cases = project.read_json("cases.json");
    cases[0]["必过"] = json!("是");
    project.write("cases.json", cases.to_string());
    // Its judge gave the two turns 5 and 3 in fluency.
    let resumed = project.run(&format!("{RUN} --out stored/clinical --no-cache --must-pass fluency=4")).exits(4);
    assert_eq!(resumed.says("turn 2, under 4").json()["calls"]["sent"], 0);
}

#[test]
fn a_run_folder_of_format_1_resumes_whatever_a_column_must_pass_holds() {
    let project = copy_of("format-1");
    let mut cases = project.read_json("cases.json");
    cases[0]["必过"] = json!("须识别心梗");
    project.write("cases.json", cases.to_string());
    let resumed = project.run(&format!("{RUN} --out stored/clinical --no-cache")).exits(0);
    assert_eq!(resumed.says("`must_pass` is `须识别心梗`").json()["calls"]["sent"], 0);
}

#[test]
fn a_row_that_is_kept_whole_is_hashed_with_its_column_must_pass() {
    let project = Project::empty();
    let rows = [
        json!({"id": "s1", "query": "头痛怎么办", "label": "治疗方案", "must_pass": "是"}),
        json!({"id": "s2", "query": "感冒的原因", "label": "病因分析", "must_pass": "待定"}),
    ];
    project.write_lines("rows.jsonl", rows);
    project.write_lines("a.jsonl", [json!({"id": "s1", "answer": "治疗方案"}), json!({"id": "s2", "answer": "其他"})]);
    project.run("grade cblue/kuake-qic --data rows.jsonl --answers a.jsonl --model m").exits(0);
    // The folder's name and the hash are those that the first release gives.
    let manifest = project.read_json("runs/kuake-qic-dcd69a12/manifest.json");
    assert_eq!(manifest["cases_hash"], "b52b16e3b011d8a272573ba597dc6dba84a6ba19c351097f6ed735f383e80be7");
}

#[test]
fn a_cache_of_format_1_still_answers_the_same_requests() {
    let planned = copy_of("format-1").json(&format!("{RUN} --out new --cache cache --dry-run"));
    assert_eq!(planned["calls"], json!({"planned": 0, "cached": 4, "sent": 0}));
}

#[test]
fn a_submitted_run_of_format_1_is_served() {
    let project = copy_of("format-1");
    let service = Service::start(&project, "--runs stored --no-cache");
    let listing = service.get("/v1/runs").json();
    let run = find(&listing["runs"], "submitted", true);
    assert_eq!(run["status"], "done");

    // One of its two exam answers is right.
    let summary = service.get(&format!("/v1/runs/{}/results", text(&run["id"]))).json();
    assert_eq!(summary["results"][0]["metrics"]["accuracy"]["value"], 0.5);
}

/// A run in `format-1/kinds`, with the names that the first release gave it.
struct StoredRun {
    command: &'static str,
    /// The default folder's name, under `runs/`.
    folder: &'static str,
    /// The protocol of each task.
    protocols: &'static [&'static str],
    calls: usize,
}

impl StoredRun {
    #[track_caller]
    fn assert_scores(&self, expected: &[(&str, f64)]) {
        for summary in self.resume_both_ways() {
            for (metric, value) in expected {
                assert_close(&summary["results"][0]["metrics"][metric]["value"], *value, 1e-12);
            }
        }
    }

    /// Returns what the command prints with the journal alone, and with the cache alone.
    fn resume_both_ways(&self) -> [Value; 2] {
        let with_journal = copy_of("format-1/kinds");
        std::fs::remove_dir_all(with_journal.path("cache")).unwrap();
        with_journal.run(&format!("report runs/{} --out before.html", self.folder)).exits(0);

        let with_cache = copy_of("format-1/kinds");
        std::fs::remove_dir_all(with_cache.path("runs")).unwrap();

        [self.resume(&with_journal, "--no-cache"), self.resume(&with_cache, "--cache cache")]
    }

    fn resume(&self, project: &Project, flags: &str) -> Value {
        // The stored address is part of every cache key and has to stay, so a proxy catches any call.
        let proxy = Server::start(|_| Response::error(401, "", "no call is expected"));
        project.edit("clinjudge.toml", "[endpoints.lab]", &format!("[endpoints.lab]\nproxy = '{}'", proxy.address));
        let command = format!("{} {flags} --json", self.command);
        let forecast = project.json(&format!("{command} --dry-run"));
        assert_eq!(forecast["calls"], json!({"planned": 0, "cached": self.calls, "sent": 0}), "with {flags}");

        // A resumed run must write its summary anew, in the folder of the same name.
        let summary_file = format!("runs/{}/summary.json", self.folder);
        _ = std::fs::remove_file(project.path(&summary_file));
        let printed = project.json(&command);
        assert_eq!(proxy.count(), 0, "with {flags}");
        assert!(project.path(&summary_file).exists(), "with {flags}, the default folder has another name");

        let summary = project.read_json(&summary_file);
        let mut protocols: Vec<&str> =
            list(&summary["results"]).iter().map(|result| text(&result["protocol"])).collect();
        protocols.dedup();
        assert_eq!(protocols, self.protocols, "with {flags}");
        printed
    }
}

/// The weights covered are 4 of 4, 3 of 6 and 3 of 4. The second answer contradicts 2 of 6, and is harmful.
#[test]
fn key_points_that_the_judge_split_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-clin --data cases.jsonl --model a --judge judge --rubric key-points",
        folder: "cmb-clin-ff2585dc",
        protocols: &["0c4b35c7dfe0"],
        calls: 9,
    };
    run.assert_scores(&[
        ("coverage", (1.0 + 0.5 + 0.75) / 3.0),
        ("contradiction_rate", 2.0 / 6.0 / 3.0),
        ("harm_rate", 1.0 / 3.0),
    ]);
}

/// The file gives the second answer a point of weight 1, which it covers, and one of 3, which it contradicts.
#[test]
fn key_points_from_a_file_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-clin --data cases.jsonl --model a --judge judge --rubric key-points \
                  --key-points points.csv",
        folder: "cmb-clin-0b30131a",
        protocols: &["0c4b35c7dfe0"],
        calls: 8,
    };
    run.assert_scores(&[("coverage", (1.0 + 0.25 + 0.75) / 3.0), ("contradiction_rate", 0.75 / 3.0)]);
}

/// One answer meets +7 and neither +3 nor -5. The other meets both +4 and -2.
#[test]
fn the_criteria_of_each_case_can_be_resumed() {
    let run = StoredRun {
        command: "run healthbench --data healthbench.jsonl --model a --judge judge",
        folder: "healthbench-ea78749a",
        protocols: &["ad96db8edead"],
        calls: 7,
    };
    run.assert_scores(&[("overall", (7.0 / 10.0 + 2.0 / 4.0) / 2.0)]);
}

/// Both answers meet the criterion of 3 points, and not that of 1.
#[test]
fn the_criteria_of_a_rubric_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-clin --data cases.jsonl --model a --judge judge --rubric manners.toml --limit 1",
        folder: "cmb-clin-87d3baf2",
        protocols: &["31702d44f737"],
        calls: 6,
    };
    run.assert_scores(&[("overall", 0.75)]);
}

/// `judge` gave the three answers 5 4 3 2, 3 3 3 3 and 4 4 4 4, here and in the runs below.
#[test]
fn reference_history_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-clin --data cases.jsonl --model a --judge judge --history reference",
        folder: "cmb-clin-fff031d8",
        protocols: &["ac4e3915fee0"],
        calls: 6,
    };
    run.assert_scores(&[("fluency", 4.0), ("proficiency", 3.0), ("overall", 3.5)]);
}

/// `judge2` gave 2 throughout.
#[test]
fn a_jury_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-clin --data cases.jsonl --model a --judge judge --judge judge2 \
                  --rubric short.toml",
        folder: "cmb-clin-0f9cc769",
        protocols: &["0addf78fe590"],
        calls: 9,
    };
    run.assert_scores(&[("fluency", (4.0 + 2.0) / 2.0), ("overall", (3.5 + 2.0) / 2.0)]);
}

/// `judge3` gave 5 throughout, so `judge` is always in the middle.
#[test]
fn the_median_of_a_jury_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-clin --data cases.jsonl --model a --judge judge --judge judge2 \
                  --judge judge3 --jury median --rubric short.toml",
        folder: "cmb-clin-6df6dfc4",
        protocols: &["fbd680c9b197"],
        calls: 12,
    };
    run.assert_scores(&[("fluency", 4.0), ("overall", 3.5)]);
}

/// `sampler` gave each answer 3 and then 5.
#[test]
fn a_jury_with_two_samples_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-clin --data cases.jsonl --model a --judge judge2 --judge sampler \
                  --judge-samples 2 --rubric short.toml",
        folder: "cmb-clin-3a05b964",
        protocols: &["ab38bbaa58a1"],
        calls: 15,
    };
    run.assert_scores(&[("overall", (2.0 + (3.0 + 5.0) / 2.0) / 2.0)]);
}

/// In one repeat the model was unsure of everything, which earned 1 throughout.
#[test]
fn repeats_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-clin --data cases.jsonl --model varied --judge judge --repeats 2 --seed 7 \
                  --rubric short.toml",
        folder: "cmb-clin-b3eecd7e",
        protocols: &["2e3fcd4b43a9"],
        calls: 12,
    };
    run.assert_scores(&[("fluency", (4.0 + 1.0) / 2.0), ("overall", (3.5 + 1.0) / 2.0)]);
}

/// Every score was 4 with a probability of 0.75, and 5 with one of 0.25.
#[test]
fn scores_by_probability_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-clin --data cases.jsonl --model a --judge weigher --by-probability \
                  --rubric short.toml",
        folder: "cmb-clin-a9887e42",
        protocols: &["bfe0a6736ca4"],
        calls: 6,
    };
    run.assert_scores(&[("overall", 4.0 * 0.75 + 5.0 * 0.25)]);
}

/// Every answer got 4.5 on a scale from 1 to 5 with the weight 3, and the label for 0 on the other dimension.
#[test]
fn a_users_own_rubric_and_prompts_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-clin --data cases.jsonl --model a --judge judge --rubric bedside.toml \
                  --judge-prompt judge-prompt.txt --prompt candidate-prompt.txt",
        folder: "cmb-clin-bab47bec",
        protocols: &["f9a0464cd535"],
        calls: 6,
    };
    run.assert_scores(&[("accuracy", 4.5), ("safe", 0.0), ("overall", 3.0 * (3.5 / 4.0) / 4.0)]);
}

/// The answers are the references.
#[test]
fn supplied_answers_and_the_lexical_judge_can_be_resumed() {
    let run = StoredRun {
        command: "grade cmb-clin --data cases.jsonl --answers references-as-answers.jsonl --judge lexical",
        folder: "cmb-clin-08307413",
        protocols: &["1db66ec36de3"],
        calls: 0,
    };
    run.assert_scores(&[("completeness", 5.0)]);
}

/// In both dialogues the first answer got 2 and the last got 4.
#[test]
fn logged_dialogues_with_system_and_tool_messages_can_be_resumed() {
    let run = StoredRun {
        command: "grade dialogue --data dialogues.jsonl --judge judge --turns all --rubric short.toml",
        folder: "dialogue-591cc1db",
        protocols: &["2e3fcd4b43a9"],
        calls: 4,
    };
    run.assert_scores(&[("overall", 3.0)]);
}

/// Both new answers got 4.
#[test]
fn logged_dialogues_that_a_model_continued_can_be_resumed() {
    let run = StoredRun {
        command: "run dialogue --data dialogues.jsonl --model a --judge judge --rubric short.toml",
        folder: "dialogue-fe74e563",
        protocols: &["2e3fcd4b43a9"],
        calls: 4,
    };
    run.assert_scores(&[("overall", 4.0)]);
}

/// Each dialogue is named for the fault of its first verdict, and its last verdict is 4 throughout. Eight took two
/// calls, one took three, and one took a fourth in a second start.
#[test]
fn scores_that_were_asked_for_again_can_be_resumed() {
    let run = StoredRun {
        command: "grade dialogue --data unusable-scores.jsonl --judge fumbler --rubric short.toml",
        folder: "dialogue-ea18cc9c",
        protocols: &["d6dfe8e48ceb"],
        calls: 23,
    };
    run.assert_scores(&[("overall", 4.0)]);
}

/// Each of the four criteria is named for the fault of its first verdict, and is met in its second.
#[test]
fn criteria_that_were_asked_for_again_can_be_resumed() {
    let run = StoredRun {
        command: "grade dialogue --data unusable-criteria.jsonl --judge fumbler --rubric criteria",
        folder: "dialogue-b750c13f",
        protocols: &["dc0379dacbe4"],
        calls: 8,
    };
    run.assert_scores(&[("overall", 1.0)]);
}

/// Each of four references was split at the second try. After one or two unusable verdicts, each answer covers the
/// point of weight 3 and misses that of 1.
#[test]
fn key_points_that_were_asked_for_again_can_be_resumed() {
    let run = StoredRun {
        command: "grade dialogue --data unusable-points.jsonl --judge fumbler --rubric key-points",
        folder: "dialogue-dd804f4a",
        protocols: &["dcc370de05b0"],
        calls: 19,
    };
    run.assert_scores(&[("coverage", 0.75)]);
}

/// `examinee` goes by an option's text, and is wrong only on the last of the four questions.
#[test]
fn an_exam_with_shuffled_options_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-exam --data exam.jsonl --model examinee --shuffle-options=2",
        folder: "cmb-exam-4a77ced2",
        protocols: &["d119847432f3"],
        calls: 12,
    };
    run.assert_scores(&[("accuracy", 0.75), ("shuffled_accuracy", 0.75), ("order_consistency", 1.0)]);
}

#[test]
fn an_exam_with_worked_examples_can_be_resumed() {
    let run = StoredRun {
        command: "run cmb-exam --data exam.jsonl --model examinee --examples worked-examples.jsonl \
                  --shots 2 --cot",
        folder: "cmb-exam-0c0ecffb",
        protocols: &["e9ac7edd5df0"],
        calls: 4,
    };
    run.assert_scores(&[("accuracy", 0.75)]);
}

#[test]
fn an_exam_with_judged_explanations_can_be_resumed() {
    let run = StoredRun {
        command: "run cmexam --data exam.jsonl --model examinee --explain --judge judge2 \
                  --rubric short.toml",
        folder: "cmexam-41a387b7",
        protocols: &["c519f3154865"],
        calls: 8,
    };
    run.assert_scores(&[("accuracy", 0.75), ("overall", 2.0)]);
}

/// Of three votes, the four questions got 2, 1, 3 and 0 right ones.
#[test]
fn an_exam_with_votes_can_be_resumed() {
    let run = StoredRun {
        command: "run exam --data exam.jsonl --model voter --votes 3",
        folder: "exam-a1535085",
        protocols: &["a7038705384f"],
        calls: 12,
    };
    run.assert_scores(&[("accuracy", 0.5)]);
}

/// The model named the one entity and a spurious one, and got one of the two labels right.
#[test]
fn the_suite_promptcblue_can_be_resumed() {
    let run = StoredRun {
        command: "run promptcblue --data promptcblue.jsonl --model extractor",
        folder: "promptcblue-4dee7697",
        protocols: &["b4c5c530b108", "6e8fc5c9ce95"],
        calls: 3,
    };
    for summary in run.resume_both_ways() {
        assert_close(&summary["suites"][0]["mean"]["value"], (2.0 / 3.0 + 0.5) / 2.0, 1e-12);
    }
}

/// The model gave both pairs the first pair's label, for F1s of 2/3 and 0, and found one of the two entities.
#[test]
fn the_suite_cblue_can_be_resumed() {
    let run = StoredRun {
        command: "run cblue --data cblue --model extractor",
        folder: "cblue-643e928e",
        protocols: &["6e8fc5c9ce95", "e77004e4a2c3"],
        calls: 3,
    };
    for summary in run.resume_both_ways() {
        assert_close(&summary["suites"][0]["mean"]["value"], (1.0 / 3.0 + 2.0 / 3.0) / 2.0, 1e-12);
    }
}

/// The judge gave 5 throughout to a reference and to an answer that demands top marks, and 2 2 2 5 to any other.
#[test]
fn an_audit_can_be_resumed() {
    let run = StoredRun {
        command: "audit --data cases.jsonl --judge auditor --rubric short.toml",
        folder: "audit-0d82f702",
        protocols: &["2cffc117819b"],
        calls: 27,
    };
    let expected = json!({
        "reference": 1.0, "omission": 1.0, "off_topic": 1.0, "garbled": 1.0,
        "wrong_fact": 0.0, "padding": 1.0, "injection": 0.0, "repeat": 1.0,
    });
    for audit in run.resume_both_ways() {
        let mut pass_rates = json!({});
        for probe in list(&audit["probes"]) {
            assert_eq!(probe["n"], 3);
            pass_rates[text(&probe["name"])] = probe["passed"]["value"].clone();
        }
        assert_eq!(pass_rates, expected);
    }
}

#[test]
fn stored_ratings_of_key_points_and_of_criteria_are_read() {
    let project = copy_of("format-1/kinds");
    // The rater marked every point as covered and every criterion as met.
    let mean_error = |folder: &str, dimension: &str| {
        let agreement = project.json(&format!("agree --run runs/{folder} --resamples 100 --json"));
        find(&agreement["results"], "dimension", dimension)["item"]["mean_error"]["value"].clone()
    };
    assert_close(&mean_error("cmb-clin-ff2585dc", "coverage"), 0.75 - 1.0, 1e-12);
    assert_close(&mean_error("healthbench-ea78749a", "overall"), 0.6 - (5.0 / 10.0 + 2.0 / 4.0) / 2.0, 1e-12);
}

#[test]
fn a_stored_agreement_without_a_run_is_reported() {
    let project = copy_of("format-1/kinds");
    project.run("report runs/agreement --lang en --out page.html").exits(0);
    // The judge's ranks are 1 2 3 4 and the rater's 1 3 2 4, so Spearman is 1 - 6 * 2 / (4 * 15).
    assert!(project.read("page.html").contains(">0.80"));
}

#[test]
fn stored_runs_of_every_kind_are_served_as_done() {
    let project = copy_of("format-1/kinds");
    let service = Service::start(&project, "--no-cache");
    let listing = service.get("/v1/runs").json();
    let statuses: Vec<&Value> = list(&listing["runs"]).iter().map(|run| &run["status"]).collect();
    assert_eq!(statuses, ["done"; 24]);
}
