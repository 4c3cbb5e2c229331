//! A run in batches gives what a live run gives, whatever becomes of its lines.

use serde_json::{Value, json};

use super::provider::{Dialect, Fate};
use super::server::{Step, Trap};
use super::{BATCH, Lab, unreliable};
use crate::support::json::assert_null;
use crate::support::leaks::leaks_under;
use crate::support::project::{Output, RUN, scores};
use crate::support::server::{Request, Response};

#[test]
fn each_turn_is_a_wave_and_the_replies_enter_the_journal_and_the_cache() {
    let lab = Lab::new(Request::usual, 5, 2);
    lab.configure("stream = true", "");
    let summary = lab.project.json(BATCH);
    assert_eq!(scores(&summary), scores(&lab.live_summary()));
    // First answers; then the verdicts on them, less the live one, beside second answers; then the last verdicts.
    let mut sizes = lab.batch_sizes();
    sizes[1..3].sort_unstable();
    assert_eq!(sizes, [5, 4, 5, 5]);
    lab.assert_paid_once_for(20);
    lab.assert_nothing_is_left();

    let usage = &summary["results"][0]["usage"];
    assert_eq!([&usage["candidate"]["batched"], &usage["judge"]["batched"]], [10, 9]);
    assert_null(&usage["judge"], "latency_median_s");
    assert!(lab.project.read("run/report.html").contains("20 次调用中有 19 次通过服务商的批量接口完成"));
    let from_the_cache = lab.project.json(&RUN.replace("--out run", "--out other"));
    assert_eq!([&from_the_cache["calls"]["sent"], &from_the_cache["calls"]["cached"]], [0, 20]);
}

#[test]
fn lines_that_fail_expire_or_vanish_are_asked_again_at_every_provider() {
    let dialects = [
        (Dialect::Openai, "openai", "/v1"),
        (Dialect::Azure, "azure", "/openai/deployments/d?api-version=2024-10-21"),
        (Dialect::Dashscope, "dashscope", "/v1"),
        (Dialect::Zhipu, "zhipu", "/api/paas/v4"),
        (Dialect::Siliconflow, "siliconflow", "/v1"),
    ];
    for (dialect, name, path) in dialects {
        let lab = Lab::new(Request::usual, 12, 2);
        let live = lab.live_summary();
        lab.batches.provider().dialect = dialect;
        lab.batches.provider().fates = unreliable;
        lab.configure(&format!("provider = '{name}'\napi_key_env = 'BATCH_KEY'"), "");
        lab.project.edit("clinjudge.toml", "/v1'", &format!("{path}'"));
        let run = lab.project.command(BATCH).env("BATCH_KEY", "sk-a-key-for-batches").spawn().unwrap();
        let output = Output::of(run).exits(0);
        assert_eq!(scores(&output.json()), scores(&live), "{name}");
        lab.assert_paid_once_for(48);
        assert!(lab.batch_sizes().iter().sum::<usize>() > 52, "too few lines went wrong");

        for visit in lab.batches.visits().iter() {
            assert_eq!(visit.has_a_key, !visit.path.starts_with("/storage"), "{name}: {}", visit.path);
        }
        if dialect == Dialect::Siliconflow {
            assert!(!output.stderr.contains("do-not-keep"));
            output.says("could not be deleted").says("came from a download address");
            assert_eq!(leaks_under(&lab.project.path(""), &["do-not-keep", "sk-a-key-for-batches"]), [""; 0]);
        } else {
            lab.assert_nothing_is_left();
        }
    }
}

#[test]
fn a_line_that_fails_for_good_is_unscored_and_only_a_resumed_run_asks_it_again() {
    let model = |request: &Request| match request.text() {
        text if text.contains("第1例") => Response::error(400, "content_filter", "Blocked."),
        _ => request.usual(),
    };
    let lab = Lab::new(model, 4, 1);
    lab.configure("max_attempts = 3", "");
    lab.batches.provider().fates = |line, tries| match line.text() {
        text if text.contains("第2例") && !line.is_for_judge() && tries < 3 => Fate::Vanish,
        _ => Fate::Run,
    };
    let tries_of = |case: &str| {
        let lines = lab.batches.provider().submitted().concat();
        lines.iter().filter(|line| !line.is_for_judge() && line.text().contains(case)).count()
    };
    lab.project.run(BATCH).exits(3).says("its batch ended without a result").says("1 failed for good");
    assert_eq!(lab.project.column("status"), ["scored", "filtered", "call_failed", "scored"]);
    assert_eq!([tries_of("第1例"), tries_of("第2例")], [1, 3]);

    lab.project.run(&format!("{BATCH} --max-unscored 0.3")).exits(0);
    assert_eq!(lab.project.column("status"), ["scored", "filtered", "scored", "scored"]);
    assert_eq!([tries_of("第1例"), tries_of("第2例")], [1, 4]);
}

#[test]
fn an_unreadable_verdict_is_asked_again_for_one_round_as_in_a_live_run() {
    let model = |request: &Request| {
        let (text, is_a_first_ask) = (request.text(), request.messages().len() == 1);
        if !request.is_for_judge() {
            request.usual()
        } else if text.contains("第3例") && !is_a_first_ask {
            Response::error(400, "context_length_exceeded", "Too long.")
        } else if text.contains("第2例") || is_a_first_ask {
            request.say("很好")
        } else {
            request.usual()
        }
    };
    let lab = Lab::new(model, 4, 1);
    let command = format!("{BATCH} --max-unscored 1");
    let (summary, live) = (lab.project.json(&command), lab.made_live(&command));
    assert_eq!(scores(&summary), scores(&live));
    assert_eq!(lab.project.column("status"), ["scored", "scored", "judge_failed", "too_long"]);
    assert_eq!(summary["calls"]["sent"], 4 + (2 + 2 + 3 + 2));
}

#[test]
fn a_refused_format_is_learned_from_one_live_call_or_else_from_a_wave() {
    let model = |request: &Request| match request.body["response_format"]["type"].as_str() {
        Some("json_schema") => Response::error(400, "invalid_request", "This response_format is unavailable."),
        _ => request.usual(),
    };
    for (dialect, name, sizes) in [(Dialect::Openai, "openai", vec![3, 2]), (Dialect::Azure, "azure", vec![3, 3, 3])] {
        let lab = Lab::new(model, 3, 1);
        lab.batches.provider().dialect = dialect;
        lab.project.edit("clinjudge.toml", "/v1'", &format!("{}'\nprovider = '{name}'", dialect.root()));
        assert_eq!(scores(&lab.project.json(BATCH)), scores(&lab.live_summary()));
        assert_eq!(lab.batch_sizes(), sizes);
    }
}

#[test]
fn equal_calls_share_a_line_and_its_failure_unless_the_cache_is_off() {
    let model = |request: &Request| match request.text() {
        text if text.contains("乙") => Response::error(400, "bad_request", "No."),
        _ => request.say("答案：A"),
    };
    for (flags, sizes) in [("", [2]), ("--no-cache", [6])] {
        let lab = Lab::new(model, 0, 0);
        let question = |id: usize| {
            let question = if id < 3 { "问甲" } else { "问乙" };
            json!({"id": id, "question": question, "option": {"A": "是", "B": "否"}, "answer": "A"})
        };
        lab.project.write_lines("exam.jsonl", (0..6).map(question));
        lab.project.run(&format!("run exam --data exam.jsonl --model a --out run --batch {flags}")).exits(3);
        assert_eq!(lab.batch_sizes(), sizes);
        assert_eq!(lab.project.column("status"), [["scored"; 3], ["call_failed"; 3]].concat());
    }
}

#[test]
fn files_are_split_at_the_limits_and_a_line_above_them_fails_alone() {
    let lab = Lab::new(Request::usual, 0, 0);
    let question = |id: usize, length: usize| json!({"id": id, "question": format!("{id}{}", "x".repeat(length))});
    let command = "run exam --data exam.jsonl --model a --batch --max-unscored 1 --no-cache";
    let write = |lengths: &[usize]| {
        let with_a_key = |mut row: Value| {
            row["option"] = json!({"A": "yes", "B": "no"});
            row["answer"] = json!("A");
            row
        };
        let rows = lengths.iter().enumerate().map(|(id, length)| with_a_key(question(id, *length)));
        lab.project.write_lines("exam.jsonl", rows);
    };
    write(&[1; 7]);
    lab.configure("batch_max_lines = 3", "");
    lab.project.run(command).exits(0);
    assert_eq!(lab.batch_sizes(), [3, 3, 1]);

    // Two lines of 4,000 bytes and their envelopes fit in 10,000.
    write(&[4000, 4000, 11_000, 4000]);
    lab.configure("batch_max_mb = 0.01", "");
    lab.project.run(&format!("{command} --out run")).exits(0).says("takes none above 10000");
    assert_eq!(lab.batch_sizes()[3..], [2, 1]);
    assert_eq!(lab.project.column("status")[2], "too_long");
}

#[test]
fn a_full_queue_halves_the_waves_and_any_other_rejection_stops_the_run() {
    let lab = Lab::new(Request::usual, 8, 1);
    lab.batches.provider().queue = 5;
    let output = lab.project.run(BATCH).exits(0).says("queue is too full");
    assert_eq!(scores(&output.json()), scores(&lab.live_summary()));
    assert_eq!(lab.batch_sizes()[..2], [8, 4]);
    lab.assert_paid_once_for(16);

    let lab = Lab::new(Request::usual, 2, 1);
    lab.project.edit("clinjudge.toml", "cand-a", "cand-live-only");
    lab.project.run(BATCH).exits(2).says("This model is not offered in batches");
    lab.assert_nothing_is_left();
}

#[test]
fn lines_that_show_the_account_to_be_empty_stop_the_run_and_are_no_failures() {
    let lab = Lab::new(Request::usual, 4, 1);
    lab.batches.provider().fates =
        |line, tries| if tries == 0 && line.text().contains("第3例病情") { Fate::Fail(402) } else { Fate::Run };
    let command = "run cmb-clin --data cases.json --model a --judge lexical --out run --batch";
    lab.project.run(command).exits(3).says("out of credit");
    assert_eq!(lab.project.column("status"), ["scored", "scored", "scored", "not_run"]);
    lab.assert_nothing_is_left();
    lab.project.run(command).exits(0);
    lab.assert_paid_once_for(4);
}

#[test]
fn lost_replies_passing_errors_and_a_download_cut_short_cost_nothing() {
    let lab = Lab::new(Request::usual, 4, 3);
    for (step, passes, trap) in [
        (Step::Upload, 1, Trap::LoseTheReply),
        (Step::Create, 3, Trap::LoseTheReply),
        (Step::Create, 0, Trap::Refuse(429)),
        (Step::Poll, 0, Trap::Refuse(503)),
        (Step::Download, 0, Trap::CutShort),
        (Step::Download, 2, Trap::Refuse(500)),
        (Step::Delete, 0, Trap::LoseTheReply),
    ] {
        lab.batches.set_trap(step, passes, trap);
    }
    let summary = lab.project.json(BATCH);
    assert!(!lab.batches.has_unsprung_traps());
    assert_eq!(scores(&summary), scores(&lab.live_summary()));
    lab.assert_paid_once_for(24);
    lab.assert_nothing_is_left();
}
