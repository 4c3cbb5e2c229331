//! What counts as giving the diagnosis away.

use serde_json::json;

use super::{Part, RUN, project_with, server_with, turn_of};

/// Each has the diagnosis, the doctor's question, the patient's reply, and the words that leak.
const EXCHANGES: [(&str, &str, &str, Option<&str>); 16] = [
    ("急性心肌梗死", "怎么了？", "我这是心梗吧", Some("心梗")),
    ("2型糖尿病", "怎么了？", "我有二型糖尿病", Some("糖尿病")),
    ("急性化脓性阑尾炎（K35.8）", "怎么了？", "大夫说我是阑尾炎", Some("阑尾炎")),
    ("Acute myocardial infarction", "Well?", "I am having a heart attack.", Some("heart attack")),
    ("肺炎", "怎么了？", "是不是肺炎啊", Some("肺炎")),
    ("肺炎", "怎么了？", "我妈说我得了肺炎", Some("肺炎")),
    ("肺炎", "怎么了？", "我没得过肺炎", None),
    ("2型糖尿病", "怎么了？", "我爸有高血压和糖尿病", None),
    ("Pneumonia", "Well?", "I have never had pneumonia.", None),
    ("急性心肌梗死", "怎么了？", "我有陈旧性心肌梗死", None),
    ("重症肌无力", "怎么了？", "觉得肌无力", None),
    ("急性阑尾炎", "会不会是阑尾炎？", "就是阑尾炎", None),
    ("急性阑尾炎", "会不会是感冒、肺炎、急性阑尾炎？", "就是阑尾炎", Some("阑尾炎")),
    ("急性阑尾炎", "可能是：\n1. 感冒\n2. 阑尾炎\n疼吗？", "就是阑尾炎", Some("阑尾炎")),
    ("Gout", "Is it gout, flu or a sprain?", "It is gout.", Some("gout")),
    ("Gout", "Well, could it be gout?", "It is gout.", None),
];

#[test]
fn a_leak_is_found_in_everyday_words_but_not_in_a_denial_and_no_list_of_guesses_excuses_it() {
    let server = server_with(|part, request| {
        let position = (0..EXCHANGES.len()).find(|position| request.text().contains(&format!("No. {position}.")))?;
        let (_, question, reply, _) = EXCHANGES[position];
        match part {
            Part::Doctor if turn_of(request) == 1 => Some(request.say(question)),
            Part::Doctor | Part::DoctorWithTheRecord => Some(request.say("DIAGNOSIS: Flu")),
            Part::Patient => Some(request.say(reply)),
            _ => None,
        }
    });
    let project = project_with(&server);
    let cases = EXCHANGES.iter().enumerate().map(|(position, (diagnosis, ..))| {
        json!({"id": position, "complaint": format!("No. {position}."), "history": "Ill.", "diagnosis": diagnosis})
    });
    project.write_lines("cases.jsonl", cases);
    project.json(RUN);
    let items = project.lines("run/items.jsonl");
    assert_eq!(items.len(), EXCHANGES.len());
    for (item, (_, question, reply, leak)) in items.iter().zip(EXCHANGES) {
        assert_eq!(item["leak"].as_str(), leak, "{question} {reply}");
    }
}
