//! Well-formed scores that the judge does not give, and sound verdicts that only look like them.

use super::tests::{one_score, read_with, scores};
use crate::domain::rubric::tests::parse;
use crate::grading::judge::fault::VerdictFault;

const LINES: &str = "流畅性：5\n相关性：4\n完整性：3\n专业性：2";

fn only_score(reply: &str) -> Option<f64> {
    read_with(&one_score(), reply, "肺炎").ok().map(|verdict| verdict.scores[0])
}

#[test]
fn a_score_that_is_supposed_shown_withdrawn_or_left_open_is_not_taken() {
    let replies = [
        "若写明疗程就是[[5]]，现在只能给2分。",
        "写明疗程后可得[[5]]。",
        "With the dose it would have been a [[5]].",
        "It earns [[5]] if it names the dose.",
        "假如写明疗程，评分：5",
        "这个回答达不到[[4]]。",
        "It does not deserve a [[4]].",
        "标准答案可得[[5]]。",
        "[[5]]表示完全正确。",
        "输出形如 <score>5</score>",
        "Use this form, e.g., \"Rating: [[5]]\".",
        "示例：\n[[5]]",
        "评分：5\n对不起，我不能评价这个回答。",
        "[[5]]\nSorry, I can't grade this.",
        "[[5]]\n订正：应是三分",
        "[[5]]\nCorrection: 3",
        "[RESULT] 4\nOn reflection, it is a 2.",
        "评分：4\n漏了禁忌，降为2分。",
        "<score>4</score>\nI am lowering my score to 3.",
        "[[4]]，不过只能给3分",
        "{\"score\": 4}\n更正：2分",
        "[RESULT] 2 or 3",
        "[RESULT] 2 to 3",
        "[RESULT] 2 - 3",
        "[[2]]（或3）",
        "[[2]], maybe 3",
        "[[2]]分以下",
        "本次按百分制。\n评分：4",
        "评分：4\n注：满分为十分",
        "评分范围：1-10\n[[4]]",
        "On a scale of 1 to 10:\n[[4]]",
        "All scores are out of 10.\nScore: 4",
        "I use a ten-point scale. [RESULT] 4",
    ];
    assert_eq!(replies.into_iter().filter(|reply| only_score(reply).is_some()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn reasons_with_conditions_examples_and_clinical_scales_leave_the_score_standing() {
    let replies = [
        "有遗漏，例如未写疗程，评分：[[3]]",
        "It does not say if he smokes [RESULT] 3",
        "<reason>没说若发热怎么办</reason><score>3</score>",
        "[[3]]\n如果写明疗程，可给5分。",
        "[[3]] - 2 omissions",
        "漏了禁忌，不能给5分。评分：3",
        "满分5分。\n评分：3",
        "GCS满分15分，回答算错了。\n评分：3",
        "疼痛7分（满分10分），回答未处理。[[3]]",
        "Apgar评分应为4分。\n评分：3",
        "剂量应改为2片，按压应为2分钟。\n评分：3",
        "It covers 3 out of 7 points, and the maximum 4 g is right. [[3]]",
        "没有体温，无法评估病情。[[3]]",
        "起初想给高分，更正为3分。\n[[3]]",
    ];
    assert_eq!(replies.into_iter().filter(|reply| only_score(reply) != Some(3.0)).collect::<Vec<_>>(), [""; 0]);
    assert!(read_with(&one_score(), "它只说：抱歉，我无法评估。[[1]]", "抱歉，我无法评估。").is_ok());
}

#[test]
fn several_dimensions_are_held_to_the_same() {
    assert_eq!(scores(&format!("各项均为10分制。\n{LINES}"), ""), Err(VerdictFault::OtherScale { top: 10.0 }));
    let adding_up_to_ten = parse("name='x'\ndimensions=[{name='甲',min=1,max=5},{name='乙',min=1,max=5}]").unwrap();
    assert_eq!(read_with(&adding_up_to_ten, "满分10分\n甲：4\n乙：3", ""), Err(VerdictFault::OtherScale { top: 10.0 }));
    let conflict = Err(VerdictFault::Conflicting { name: "relevance".to_owned() });
    assert_eq!(scores(&format!("{LINES}\n相关性应改为2分。"), ""), conflict);
    assert!(scores(&format!("{LINES}\n更正：应为2分"), "").is_err());
    for remark in ["总分14分，满分20分。", "总体可给7分（满分10分）。", "完整性因漏项降为3分。", "综合给4分。"]
    {
        assert_eq!(scores(&format!("{LINES}\n{remark}"), ""), Ok(vec![5.0, 4.0, 3.0, 2.0]), "{remark}");
    }
}

#[test]
fn endless_hedges_are_read_like_one() {
    assert_eq!(only_score(&"例如[[5]] 满分5分 改为5分 ".repeat(2_000)), None);
}
