//! One dialogue that is read from values, and not from a file.

use serde_json::{Value, json};

use crate::domain::notice::{FrontEnd, Language, Refusal, Setting, Wording, Words};
use crate::input::dialogues::{Turns, from_messages, read_answered};
use crate::input::format::file::InputFile;
use crate::input::slices::SliceReader;

fn message(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

fn refusal(messages: &[Value], criteria: Option<&[Value]>) -> Refusal {
    from_messages(messages, None, criteria).err().expect("the dialogue is refused")
}

#[test]
fn values_give_the_dialogue_that_a_file_gives() {
    let messages = [
        message("user", "咳嗽"),
        message("assistant", "<think>…</think>几天？"),
        message("user", " 三天\r\n了 "),
        message("assistant", "多喝水 "),
        message("user", "谢谢"),
    ];
    let criteria = [json!({"criterion": " 建议就医 ", "points": "2"})];
    for (reference, expected) in [(Some(" 休息\r\n饮水 "), Some("休息\n饮水")), (Some(" "), None), (None, None)]
    {
        let dialogue = from_messages(&messages, reference, Some(&criteria)).unwrap();
        assert_eq!(dialogue.case.id, "0");
        assert_eq!(dialogue.case.turns[0].reference.as_deref(), expected);
        let [criterion] = &dialogue.case.turns[0].criteria[..] else { panic!("expected one criterion") };
        assert_eq!(criterion.criterion, "建议就医");
        assert_eq!(criterion.points, 2.0);
        assert_eq!(dialogue.answers, [Some("多喝水".to_owned())]);

        let row = json!({"messages": messages, "reference": reference, "criteria": criteria});
        let in_file =
            read_answered(&InputFile::from_bytes("f", row.to_string()), Turns::Last, &mut SliceReader::default())
                .unwrap();
        assert_eq!(dialogue.case, in_file[0].case);
    }
}

#[test]
fn a_refusal_blames_its_setting_and_speaks_of_no_row() {
    let in_the_api = Wording::new(Language::English, FrontEnd::Api);
    let empty_question = refusal(&[message("user", " "), message("assistant", "好")], None);
    assert_eq!(empty_question.setting(), Some(Setting::Messages));
    assert_eq!(empty_question.words(in_the_api), "a user message that is to be answered is empty; fill it in");

    let no_text = refusal(&[message("user", "问"), message("assistant", "好")], Some(&[json!({"points": 1})]));
    assert_eq!(no_text.setting(), Some(Setting::Criteria));
    assert_eq!(no_text.words(in_the_api), "criterion 1: it has no `criterion` text; add it");
}
