//! An application that keeps the history answers every graded turn on exactly the turns that were recorded before it.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use serde_json::{Value, json};

use crate::resuming::run_with_kills;
use crate::support::dify::{Conduct, Dify, error, events, query};
use crate::support::json::{list, text, whole_number};
use crate::support::project::{Output, Project};
use crate::support::server::{Request, Response, Server};
use crate::support::valkey::Valkey;

const RUN: &str = "run cmb-clin --data cases.json --model app --judge judge --out run --json";
const STARTED_AGAIN: &str = "of its conversations had to be started again";

struct Lab {
    project: Project,
    dify: Dify,
    judge: Server,
}

impl Lab {
    fn new(dify: Dify, cases: usize, turns: usize, endpoint: &str) -> Self {
        let judge = Server::start(Request::usual);
        let project = Project::new(&judge, cases, turns);
        dify.add_to(&project, endpoint);
        Self { project, dify, judge }
    }

    #[track_caller]
    fn assert_histories_are_the_recorded_ones(&self, items: usize) {
        assert_histories(&self.project, &[&self.dify], items);
    }
}

/// Holds each item against the cases' file, and against what a server's conversation held when it gave the answer.
#[track_caller]
pub fn assert_histories(project: &Project, servers: &[&Dify], expected_items: usize) {
    let cases = project.read_json("cases.json");
    let items = project.lines("run/items.jsonl");
    assert_eq!(items.len(), expected_items);
    let mut recorded: Vec<&str> = Vec::new();
    for item in &items {
        assert_eq!(item["status"], "scored", "{item}");
        let answer = text(&item["answer"]);
        recorded.truncate(whole_number(&item["turn"]) - 1);
        recorded.push(answer);

        let history = servers.iter().find_map(|dify| dify.history_of(answer)).expect("a server gave the answer");
        let held: Vec<&str> = history.iter().map(|exchange| exchange.answer.as_str()).collect();
        assert_eq!(held, recorded, "{item}");
        let has_the_id = |case: &&Value| case["id"].to_string().trim_matches('"') == text(&item["case"]);
        let case = list(&cases).iter().find(has_the_id).unwrap();
        for (exchange, pair) in history.iter().zip(list(&case["QA_pairs"])) {
            assert!(exchange.question.contains(text(&pair["question"]).trim()), "{exchange:?}");
        }
    }
}

fn restart_warnings(summary: &Value) -> Vec<&str> {
    list(&summary["warnings"]).iter().map(text).filter(|warning| warning.contains(STARTED_AGAIN)).collect()
}

/// The first request for the third turn of a case meets `trouble`.
fn with_trouble_once(trouble: impl Fn() -> Conduct + Send + Sync + 'static) -> Dify {
    let has_happened = AtomicBool::new(false);
    Dify::start(move |request| {
        let is_due = query(request).contains("问题3") && !has_happened.swap(true, SeqCst);
        if is_due { trouble() } else { Conduct::Answer }
    })
}

fn survives_five_kills(lab: &Lab, turns: usize) {
    let killed = run_with_kills(&lab.project, &lab.dify.server, RUN, turns);
    lab.assert_histories_are_the_recorded_ones(turns);
    assert_eq!(restart_warnings(&killed.summary).len(), 1, "{}", killed.summary["warnings"]);
    // At most 16 conversations are under way at a kill, and none has more than 5 turns.
    assert!(killed.repeated_calls <= 5 * 16 * 5, "{} calls were repeated", killed.repeated_calls);
    assert_eq!(lab.project.json(RUN)["calls"]["sent"], 0);
    lab.assert_histories_are_the_recorded_ones(turns);
}

#[test]
fn after_five_kills_every_answer_was_given_on_the_recorded_history() {
    let lab = Lab::new(Dify::start(|_| Conduct::AnswerAfterMs(20)), 70, 3, "concurrency = 4");
    survives_five_kills(&lab, 210);
}

#[test]
#[ignore = "needs ../shared/data"]
fn cmb_clin_through_dify_survives_five_kills_blocking_and_streamed() {
    for endpoint in ["concurrency = 4", "concurrency = 4\nstream = true"] {
        let lab = Lab::new(Dify::start(|_| Conduct::AnswerAfterMs(20)), 0, 0, endpoint);
        lab.project.link("cases.json", "data/cmb-clin/cases.json");
        survives_five_kills(&lab, 208);
    }
}

#[test]
fn each_case_and_repeat_has_a_session_even_where_cases_are_alike() {
    let lab = Lab::new(Dify::start(|_| Conduct::AnswerAfterMs(5)), 2, 2, "");
    lab.project.edit("cases.json", "第1例", "第0例");
    let command = format!("{RUN} --repeats 3");
    let summary = lab.project.json(&command);
    lab.assert_histories_are_the_recorded_ones(12);
    assert_eq!(lab.dify.conversations(), 6);
    assert_eq!(lab.dify.server.count(), 12);
    assert_eq!(restart_warnings(&summary), [""; 0]);
    assert_eq!(lab.project.json(&command.replace("--out run", "--out new"))["calls"]["sent"], 0);
}

#[test]
fn a_turn_that_may_have_reached_its_session_is_never_sent_there_again() {
    fn failing_stream(status: u16) -> Conduct {
        let error = json!({"event": "error", "status": status, "code": "completion_request_error", "message": "忙"});
        Conduct::KeepAndSend(events(&[json!({"event": "message", "answer": "半"}), error]))
    }
    let troubles: [fn() -> Conduct; 8] = [
        || Conduct::KeepAndSend(Response::Stall),
        || Conduct::KeepAndSend(Response::Reset),
        || Conduct::KeepAndSend(Response::raw(502, "<html>Bad Gateway</html>")),
        || Conduct::KeepAndSend(error(400, "completion_request_error", "[tongyi] Connection Error")),
        || Conduct::KeepAndSend(events(&[json!({"event": "message", "answer": "半"})])),
        || failing_stream(400),
        || failing_stream(429),
        || Conduct::Forget,
    ];
    std::thread::scope(|scope| {
        for trouble in troubles {
            scope.spawn(move || {
                let lab = Lab::new(with_trouble_once(trouble), 1, 4, "timeout_s = 3");
                let summary = lab.project.json(RUN);
                lab.assert_histories_are_the_recorded_ones(4);
                assert_eq!(lab.dify.server.count(), 3 + 4);
                assert_eq!(lab.judge.count(), 4, "no verdict is paid for on an answer that was given up");
                assert!(restart_warnings(&summary)[0].starts_with("app: 1 of"));
                assert_eq!(summary["failures"].as_array().map_or(0, Vec::len), 0);
            });
        }
    });
}

#[test]
fn a_429_is_waited_out_in_the_same_session() {
    let throttle = || Conduct::TurnAway(error(429, "too_many_requests", "").header("retry-after", "0"));
    let lab = Lab::new(with_trouble_once(throttle), 1, 4, "");
    let summary = lab.project.json(RUN);
    lab.assert_histories_are_the_recorded_ones(4);
    assert_eq!(lab.dify.conversations(), 1);
    assert_eq!(restart_warnings(&summary), [""; 0]);
}

#[test]
fn a_turn_has_its_attempts_and_a_resumed_run_starts_its_conversation_again() {
    let failures = AtomicUsize::new(0);
    let dify = Dify::start(move |request| {
        let fails = query(request).contains("第0例问题2") && failures.fetch_add(1, SeqCst) < 2;
        if fails { Conduct::KeepAndSend(error(500, "internal_server_error", "")) } else { Conduct::Answer }
    });
    let lab = Lab::new(dify, 2, 3, "max_attempts = 2");
    lab.project.run(RUN).exits(3).says("1 call to the candidate app failed");
    let statuses = ["scored", "call_failed", "call_failed", "scored", "scored", "scored"];
    assert_eq!(lab.project.column("status"), statuses);
    assert_eq!(lab.dify.server.count(), 2 + 2 + 3);

    let forecast = lab.project.json(&format!("{RUN} --dry-run"));
    assert_eq!([&forecast["models"][0]["calls"], &forecast["models"][0]["cached"]], [3, 3]);
    lab.project.run(&format!("{RUN} --lang zh")).exits(0).says("有 1 段对话已在新会话中从头重新开始");
    assert_eq!(lab.dify.server.count(), 7 + 3);
    lab.assert_histories_are_the_recorded_ones(6);
}

#[test]
fn a_conversation_of_which_the_cache_holds_only_the_start_is_started_again() {
    let lab = Lab::new(Dify::start(|_| Conduct::Answer), 2, 3, "");
    lab.project.json(&RUN.replace("--out run", "--out first"));
    lab.project.edit("cases.json", "第1例问题3", "改过的问题");
    let summary = lab.project.json(RUN);
    lab.assert_histories_are_the_recorded_ones(6);
    assert_eq!(lab.dify.server.count(), 6 + 3);
    assert_eq!(restart_warnings(&summary).len(), 1);

    lab.project.run("cache refill run --cache refilled").exits(0);
    assert_eq!(lab.project.json(&RUN.replace("--out run", "--out new --cache refilled"))["calls"]["sent"], 0);
}

#[test]
fn a_session_stays_on_its_replica() {
    let other = Dify::start(|_| Conduct::AnswerAfterMs(30));
    let replicas = format!("replicas = ['{}/v1']", other.server.address);
    let lab = Lab::new(Dify::start(|_| Conduct::Answer), 30, 3, &replicas);
    lab.project.json(RUN);
    assert_histories(&lab.project, &[&lab.dify, &other], 90);
    assert!(other.server.count() > 0);
    assert_eq!(lab.dify.server.count() + other.server.count(), 90);
}

#[test]
fn a_conversation_whose_replica_has_died_is_started_on_another() {
    let dying = Dify::start(|request| Conduct::AnswerAfterMs(if request.number == 0 { 0 } else { 60_000 }));
    let other = Dify::start(|_| Conduct::Answer);
    let Lab { project, dify: dying, judge: _judge } =
        Lab::new(dying, 1, 3, &format!("replicas = ['{}/v1']", other.server.address));
    let run = project.spawn(RUN);
    dying.server.wait_for(2);
    drop(dying);
    Output::of(run).exits(0).says(STARTED_AGAIN);
    assert_histories(&project, &[&other], 3);
}

#[test]
fn a_budget_stops_between_turns_and_counts_what_the_application_adds() {
    let lab = Lab::new(Dify::start(|_| Conduct::Answer), 2, 3, "concurrency = 1");
    // Dify reports 3,000 prompt tokens for each call, which then costs 3.
    let priced = "endpoint = 'vendor'\nprice_input = 1000\nprice_output = 0";
    lab.project.edit("clinjudge.toml", "endpoint = 'vendor'", priced);
    let command = RUN.replace("--judge judge", "--judge lexical");
    let stopped = lab.project.run(&format!("{command} --budget 8")).exits(3).says("can pass --budget").json();
    assert_eq!(stopped["calls"]["spent"], 6.0);
    lab.project.json(&format!("{command} --budget 100"));
    lab.assert_histories_are_the_recorded_ones(6);
}

#[test]
fn a_consultation_is_started_again_after_a_failure_and_after_a_kill() {
    let dify = Dify::start(|request| match request.number {
        2 => Conduct::KeepAndSend(error(500, "internal_server_error", "")),
        5 => Conduct::KeepAndSend(Response::Stall),
        _ => Conduct::Answer,
    });
    let lab = Lab::new(dify, 0, 0, "");
    lab.project.write("c.csv", "id,主诉,病史,辅助检查,诊断\n1,咳嗽三天,伴发热。,胸片：右下肺片影,肺炎\n");
    // The judge's replies are of no use here, and do not matter to the transcript.
    let command = "run consultation --data c.csv --model app --patient a --judge judge --max-turns 3 --max-unscored 1 \
                   --out run --json";
    let mut run = lab.project.spawn(command);
    lab.dify.server.wait_for(6);
    run.kill().unwrap();
    run.wait().unwrap();
    lab.project.run(command).exits(0).says(STARTED_AGAIN);
    // Three turns and the request for a diagnosis share a session, and the whole record has another.
    assert_eq!(lab.dify.server.count(), 6 + 4 + 1);

    let transcript = &lab.project.column("transcript")[0];
    let said_by = |role: &str| -> Vec<&str> {
        list(transcript).iter().filter(|line| line["role"] == role).map(|line| text(&line["content"])).collect()
    };
    let history = lab.dify.history_of(said_by("doctor")[3]).unwrap();
    let held: Vec<&str> = history.iter().map(|exchange| exchange.answer.as_str()).collect();
    assert_eq!(held, said_by("doctor"));
    assert_eq!(history[0].question, "咳嗽三天");
    for (exchange, patients_words) in history.iter().zip(said_by("patient")) {
        assert!(exchange.question.starts_with(patients_words), "{exchange:?}");
    }
}

#[test]
#[ignore = "needs Valkey"]
fn killing_a_worker_the_run_and_the_queue_sends_no_turn_twice_into_a_session() {
    let lab = Lab::new(Dify::start(|_| Conduct::AnswerAfterMs(60)), 60, 4, "concurrency = 4");
    let mut valkey = Valkey::start("");
    let command = format!("{RUN} --queue {}", valkey.url);
    let mut workers = [valkey.worker(&lab.project, ""), valkey.worker(&lab.project, "")];
    let mut run = lab.project.spawn(&command);
    lab.dify.server.wait_for(50);
    workers[0] = valkey.worker(&lab.project, "");
    lab.dify.server.wait_for(120);
    valkey.restart_without_its_files();
    lab.dify.server.wait_for(200);
    run.kill().unwrap();
    run.wait().unwrap();
    lab.project.run(&command).exits(0).says(STARTED_AGAIN);
    lab.assert_histories_are_the_recorded_ones(240);
}
