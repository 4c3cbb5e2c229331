//! A run that is broken off ends, once resumed, as an unbroken one does.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::json::{text, whole_number};
use crate::support::project::{Output, Project, RUN, assert_close, scores};
use crate::support::server::{Request, Response, Server};
use crate::support::service::send_signal;

pub struct KilledRun {
    /// The summary of its last start, which was left to finish.
    pub summary: Value,
    pub repeated_calls: usize,
}

/// Kills `command` five times at seeded moments. `calls` is what an unbroken run makes.
pub fn run_with_kills(project: &Project, server: &Server, command: &str, calls: usize) -> KilledRun {
    let count_before = server.count();
    for round in 0..5u8 {
        let [first_draw, second_draw, ..] = *blake3::hash(&[round]).as_bytes();
        // A start gets at most a seventh of the calls, so that none can finish.
        let calls_until_the_kill = 1 + usize::from(first_draw) * calls / 256 / 7;
        let mut child = project.spawn(command);
        server.wait_for(server.count() + calls_until_the_kill);
        std::thread::sleep(Duration::from_micros(u64::from(second_draw) * 40));
        child.kill().unwrap();
        assert_eq!(Output::of(child).code, None, "the run ended before it could be killed");
    }
    let summary = project.json(command);
    let calls_made = server.count() - count_before;
    KilledRun { summary, repeated_calls: calls_made.checked_sub(calls).expect("every call was made") }
}

#[test]
fn five_kills_change_no_score_and_repeat_only_calls_in_flight() {
    let server = Server::start(|request| request.usual().after_ms(20));
    let project = Project::new(&server, 100, 3);
    let unbroken = project.json(&RUN.replace("--out run", "--no-cache"));
    assert_close(&unbroken["results"][0]["metrics"]["fluency"]["value"], server.mean_usual_fluency(), 1e-12);
    let killed = run_with_kills(&project, &server, RUN, 600);
    assert_eq!(scores(&killed.summary), scores(&unbroken));
    assert!(killed.repeated_calls <= 5 * 8, "{} calls were repeated", killed.repeated_calls);
    assert_eq!(project.json(&RUN.replace("--out run", "--out new"))["calls"]["sent"], 0);
}

#[test]
fn an_interrupt_saves_the_calls_in_flight_and_prints_what_there_is() {
    let server = Server::start(|request| request.usual().after_ms(100));
    let project = Project::new(&server, 40, 2);
    let child = project.spawn(&format!("{RUN} --no-cache"));
    server.wait_for(30);
    project.run(RUN).exits(2).says("another clinjudge is running");
    send_signal(&child, "INT");
    let partial = Output::of(child).exits(3).says("interrupted").json();
    let counts = &partial["results"][0]["counts"];
    let not_run = whole_number(&counts["unscored"]["not_run"]);
    assert!((1..80).contains(&not_run), "{counts}");
    assert_eq!(counts["scored"], 80 - not_run);
    project.json(RUN);
    assert_eq!(server.count(), 160);
}

#[test]
fn a_full_disk_stops_the_run_and_it_resumes() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 100, 1);
    let unbroken = project.json(&RUN.replace("--out run", "--no-cache"));
    let limited = project.command_under_limit("-f 200", RUN).spawn().unwrap();
    let partial = Output::of(limited).exits(3).says("cannot write the journal").json();
    assert!(text(&partial["stopped"]).contains("cannot write the journal"), "{}", partial["stopped"]);
    assert_eq!(scores(&project.json(RUN)), scores(&unbroken));
    assert!((400..=400 + 8).contains(&server.count()), "{}", server.count());
}

#[test]
fn torn_repeated_and_stray_journal_lines_do_not_reach_the_totals() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 1);
    let command = "run cmb-clin --data cases.json --model a --judge lexical --no-cache --out run --json";
    project.json(command);
    let mut lines = project.lines("run/journal.jsonl");
    lines.sort_by_key(|line| line["call"]["case"].to_string());
    let mut newer = lines[0].clone();
    newer["outcome"]["reply"]["content"] = json!("较新的回答");
    let mut stray = lines[0].clone();
    stray["call"]["case"] = json!("gone");
    let torn = &lines[1].to_string()[..40];
    project.write("run/journal.jsonl", format!("{}\n\0\0\n{newer}\n{stray}\n{torn}", lines[0]));

    let summary = project.run(command).exits(0).says("damaged lines").json();
    assert_eq!(summary["calls"]["sent"], 1);
    assert_eq!(summary["results"][0]["counts"]["total"], 2);
    assert_eq!(project.column("answer")[0], "较新的回答");
    assert_eq!(project.json(command)["calls"]["sent"], 0);
}

#[test]
fn a_verdict_is_never_kept_for_an_answer_that_was_lost_and_asked_again() {
    let server = Server::start(|request| {
        if request.is_for_judge() {
            request.usual()
        } else {
            request.say(&format!("第{}次的回答", request.number))
        }
    });
    let project = Project::new(&server, 1, 1);
    project.json(&format!("{RUN} --no-cache"));
    project.write_lines("run/journal.jsonl", project.lines("run/journal.jsonl").into_iter().skip(1));
    assert_eq!(project.json(&format!("{RUN} --no-cache"))["calls"]["sent"], 2);
}

#[test]
fn resuming_retries_only_what_failed_and_a_finished_run_needs_no_call() {
    let server =
        Server::start(|request| if request.number == 0 { Response::error(500, "", "") } else { request.usual() });
    let project = Project::new(&server, 4, 1);
    project.configure(&server, "max_attempts = 1", "");
    project.run(&format!("{RUN} --no-cache")).exits(3);
    project.configure(&server, "rpm = 9000\ntimeout_s = 9\nconcurrency = 2", "");
    assert_eq!(project.json(&format!("{RUN} --no-cache"))["calls"]["sent"], 2);
    let again = project.json(RUN);
    assert_eq!(again["calls"]["sent"], 0);
    assert_eq!(again["calls"]["cached"], 8);
    assert_eq!(again["results"][0]["counts"]["scored"], 4);
}

#[test]
fn a_changed_run_is_refused_by_naming_the_difference() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 2);
    project.json(RUN);
    project.write("p.txt", "{ answer }");
    project.write("r.toml", "name='r'\ndimensions=[{name='a',min=1,max=5}]");
    for (flags, difference) in [
        ("--model b", "the list of models"),
        ("--judge judge2", "the list of judges"),
        ("--history reference", "--history was own and is now reference"),
        ("--limit 1", "the data"),
        ("--repeats 2", "--repeats was 1 and is now 2"),
        ("--rubric r.toml", "the rubric has changed"),
        ("--judge-prompt p.txt", "the judge's prompt has changed"),
    ] {
        project.run(&format!("{RUN} {flags}")).exits(2).says(difference);
    }
    project.configure(&server, "", "temperature = 0.5");
    project.run(RUN).exits(2).says("`temperature` of a was unset and is now 0.5");
    project.configure(&server, "", "");
    project.edit("clinjudge.toml", "/v1", "/v2");
    project.run(RUN).exits(2).says("--endpoint-moved");
    project.json(&format!("{RUN} --endpoint-moved"));
    project.edit("cases.json", "第1例病情", "改过的病情");
    project.run(RUN).exits(2).says("the data");
    assert_eq!(server.count(), 8);
}

#[test]
fn a_folder_of_the_users_own_files_is_left_alone() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 1, 1);
    project.write("run/answers.jsonl", "mine");
    project.run(RUN).exits(2).says("not a run folder");
    assert_eq!(project.read("run/answers.jsonl"), "mine");
}
