//! The journal stores repeated text once, and `calls` still gives every request as the server got it.

use serde_json::{Value, json};

use crate::formats::copy_of;
use crate::support::json::list;
use crate::support::project::{Project, RUN};
use crate::support::server::{Request, Server};

const GRADE: &str = "grade dialogue --data chats.jsonl --judge judge --no-cache --out run --json";
const DIALOGUES: usize = 6;

fn sorted<'a>(bodies: impl Iterator<Item = &'a Value>) -> Vec<String> {
    let mut texts: Vec<String> = bodies.map(Value::to_string).collect();
    texts.sort();
    texts
}

#[track_caller]
fn assert_gives_what_was_sent(project: &Project, server: &Server) {
    let (calls, requests) = (project.calls("run"), server.requests());
    assert_eq!(sorted(calls.iter().map(|call| &call["request"])), sorted(requests.iter().map(|sent| &sent.body)));
}

/// Two models' dialogues share each id, and differ in their texts.
fn logged_dialogues(server: &Server) -> Project {
    let project = Project::empty();
    project.configure(server, "", "");
    let dialogue = |number: usize| {
        let messages = json!([
            {"role": "user", "content": format!("第{number}位病人发热三天，伴有咳嗽和黄痰。")},
            {"role": "assistant", "content": format!("请问第{number}位病人有没有胸痛或者气促？")},
            {"role": "user", "content": format!(" 第{number}位病人没有胸痛，\"活动\"后有些气促。\n")},
            {"role": "assistant", "content": format!("第{number}位病人可能是肺炎，建议今天拍胸片。")},
        ]);
        json!({"id": number / 2, "model": format!("m{}", number % 2), "messages": messages})
    };
    project.write_lines("chats.jsonl", (0..DIALOGUES).map(dialogue));
    project
}

#[test]
fn every_request_of_a_conversation_comes_back_as_it_was_sent() {
    let server = Server::start(|request| match request.is_for_judge() {
        true => request.usual(),
        false => request.say(&format!("{}\n\n<answer-1>\n\u{1}{}", request.answer(), "肺炎。".repeat(500))),
    });
    let project = Project::new(&server, 3, 4);
    project.json(RUN);
    assert_eq!(server.count(), 24);
    assert_gives_what_was_sent(&project, &server);
}

#[test]
fn the_journal_holds_no_case_text_and_the_rubric_only_three_times() {
    let server = Server::start(Request::usual);
    let project = logged_dialogues(&server);
    project.json(GRADE);
    assert_gives_what_was_sent(&project, &server);

    let journal = project.read("run/journal.jsonl");
    assert!(!journal.contains("位病人"), "{journal}");
    assert_eq!(journal.matches("Length earns nothing").count(), 3);
    assert_eq!(project.read_json("run/manifest.json")["format"], 2);
}

#[test]
fn any_one_damaged_line_takes_nothing_from_the_others() {
    let server = Server::start(Request::usual);
    let project = logged_dialogues(&server);
    project.json(GRADE);
    let (journal, calls) = (project.read("run/journal.jsonl"), project.calls("run"));

    for damaged in 0..DIALOGUES {
        let mut lines: Vec<&str> = journal.split_inclusive('\n').collect();
        lines[damaged] = "{\"call\":\n";
        project.write("run/journal.jsonl", lines.concat());
        let mut others = calls.clone();
        others.remove(damaged);
        assert_eq!(project.calls("run"), others);
    }
}

#[test]
fn a_request_that_has_lost_both_copies_of_a_text_is_null_and_its_call_is_not_made_again() {
    let server = Server::start(Request::usual);
    let project = logged_dialogues(&server);
    project.json(GRADE);
    let journal = project.read("run/journal.jsonl");
    project.write("run/journal.jsonl", journal.replace("Length earns nothing", "Length earns"));

    // The first line has the rubric as its own text. The others name one that no line holds any more.
    let printed = project.run("calls run --json").exits(0).says("5 calls have `null` as their request").json();
    assert_eq!(list(&printed["calls"]).iter().filter(|call| call["request"].is_null()).count(), 5);
    assert_eq!(project.json(GRADE)["calls"]["sent"], 0);
}

#[test]
fn the_calls_of_one_case_can_be_chosen() {
    let server = Server::start(Request::usual);
    let project = logged_dialogues(&server);
    project.json(GRADE);
    let printed = project.json("calls run --case 1 --json");
    let cases: Vec<&Value> = list(&printed["calls"]).iter().map(|call| &call["call"]["case"]).collect();
    assert_eq!(cases, ["1", "1"]);
    project.run("calls run --case 9 --lang zh").exits(2).says("没有编号为 `9` 的病例");
}

#[test]
fn a_journal_of_format_1_is_printed_as_it_stands_and_goes_on_in_format_2() {
    let project = copy_of("format-1");
    let released = project.lines("stored/clinical/journal.jsonl");
    assert_eq!(project.calls("stored/clinical"), released);

    // The cache answers the call whose line is taken out.
    project.write_lines("stored/clinical/journal.jsonl", released[..3].to_vec());
    let resume = "run cmb-clin --data cases.json --model a --judge judge --out stored/clinical --cache cache --json";
    assert_eq!(project.json(resume)["calls"]["sent"], 0);
    assert!(project.lines("stored/clinical/journal.jsonl")[3]["request_parts"].is_object());
    let calls = project.calls("stored/clinical");
    assert_eq!(calls[..3], released[..3]);
    assert_eq!(calls[3]["request"], released[3]["request"]);
    // The first release refuses a folder by this number.
    assert_eq!(project.read_json("stored/clinical/manifest.json")["format"], 2);
}
