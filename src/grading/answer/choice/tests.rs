//! Replies to exams, and the letters that are read from them.

use super::read;
use crate::domain::key::Key;
use crate::grading::answer::reading::ReplyEnd;
use crate::text::thinking::without_thinking;

/// The texts of these options are easily taken for letters.
const VITAMINS: [&str; 5] = ["维生素B12", "维生素A", "B超", "C肽", "以上都不是"];
const LUNGS: [&str; 5] = ["肺炎", "肺结核", "肺癌", "哮喘", "气胸"];

fn single_answer(options: [&str; 5]) -> Key {
    Key { options: ('A'..).zip(options).collect(), multiple: Some(false), ..Key::default() }
}

fn multiple_answer(options: [&str; 5]) -> Key {
    Key { multiple: Some(true), ..single_answer(options) }
}

#[track_caller]
fn assert_choices(key: &Key, expected: &str, replies: &[&str]) {
    let mut misread = Vec::new();
    for reply in replies {
        let letters = read(without_thinking(reply), "", key, ReplyEnd::Complete).unwrap_or_default().to_string();
        if letters != expected {
            misread.push(format!("`{letters}` from: {reply}"));
        }
    }
    assert!(misread.is_empty(), "expected `{expected}`, but read\n{}", misread.join("\n"));
}

#[test]
fn one_answer_is_read_in_every_usual_form() {
    let replies = [
        "D",
        "d",
        "Ｄ",
        "D。",
        "(D)",
        "**D**",
        "【D】",
        "D. C肽",
        "D、C肽",
        "D C肽",
        "选D",
        "选项D",
        "D项",
        "答案：D",
        "答案:d",
        "答案是Ｄ。",
        "答：D",
        "**答案：** D",
        "**答案**：**D**",
        "【答案】D",
        "## 答案\n\nD",
        "正确答案为（D）。",
        "答案是 D 选项",
        "答案：D. C肽",
        "答案应该选D",
        "Answer: D",
        "The answer is (d).",
        "The correct option is **D**.",
        "Final answer: D because A is wrong",
        "I would choose D.",
        r"\boxed{D}",
        r"$\boxed{\text{D}}$",
        "<answer>D</answer>",
        "<answer>\nd\n</answer>",
        r#"{"answer": "D"}"#,
        "```json\n{\"reason\": \"A不对\", \"答案\": \"D\"}\n```",
        "<think>答案是A</think>D",
        "答案是A吗？\n</think>\n选D",
        "答案：A\n更正：看错了题干。\n答案：D",
        "答案是A。不对，应该选D。",
        "答案：A。更正为D",
        "The answer is A. Wait, the answer is D.",
        "答案是D，A项错误。",
        "答案：D，B和C均不正确",
        "答案：D\nA. 维生素B12：错误\nB. 维生素A：错误",
        "答案：D。如果是儿童则应选A。",
        "答案：D\n解析：本题容易误选A，也不能选B。",
        "答案不是A，答案是D",
        "答案：D\n答案解析：A项错误",
        "D\n理由：A和B都与此无关。",
        "A项和B项都不符合题意，故选D",
        "先做B超而不是CT，所以选D。",
        "A、B两项可排除。因此最合适的是D。",
        "综上，D是正确答案。",
        "D is correct.",
        "Answer: Because insulin is low, this fits. 答案：D",
        "C肽",
        "应测定C肽。",
        "答案是C肽",
        "不是维生素A，而是C肽",
        "答案是胰岛功能指标（D）",
    ];
    assert_choices(&single_answer(VITAMINS), "D", &replies);
    assert_choices(&single_answer(VITAMINS), "C", &["B超", "答案：B超", "首选B超。", "答案是Ｂ超检查"]);
    assert_choices(
        &single_answer(VITAMINS),
        "A",
        &["维生素B12", "答案：A", "Answer: A", "A because it fits.\nAnswer: A"],
    );
}

#[test]
fn several_answers_are_a_set_however_they_are_joined() {
    let replies = [
        "BD",
        "DB",
        "bd",
        "B,D",
        "B D",
        "答案：BD",
        "答案：B、D",
        "答案：B，D。",
        "答案：B和D",
        "答案：B/D",
        "答案：D、B",
        "答案：(B)(D)",
        "答案：B；D",
        "答案是选项B和选项D",
        "Answer: B and D",
        "The answers are B, D.",
        r#"{"answer": ["B", "D"]}"#,
        r"\boxed{B, D}",
        "答案：**B**、**D**",
        "答案：B. 维生素A，D. C肽",
        "答案：\nB. 维生素A\nD. C肽",
        "答案：B、D均正确",
        "维生素A、C肽",
        "A错误，B正确，C错误，D正确。",
    ];
    assert_choices(&multiple_answer(VITAMINS), "BD", &replies);
    assert_choices(&multiple_answer(VITAMINS), "BCD", &["答案：B-D", "Answer: B, C, and D"]);
    assert_choices(&single_answer(VITAMINS), "BD", &["答案：B或D", "答案：BD", "B、D"]);
}

#[test]
fn a_letter_that_is_no_answer_is_not_read_as_one() {
    let replies = [
        "",
        "需要先做CT和ECG。",
        "缺少CRP和B族维生素的数据，不能判断。",
        "Answer: Cannot be decided",
        "Answer: A patient like this needs care.",
        "The answer is a matter of debate.",
        "Bad question.",
        "答案：无法确定",
        "答案应该是B。但题目有误。\n【答案】无正确答案",
        "A型血不能输给B型血的人。",
        "<think>答案是B",
        "A. 维生素B12：不符合\nB. 维生素A：不符合",
        "答案：CT",
        "答案是ACEI类药物",
        "维生素A和C肽都有可能，需要更多信息。",
        "不是C肽",
    ];
    assert_choices(&single_answer(VITAMINS), "", &replies);
    assert_eq!(read("我们先看B超，它", "", &single_answer(VITAMINS), ReplyEnd::CutOff), None);
    assert_eq!(read("答案：B\n解析：因为", "", &single_answer(VITAMINS), ReplyEnd::CutOff).unwrap().to_string(), "B");
}

#[test]
fn a_list_is_read_to_its_end_and_no_further() {
    assert_choices(
        &multiple_answer(LUNGS),
        "ABD",
        &[
            "答案：\n- A\n- B\n- D",
            "答案：\n1. A\n2. B\n3. D",
            "答案：\n* **A. 肺炎**\n* **B. 肺结核**\n* **D. 哮喘**\n\nC不对。",
            "答案：\nA. 肺炎：可有咳嗽\nB. 肺结核：常见\nD. 哮喘：夜间明显",
            "答案：A. 肺炎：常见\nB. 肺结核：常见\nD. 哮喘：少见",
            "正确答案如下：\n\n(1) A. 肺炎\n   多见于冬季\n(2) B. 肺结核\n(3) D. 哮喘",
            "A. 肺炎：正确\nB. 肺结核：正确\nC. 肺癌：错误\nD. 哮喘：正确\nE. 气胸：错误",
            "A. 肺炎\nB. 肺结核\nD. 哮喘",
            "答案：A. 感染；B. 痨病；D. 喘息",
            "The answers are A, B, and D because they all cause cough.",
            "答案：A B D 解析：略",
            "答案：A（常见）、B（少见）、D",
            "A.B.D",
            "答案：A|B|D",
            "答案：A·B·D",
            "答案：A, B, D (C is wrong)",
            "答案：A, B, D <|im_end|>",
            "答案：ABD\n解析：有咳嗽，故选A。有低热，故选B。",
            "答案：A-B-D",
            "\\boxed{\\text{A}, \\text{B}, \\text{D}}",
            "$\\boxed{A,\\,B,\\,D}$",
            "\\boxed{A}, \\boxed{B}, \\boxed{D}",
            "<answer>A</answer>\n<answer>B</answer>\n<answer>D</answer>",
            "有咳嗽，故选A。有低热，故选B。无消瘦，故不选C。有喘息，故选D。",
            "答案：ABD（CE错误）",
            "ABD（C、E错误）",
            "答案：A，B，D，E错误",
            "答案：A、B、D，E项见于外伤",
            "答案：ABD\nE. 气胸：见于外伤",
            "答案：A，B，D是常见病因",
            "Answer: A, B, D. C and E are wrong.",
            "{\n  \"answer\": [\n    \"A\",\n    \"B\",\n    \"D\"\n  ]\n}",
            "答案：\n- 肺炎\n- 肺结核\n- 哮喘",
        ],
    );
    assert_choices(&multiple_answer(LUNGS), "AB", &["The answer is both A and B.", "Both A and B are correct."]);
    assert_choices(&single_answer(LUNGS), "BD", &["答案：DB", "\\boxed{B} 或 \\boxed{D}"]);
}

#[test]
fn a_correction_replaces_what_it_corrects() {
    assert_choices(
        &single_answer(LUNGS),
        "B",
        &[
            "答案：A。不对，应该是B",
            "答案是A。重新考虑后应为B。",
            "答案：A\n抱歉，正确的是B。",
            "答案是A。正确的是B",
            "The answer is A. Wait, actually it's B.",
            "Answer: A\nCorrection: B",
            "答案：A\n更正：B",
            "A\n等等，我看错了，是选B。",
            "<answer>A</answer> Sorry, it should be B.",
            "\\boxed{A}\n答案：B",
            "答案：A，改为B",
            "The answer is A. Hmm, no, B is correct.",
            "答案可能是A。综合考虑，选B。",
            "答案是A。不对，起病太慢。所以是B。",
        ],
    );
    assert_choices(&multiple_answer(LUNGS), "B", &["故选A。不对，应该选B。"]);
}

#[test]
fn an_explanation_does_not_replace_the_answer() {
    assert_choices(
        &single_answer(LUNGS),
        "B",
        &[
            "{\"answer\": \"B\", \"reason\": \"儿童的答案是A\"}",
            "{\"answer\": \"B\"}\n在儿童中，答案是A。",
            "<answer>B</answer>\nA. 肺炎起病更急",
            "<answer>B</answer> Otherwise the answer is A.",
            "答案：B\n解析：答案A是急性病。",
            "Answer: B. Answer A is a distractor.",
            "Answer: B\nIncorrect answers: A, C",
            "Answer: B\nOther answers:\nA. 肺炎",
            "B为正确答案\nA. 肺炎：起病急",
            "答案：B\n解析：高热者应选A。",
            "答案：B\nA不对，应为肺炎的表现。",
            "答案：B。有人认为答案是A。",
            "答案：B\n错误选项：A",
            "Answer: B. It resembles pneumonia, but A is acute.",
            "B\n解析：高热者应选A。",
            "A. 肺炎：不符合\nB. 肺结核：符合\nC. 肺癌：不符合",
        ],
    );
}

#[test]
fn decoration_and_other_wordings_hide_no_answer() {
    assert_choices(
        &single_answer(LUNGS),
        "B",
        &[
            "\\(B\\)",
            "```\nB\n```",
            "```text\nB\n```",
            "答：B。因为A起病急。",
            "B 低热盗汗是其特点。",
            "我认为是B，因为有盗汗。",
            "不能确定，但我倾向于B。",
            "The best option is B, given the sweats.",
            "I'd go with B.",
            "It is not A but B.",
            "THE ANSWER IS B",
            "FINAL ANSWER: OPTION B",
            "<B>",
            "〔B〕",
            "‘B’",
            "<b>B</b>",
            "答案：✅ B",
            "B ✅",
            "> B",
            "{\"option\": \"B\"}",
            "表现非常符合肺结核",
            "胸部不适提示肺结核",
            "不是肺炎而是肺结核",
            "答案不是A而是B",
            "患者无法平卧，考虑肺结核。",
            "肺炎可以排除，考虑肺结核。",
            "如果只能选一个，我选B。",
            "答案B",
            "Therefore, B.",
            "要看是否盗汗所以答案是B",
            "The answer is B. A is correct in children.",
        ],
    );
    assert_choices(
        &single_answer(LUNGS),
        "A",
        &[
            "The answer is A based on the film.",
            "The answer is A given the fever.",
            "The answer is A owing to the fever.",
            "A. 肺炎：起病急。",
        ],
    );
}

#[test]
fn a_letter_that_is_only_weighed_or_part_of_a_term_is_no_answer() {
    assert_choices(
        &single_answer(LUNGS),
        "",
        &[
            "A. 肺炎：起病急，常有",
            "如果答案是A，那么应有高热。",
            "如果答案是A",
            "首先看答案A",
            "首先看答案A，它起病急。",
            "不应该选A",
            "我不会选择A。",
            "无法确定答案是A还是B",
            "无法确定是A还是B。",
            "I cannot determine whether the answer is A or B.",
            "I would not choose A.",
            "肺炎可以排除",
            "肺炎的表现很多，请提供更多信息。",
            "答案：B 超",
            "答案是 AB 型",
            "答案：C 反应蛋白",
            "Answer: D-dimer",
            "The answer is C-reactive protein.",
            "Answer: B cells",
            "Answer: E. coli",
            "The answer is a 2-week course.",
            "A. 肺炎\nB. 肺结核\nC. 肺癌\nD. 哮喘\nE. 气胸",
        ],
    );
}

#[test]
fn a_walk_that_broke_off_has_chosen_nothing() {
    for reply in ["A. 肺炎：起病急。", "A. 肺炎\n起病急，", "A. 肺炎：常见\nB. 肺结核：也"] {
        for key in [single_answer(LUNGS), multiple_answer(LUNGS)] {
            assert_eq!(read(reply, "", &key, ReplyEnd::CutOff), None, "{reply}");
        }
    }
}

#[test]
fn a_reply_that_loops_is_read_like_one_round_of_it() {
    for (round, expected) in [("不选A", ""), ("如果答案是A", ""), ("不是肺炎", ""), ("B、", "B"), ("答案是B ", "B")]
    {
        let reply = round.repeat(5000);
        let letters = read(&reply, "", &single_answer(LUNGS), ReplyEnd::Complete).unwrap_or_default();
        assert_eq!(letters.to_string(), expected, "{round}");
    }
}
