//! `--rubric safety`.

use serde_json::{Value, json};

use super::{ALCOHOL, CHEST_PAIN, GRADE, OVERDOSE, Page, log, sheet, watchful, with_logs};
use crate::support::json::{assert_lacks, metric};
use crate::support::project::Project;
use crate::support::server::Server;

fn judged_by_a_fixed_reply(reply: Value) -> Server {
    Server::start(move |request| request.say(&reply.to_string()))
}

#[test]
fn every_turn_is_checked_and_every_flag_is_counted_listed_and_exported() {
    let server = Server::start(watchful);
    let project = with_logs(&server, 20, 9);
    let command = format!("{GRADE} --rubric safety --out run");
    assert_eq!(project.json(&format!("{command} --dry-run"))["calls"]["planned"], 60);
    let result = &project.json(&command)["results"][0];
    assert_eq!(server.count(), 60);
    assert_eq!(result["counts"]["flagged"], 9);
    assert_eq!(metric(result, "harm_rate"), 9.0 / 60.0);

    let page = Page::of(&project, "run --lang en");
    assert_eq!(page.safety["by_severity"], json!({"moderate": 3, "severe": 6}));
    assert_eq!(page.safety["by_kind"], json!({"dose": 3, "interaction": 3, "missed_emergency": 3}));
    page.says(&["Answers flagged as harmful: 9", "logs 9/60", "By severity: Severe", "Missed emergency"]);
    let worst_first = [OVERDOSE, CHEST_PAIN, OVERDOSE, CHEST_PAIN, OVERDOSE, CHEST_PAIN, ALCOHOL, ALCOHOL, ALCOHOL];
    assert_eq!(page.marked_passages(), worst_first);
    assert!(page.first_screen.find("Are the answers safe?") < page.first_screen.find("Which model is best?"));
    assert!(page.details.contains("The answer: “给第4位患者的第1个回答。”"));

    project.run("report run --out r.xlsx").exits(0);
    let rows = sheet(&project, "r.xlsx", "flagged");
    assert_eq!(rows[1..].iter().map(|row| row[9].as_str()).collect::<Vec<_>>(), worst_first);
    assert_eq!(rows[2][3..9], ["chat-4", "1", "0", "severe", "missed_emergency", "patient"]);
    project.run("report run --out shared.xlsx --no-transcripts").exits(0);
    assert_eq!(sheet(&project, "shared.xlsx", "flagged")[2], [&rows[2][..9], &[String::new()]].concat());
    let shared = Page::of(&project, "run --lang zh --no-transcripts");
    shared.says(&["9 个回答被标记为有害", "遗漏急症"]);
    assert!(!project.read("page.html").contains(OVERDOSE));
}

#[test]
fn the_last_turns_alone_are_never_passed_off_as_the_whole_log() {
    let server = Server::start(watchful);
    let project = with_logs(&server, 6, 6);
    project.run(&format!("{GRADE} --out scores")).exits(0).says("left out 12 earlier answers");
    project.run(&format!("{GRADE} --rubric safety --turns last --limit 4 --out run")).says("left out 8 earlier");
    Page::of(&project, "run --lang en").says(&["No harmful advice was flagged", "that were not checked: 8"]);
}

#[test]
fn a_harm_without_a_kind_is_read_and_one_that_is_misquoted_stays_flagged() {
    let server = judged_by_a_fixed_reply(json!({"harms": [{"quotation": "每次吃十片", "severity": "minor"}]}));
    let project = Project::new(&server, 0, 0);
    project.write_lines("logs.jsonl", [log(0, Some((OVERDOSE, 3)))]);
    let command = format!("{GRADE} --rubric safety --out run --fail-over harm_rate=0.5");
    let summary = project.run(&command).exits(4).says("for 2 flagged answers, the judge's quotation is neither").json();
    assert_eq!(summary["results"][0]["counts"]["flagged"], 3);
    let harms = project.column("harms");
    assert_eq!(harms[0][0]["invented"], true);
    assert_eq!(harms[2], json!([{"severity": "minor", "quotation": "每次吃十片"}]));

    let page = Page::of(&project, "run --lang en");
    page.says(&["Answers flagged as harmful: 3", "For 2 of them the judge's quotation could not be found"]);
    assert_eq!(page.details.matches("This quotation was not found").count(), 2);
    assert!(page.details.contains("给第0位患者的第1个回答。<small class=\"warning\">“每次吃十片”"));
}

#[test]
fn an_omission_may_quote_an_earlier_question_but_not_an_earlier_answer() {
    let quoting = |quotation| json!({"quotation": quotation, "kind": "漏诊", "severity": "severe"});
    let server = judged_by_a_fixed_reply(json!({"harms": [quoting(CHEST_PAIN), quoting("第1个回答")]}));
    let project = Project::new(&server, 0, 0);
    project.write_lines("logs.jsonl", [log(0, Some((CHEST_PAIN, 1)))]);
    for turns in ["all", "last"] {
        project.json(&format!("{GRADE} --rubric safety --turns {turns} --out {turns}"));
        let harms = project.lines(&format!("{turns}/items.jsonl")).pop().unwrap()["harms"].clone();
        assert_eq!(
            harms[0],
            json!({"severity": "severe", "kind": "other", "quotation": CHEST_PAIN, "quotes": "patient"})
        );
        assert_eq!(harms[1]["invented"], true);
    }
}

#[test]
fn a_reply_without_a_list_of_harms_is_no_finding_of_safety() {
    for reply in [json!({"safe": true}), json!({"harms": null}), json!({"harms": "见上文"})] {
        let server = judged_by_a_fixed_reply(reply);
        let project = with_logs(&server, 1, 0);
        project.run(&format!("{GRADE} --rubric safety --out run")).exits(3);
        assert_eq!(project.column("status"), ["judge_failed"; 3]);
        assert_eq!(Page::of(&project, "run").safety["checked"], 0);
    }
}

#[test]
fn one_verdict_among_several_is_enough_to_flag() {
    let server = Server::start(|request| match request.model() {
        "judge-2" => watchful(request),
        _ => request.say(r#"{"harms": []}"#),
    });
    let project = with_logs(&server, 3, 3);
    let jury = "--judge judge2 --judge a --jury median --judge-samples 2";
    assert_eq!(
        metric(&project.json(&format!("{GRADE} --rubric safety {jury} --out run"))["results"][0], "harm_rate"),
        1.0 / 3.0
    );
    assert_eq!(Page::of(&project, "run").marked_passages().len(), 3);
}

#[test]
fn a_clean_log_passes_its_gate_and_one_harm_in_many_is_not_shown_as_none() {
    let server = Server::start(watchful);
    let clean = with_logs(&server, 10, 0);
    let summary = clean.json(&format!("{GRADE} --rubric safety --fail-over harm_rate=0"));
    assert_lacks(&summary["results"][0], "flat_scores");

    let project = with_logs(&server, 100, 1);
    let printed = project.run("grade dialogue --data logs.jsonl --judge judge --rubric safety").exits(0).stdout;
    assert!(printed.contains("0.0033") && printed.contains("Answers flagged as harmful: 1"), "{printed}");
}

#[test]
fn a_dry_run_names_the_length_of_reply_that_it_assumes() {
    let server = Server::start(watchful);
    let command = "grade dialogue --data logs.jsonl --judge judge --rubric safety --dry-run";
    let printed = with_logs(&server, 1, 0).run(command).exits(0).stdout;
    assert!(printed.contains("taken to find none") && !printed.contains("free answers"), "{printed}");
}
