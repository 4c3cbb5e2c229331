//! A run that is broken off ends, once resumed, as an unbroken one does.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::project::{Output, Project, RUN, scores};
use crate::support::server::{Request, Response, Server};

/// Kills `command` five times at seeded moments. Returns its final summary and the calls that were repeated.
pub fn run_with_kills(project: &Project, server: &Server, command: &str, calls: usize) -> (serde_json::Value, usize) {
    let before = server.count();
    for round in 0..5u8 {
        let random = blake3::hash(&[round]);
        let mut child = project.command(command).spawn().unwrap();
        server.wait_for(server.count() + 1 + usize::from(random.as_bytes()[0]) * calls / 256 / 7);
        std::thread::sleep(std::time::Duration::from_micros(u64::from(random.as_bytes()[1]) * 40));
        child.kill().unwrap();
        assert_eq!(Output::of(child).code, None, "the run ended before it could be killed");
    }
    (project.json(command), server.count() - before - calls)
}

#[test]
fn five_kills_change_no_score_and_repeat_only_calls_in_flight() {
    let server = Server::start(|request| request.usual().after_ms(20));
    let project = Project::new(&server, 100, 3);
    let unbroken = project.json(&RUN.replace("--out run", "--no-cache"));
    let (resumed, repeated) = run_with_kills(&project, &server, RUN, 600);
    assert_eq!(scores(&resumed), scores(&unbroken));
    assert!(repeated <= 5 * 8, "{repeated} calls were repeated");
    assert_eq!(project.json(&RUN.replace("--out run", "--out new"))["calls"]["sent"], 0);
}

#[test]
fn an_interrupt_saves_the_calls_in_flight_and_prints_what_there_is() {
    let server = Server::start(|request| request.usual().after_ms(100));
    let project = Project::new(&server, 40, 2);
    let child = project.command(&format!("{RUN} --no-cache")).spawn().unwrap();
    server.wait_for(30);
    project.run(RUN).exits(2).says("another clinjudge is running");
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let partial = Output::of(child).exits(3).says("interrupted").json();
    assert!(partial["results"][0]["counts"]["unscored"]["not_run"].as_u64() > Some(0));
    project.json(RUN);
    assert_eq!(server.count(), 160);
}

#[test]
fn a_full_disk_stops_the_run_and_it_resumes() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 100, 1);
    let unbroken = project.json(&RUN.replace("--out run", "--no-cache"));
    let mut limited = Command::new("sh");
    limited.args(["-c", &format!("ulimit -f 200; exec \"$0\" {RUN}"), env!("CARGO_BIN_EXE_clinjudge")]);
    let limited = limited.current_dir(project.path("")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(Output::of(limited).exits(3).says("cannot write the journal").json()["stopped"].is_string());
    assert_eq!(scores(&project.json(RUN)), scores(&unbroken));
    assert!(server.count() <= 400 + 8);
}

#[test]
fn torn_repeated_and_stray_journal_lines_do_not_reach_the_totals() {
    let server = Server::start(Request::usual);
    let project = Project::new(&server, 2, 1);
    let command = "run cmb-clin --data cases.json --model a --judge lexical --no-cache --out run --json";
    project.json(command);
    let mut lines = project.lines("run/journal.jsonl");
    lines.sort_by_key(|line| line["call"]["case"].to_string());
    let (mut newer, mut stray) = (lines[0].clone(), lines[0].clone());
    newer["outcome"]["reply"]["content"] = json!("较新的回答");
    stray["call"]["case"] = json!("gone");
    project
        .write("run/journal.jsonl", format!("{}\n\0\0\n{newer}\n{stray}\n{}", lines[0], &lines[1].to_string()[..40]));

    let summary = project.run(command).exits(0).says("damaged lines").json();
    assert_eq!((&summary["calls"]["sent"], &summary["results"][0]["counts"]["total"]), (&json!(1), &json!(2)));
    assert_eq!(project.column("answer")[0], "较新的回答");
    assert_eq!(project.json(command)["calls"]["sent"], 0);
}

#[test]
fn a_verdict_is_never_kept_for_an_answer_that_was_lost_and_asked_again() {
    let server =
        Server::start(|it| if it.is_for_judge() { it.usual() } else { it.say(&format!("第{}次的回答", it.number)) });
    let project = Project::new(&server, 1, 1);
    project.json(&format!("{RUN} --no-cache"));
    project.write_lines("run/journal.jsonl", project.lines("run/journal.jsonl").into_iter().skip(1));
    assert_eq!(project.json(&format!("{RUN} --no-cache"))["calls"]["sent"], 2);
}

#[test]
fn resuming_retries_only_what_failed_and_a_finished_run_needs_no_call() {
    let server = Server::start(|it| if it.number == 0 { Response::error(500, "", "") } else { it.usual() });
    let project = Project::new(&server, 4, 1);
    project.configure(&server, "max_attempts = 1", "");
    project.run(&format!("{RUN} --no-cache")).exits(3);
    project.configure(&server, "rpm = 9000\ntimeout_s = 9\nconcurrency = 2", "");
    assert_eq!(project.json(&format!("{RUN} --no-cache"))["calls"]["sent"], 2);
    let again = project.json(RUN);
    assert_eq!(
        [&again["calls"]["sent"], &again["calls"]["cached"], &again["results"][0]["counts"]["scored"]],
        [0, 8, 4]
    );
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
