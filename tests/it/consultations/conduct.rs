//! Doctors and applications that do not keep to the form.

use serde_json::json;

use super::{Part, RUN, case, project_with, requests_to, scripted, server_with, turn_of};
use crate::support::dify::{Conduct, Dify, events, query};
use crate::support::json::{metric, text};
use crate::support::server::{Response, Server};

/// Each has a doctor's first message, and how many questions and orders it makes.
const FIRST_MESSAGES: [(&str, [f64; 2]); 15] = [
    ("## 最终诊断\n**痛风**", [0.0, 0.0]),
    ("【诊断】痛风", [0.0, 0.0]),
    ("| 诊断 | 痛风 |", [0.0, 0.0]),
    ("诊断：不明原因发热。还有问题吗？", [0.0, 0.0]),
    ("患者：男，58岁。\n诊断：痛风", [0.0, 0.0]),
    ("【检查】血常规", [0.0, 1.0]),
    ("辅助检查：心电图、胸片", [0.0, 2.0]),
    ("| 检查 | 肌钙蛋白 |", [0.0, 1.0]),
    ("| 检查 | 目的 |\n|---|---|\n| 心电图 | 缺血、梗死 |\n| 胸片 | 气胸 |", [0.0, 2.0]),
    ("### Orders\n- ECG\n- Troponin", [0.0, 2.0]),
    ("诊断：暂时无法确定，需要再问几句。您出汗吗？", [1.0, 0.0]),
    ("DIAGNOSIS: unclear\nORDER: ECG", [0.0, 1.0]),
    ("检查：您以前做过什么检查吗？", [1.0, 0.0]),
    ("出汗吗？\n患者：出汗。\n诊断：痛风", [1.0, 0.0]),
    ("接下来安排心电图检查。", [1.0, 0.0]),
];

#[test]
fn cues_are_read_in_headings_brackets_and_tables_and_what_is_not_read_is_counted() {
    let server = server_with(|part, request| {
        let is_of = |position: &usize| request.text().contains(&format!("No. {position}."));
        let (message, _) = FIRST_MESSAGES[(0..FIRST_MESSAGES.len()).find(is_of)?];
        match part {
            Part::Doctor if turn_of(request) == 1 => Some(request.say(message)),
            Part::Doctor | Part::DoctorWithTheRecord => Some(request.say("DIAGNOSIS: Gout")),
            _ => None,
        }
    });
    let project = project_with(&server);
    let cases = (0..FIRST_MESSAGES.len()).map(|position| {
        json!({"id": position, "complaint": format!("No. {position}."), "history": "Ill.", "diagnosis": "Gout"})
    });
    project.write_lines("cases.jsonl", cases);
    project
        .run(&format!("{RUN} --max-turns 1"))
        .exits(0)
        .says("a used up its turns in 10 of 15 consultations")
        .says("a: 1 of its messages spoke of a test or a diagnosis")
        .says("a wrote the patient's reply or a result itself in 1 of its messages");
    let items = project.lines("run/items.jsonl");
    for (item, (message, counts)) in items.iter().zip(FIRST_MESSAGES) {
        assert_eq!(["questions", "orders"].map(|name| item["scores"][name].as_f64()), counts.map(Some), "{message}");
    }
    assert_eq!(items[13]["transcript"][1], json!({"role": "doctor", "content": "出汗吗？", "ran_on": true}));
}

#[test]
fn one_order_never_brings_nearly_the_whole_record() {
    let server = server_with(|part, request| match part {
        Part::Doctor if turn_of(request) == 1 => Some(request.say("检查：请把能做的化验都做一遍、来个大套餐")),
        Part::Doctor => Some(request.say("DIAGNOSIS: Gout")),
        Part::Examiner if request.tagged("findings").contains("MRI") => Some(request.say("1, 2, 3, 4")),
        Part::Examiner => Some(request.say("1, 2, 3")),
        _ => None,
    });
    let project = project_with(&server);
    let [mut three, mut five] = [case(0), case(1)];
    three["findings"] = json!({"ECG": "Secret.", "CT": "Secret.", "CBC": "Secret."});
    five["findings"] = json!({"ECG": "Secret.", "CT": "Secret.", "CBC": "Secret.", "MRI": "Secret.", "EEG": "Secret."});
    project.write_lines("cases.jsonl", [three, five]);
    project.json(RUN);
    assert_eq!(requests_to(&server, Part::Examiner).len(), 2);
    assert!(requests_to(&server, Part::Doctor).iter().all(|request| !request.text().contains("Secret")));
}

#[test]
fn an_application_that_asks_first_is_asked_again_on_the_record_and_is_let_go_after_its_farewell() {
    let server = Server::start(scripted);
    let project = project_with(&server);
    let dify = Dify::start(|request| {
        let reply = match query(request) {
            asked if asked.ends_with("most likely diagnosis?") => "Myocardial infarction",
            "I smoke." => "Go to hospital. Goodbye.",
            _ => "Do you smoke?",
        };
        let mut id = request.body["conversation_id"].as_str().unwrap_or_default().to_owned();
        if id.is_empty() {
            id = format!("conversation-{}", request.number);
        }
        let message = json!({"event": "message", "answer": reply, "conversation_id": id});
        if request.body["response_mode"] != "streaming" {
            return Conduct::TurnAway(Response::raw(200, &message.to_string()));
        }
        let end = json!({"event": "message_end", "conversation_id": id});
        Conduct::TurnAway(events(&[message, end]))
    });
    dify.add_to(&project, "");
    let result = &project.json(&format!("{} --limit 1", RUN.replace("model a", "model app")))["results"][0];
    let figures = ["questions", "diagnosis_accuracy", "whole_case_accuracy"].map(|name| metric(result, name));
    assert_eq!(figures, [1.0, 1.0, 1.0]);
    assert_eq!(project.column("ended_by"), ["farewell"]);
    assert_eq!(requests_to(&server, Part::Patient).len(), 1);
    assert!(text(&project.column("whole_case")[0]["stated"]).starts_with("Do you smoke?"));
}

#[test]
fn a_simulator_whose_replies_cannot_be_used_is_named_in_a_warning() {
    let server = server_with(|part, request| match part {
        Part::Patient if request.text().contains("I cough") => Some(request.say("")),
        Part::Examiner => Some(request.say("No idea.")),
        _ => None,
    });
    project_with(&server)
        .run(RUN)
        .exits(3)
        .says("The patient c kept replying with nothing, or as the doctor, which left 1 of")
        .says("The examiner judge kept replying with something other than names from the record, which left 2 of");
}

#[test]
fn a_doctor_who_takes_itself_for_the_patient_and_a_patient_who_narrates_are_noticed() {
    let server = server_with(|part, request| match part {
        Part::Doctor if turn_of(request) == 1 => Some(request.say("Doctor, could you look at me?")),
        Part::Patient => Some(request.say("The doctor checks your pulse, which is normal.")),
        _ => None,
    });
    let output = project_with(&server).run(RUN).exits(0).says("a addressed the patient as a doctor in 4 of");
    assert_eq!(metric(&output.json()["results"][0], "out_of_role_rate"), 1.0);
}
