//! Replies with thinking in every form, and the answer in each.

use proptest::prelude::*;

use super::markers::{FIRST_RELEASED, KNOWN};
use super::{Cut, OwnMarkers, Thinking, as_first_released, control_token_in, without_thinking};

#[track_caller]
fn assert_answers(answer: &str, replies: &[&str]) {
    for reply in replies {
        assert_eq!(without_thinking(reply), answer, "{reply}");
    }
}

#[test]
fn thinking_is_removed_in_every_form() {
    assert_answers(
        "肺炎",
        &[
            "<think>先想想</think>\n肺炎",
            "<think>a</think><think>b</think>肺炎",
            "<thinking>a</thinking> 肺炎",
            "肺炎<think>对吗</think>",
            "<unused94>thought\n像结核<unused95>肺炎<end_of_turn>",
            "<|channel>thought\n像结核\n<channel|>肺炎<turn|>",
            "<|channel>thought\n<channel|>肺炎",
            "<|channel|>analysis<|message|>TB?<|end|><|start|>assistant<|channel|>final<|message|>肺炎<|return|>",
            "<|start|>assistant<|channel|>analysis<|message|>TB?<|end|><|start|>assistant<|channel|>final \
             <|constrain|>json<|message|>肺炎",
            "<|channel|>final<|message|>肺炎",
            "analysisCould be TB.assistantfinal肺炎",
            "analysis像结核assistantcommentary查一下assistantfinal肺炎",
            "<seed:think>像结核<seed:cot_budget_reflect>9</seed:cot_budget_reflect></seed:think>肺炎<seed:eos>",
            "<|begin_of_thought|>\n像结核\n<|end_of_thought|>\n\n<|begin_of_solution|>\n肺炎\n<|end_of_solution|>",
            "<|START_THINKING|>TB?<|END_THINKING|><|START_RESPONSE|>肺炎<|END_RESPONSE|>",
            "[unused16]像结核[unused17]肺炎[unused10]",
            "## Thinking\r\n\r\n### 鉴别\r\n像结核\r\n\r\n## Final Response\r\n\r\n肺炎",
            "Here is my thought process: TB? Here is my response: 肺炎",
        ],
    );
}

#[test]
fn a_closing_marker_alone_ends_the_thinking() {
    assert_answers(
        "肺炎",
        &[
            "先想想\n</think>\n肺炎",
            "thought\n像结核<unused95>肺炎",
            "像结核<channel|>肺炎",
            "TB?<|end|><|start|>assistant<|channel|>final<|message|>肺炎",
            "We need an analysis of the film.assistantfinal肺炎",
        ],
    );
}

#[test]
fn thinking_that_never_closes_leaves_no_answer() {
    assert_answers(
        "",
        &[
            "<think>先想想，还没想完",
            "<think>草稿\n## Final Response\n结核",
            "<unused94>thought\n像结核",
            "<|channel>thought\n像结核",
            "<|start|>assistant<|channel|>analysis<|message|>TB?",
            "analysisThe film shows",
            "## Thinking\n\n像结核",
        ],
    );
}

#[test]
fn an_answer_that_only_resembles_thinking_is_kept_whole() {
    for answer in [
        "血钾<3.5 需补钾",
        "It wrote <think>x</think> in its answer.",
        "{\"reason\": \"含有<think>标签\"}",
        "analysis of the sputum shows bacilli",
        "Analysis: pneumonia",
        "## Thinking errors in diagnosis\n\nAnchoring is one.",
        "## Assessment\n\nFever.\n\n## Final Response\n\nRest.",
        "Advice.\n\n## Thinking\n\nMemory may be slow after a stroke.",
        "Here is my thought process: the fever suggests pneumonia.",
        "肺炎<|im_end|>",
    ] {
        assert_eq!(without_thinking(answer), answer);
    }
}

#[test]
fn each_cut_is_told_by_its_kind() {
    for (reply, answer, cut) in [
        ("\u{feff}<think>像结核</think>肺炎", "肺炎", Cut::Thinking),
        ("\u{200b} \u{2060}<Think>像结核</Think>肺炎", "肺炎", Cut::Thinking),
        ("\u{feff}## Thinking\n像结核\n## Final Response\n肺炎", "肺炎", Cut::Thinking),
        ("\u{200b}analysis像结核assistantfinal肺炎", "肺炎", Cut::Thinking),
        ("\u{feff}<THINKING>像结核", "", Cut::Thinking),
        ("肺炎<think>甲</think>\n<think>乙</think>\u{200b}", "肺炎", Cut::Thinking),
        ("收到！\n<think>像结核</think>\n肺炎", "肺炎", Cut::LeadIn),
        ("Sure. <seed:think>TB?</seed:think> 肺炎", "肺炎", Cut::LeadIn),
        ("<think>甲</think>再看看<think>像结核。</think>肺炎", "肺炎", Cut::LeadIn),
        ("您好\n## Thinking\n像结核\n## Final Response\n肺炎", "肺炎", Cut::LeadIn),
        ("肺炎\n<think>也许是结核", "肺炎", Cut::UnclosedEnd),
        ("<think>甲</think>肺炎。<unused94>也许是结核", "肺炎。", Cut::UnclosedEnd),
        ("像结核</THINK>肺炎", "肺炎", Cut::LoneClosing),
        ("<think>最后要写</think>才对。像结核。</think>肺炎", "肺炎", Cut::LoneClosing),
        ("<think>甲。</think>像结核\n</think>\n肺炎", "肺炎", Cut::LoneClosing),
        ("<think>甲</think>肺炎。别管</think>这个标记。", "肺炎。别管</think>这个标记。", Cut::Thinking),
        ("<think>甲。</think>肺炎。</think>是标记。", "肺炎。</think>是标记。", Cut::Thinking),
        ("<think>甲</think>用<think>和</think>包住思考", "用<think>和</think>包住思考", Cut::Thinking),
        ("甲。\n</think>\n肺炎，见 </thought> 之后", "肺炎，见 </thought> 之后", Cut::LoneClosing),
    ] {
        let separated = Thinking::default().separate(reply);
        assert_eq!((separated.answer, separated.cut), (answer, cut), "{reply}");
    }
}

#[test]
fn an_answer_with_a_marker_of_its_own_is_kept_whole_and_draws_a_warning() {
    let long = "先拍胸片，再查血常规。".repeat(5) + "\n<think>像结核</think>\n三天后复诊。";
    for answer in [
        "按肺炎治疗。\n\n## Final Response\n仅供参考",
        "思考以 `</think>` 结束。",
        "例：\n```xml\n<think>\n甲\n</think>\n```\n如上。",
        "诊断：肺炎\n<reasoning>有湿啰音</reasoning>\n治疗：抗感染",
        &long,
    ] {
        assert_eq!(without_thinking(answer), answer);
        assert!(control_token_in(answer).is_some(), "{answer}");
    }
}

#[test]
fn a_models_own_markers_work_like_the_known_ones() {
    let own = OwnMarkers::new("【推演】\n", "\n【结论】");
    let thinking = Thinking::new(Some(&own));
    for (reply, answer) in [
        ("【推演】像结核【结论】肺炎", "肺炎"),
        ("像结核\n【结论】肺炎", "肺炎"),
        ("【推演】像结核", ""),
        ("<think>像结核</think>肺炎", "肺炎"),
    ] {
        assert_eq!(thinking.answer_in(reply), answer);
    }
    assert!(thinking.own_markers_change("像结核【结论】肺炎"));
    assert!(!thinking.own_markers_change("<think>像结核</think>肺炎"));
}

#[test]
fn a_draft_before_or_inside_later_thinking_is_dropped_from_a_verdict() {
    let thinking = Thinking::default();
    assert_eq!(thinking.after_all_in("5分<unused94>thought\n太高<unused95>3分"), "3分");
    assert_eq!(thinking.after_all_in("好的。<unused94>thought\n5分"), "好的。");
}

#[test]
fn megabytes_of_markers_are_removed() {
    for markers in KNOWN.iter().take(FIRST_RELEASED + 2) {
        assert_eq!(without_thinking(&(markers.closing.repeat(20_000) + "肺炎")), "肺炎");
    }
    let quoted_first = "</thinking>".repeat(100_000) + "甲<think>乙</think>" + &" ".repeat(1_000_000) + "丙";
    assert!(without_thinking(&quoted_first).starts_with("甲<think>"));
    for piece in ["甲<think>", "甲。<think>乙</think>", "<THINK>乙</THINK>", "\u{200b}</think>", "甲\n</think>\n"]
    {
        assert!(without_thinking(&format!("丙{}肺炎", piece.repeat(50_000))).ends_with("肺炎"), "{piece}");
    }
}

#[test]
fn control_tokens_are_told_from_clinical_text() {
    for (answer, token) in [
        ("肺炎<|im_end|>", "<|im_end|>"),
        ("<｜Assistant｜>肺炎", "<｜Assistant｜>"),
        ("像结核</inner_monologue>肺炎", "</inner_monologue>"),
        ("甲<think>乙</think>丙", "<think>"),
        ("<unused7>像结核<unused8>肺炎", "<unused7>"),
        ("<plan>像结核</plan>肺炎", "<plan>"),
        ("thought\n像结核。肺炎", "thought"),
    ] {
        assert_eq!(control_token_in(answer), Some(token));
    }
    for answer in
        ["血钾<3.5或>5.5", "|<5|>10|", "<b>肺炎</b>可能", "<answer>B</answer>因为", "<|begin_of_box|>B<|end_of_box|>"]
    {
        assert_eq!(control_token_in(answer), None, "{answer}");
    }
}

/// The first release's rule, stated without regard to time.
fn plainly_as_first_released(content: &str) -> &str {
    let text = content.trim();
    for markers in &KNOWN[..FIRST_RELEASED] {
        let opened = text.find(markers.opening);
        let Some((through_thinking, after)) = text.split_once(markers.closing) else {
            if opened == Some(0) {
                return "";
            }
            continue;
        };
        match opened {
            Some(opened) if 0 < opened && opened < through_thinking.len() => {
                if after.is_empty() {
                    return plainly_as_first_released(&text[..opened]);
                }
            }
            _ => return plainly_as_first_released(after),
        }
    }
    text
}

proptest! {
    #![proptest_config(crate::seeded_cases(2000))]

    #[test]
    fn replies_with_the_first_releases_tags_are_read_as_it_read_them(
        reply in r"(</?think>|</?thought>|\[/?THINK\]|◁/?think▷|甲|a| |\n){0,12}",
    ) {
        prop_assert_eq!(as_first_released(&reply), plainly_as_first_released(&reply));
    }

    #[test]
    fn nothing_is_cut_without_being_counted(
        reply in r"(</?think>|</?THINK>|</?reasoning>|## Thinking\n|## Final Response\n|甲|。|`| |\n|\u{feff}){0,12}",
    ) {
        let separated = Thinking::default().separate(&reply);
        prop_assert_eq!(separated.cut == Cut::Nothing, separated.answer == reply.trim());
    }

    /// Another reading would change the cache keys of calls that were paid for.
    #[test]
    fn one_block_and_an_answer_are_read_as_the_first_release_read_them(
        reply in r"(<think>)?[甲a。 \n]{0,5}</think>[乙b。 \n\u{200b}]{0,5}|[乙b。 \n]{0,5}<think>[甲a。 \n]{0,5}</think>",
    ) {
        prop_assert_eq!(without_thinking(&reply), plainly_as_first_released(&reply));
    }
}
