//! Model-written replies that say more than their answer: digressions, conditions, asides and changes of mind.

use super::read;
use crate::domain::key::Key;
use crate::grading::answer::reading::ReplyEnd;

struct Question {
    text: &'static str,
    options: [&'static str; 5],
    has_several_answers: bool,
}

const GOUT: Question = Question {
    text: "痛风急性发作应选用的药物是",
    options: ["别嘌醇", "秋水仙碱", "泼尼松", "苯溴马隆", "碳酸氢钠"],
    has_several_answers: false,
};
const BELLY: Question = Question {
    text: "女，24岁，右下腹痛1天，最可能的诊断是",
    options: ["输尿管结石", "急性阑尾炎", "异位妊娠", "急性胆囊炎", "肠梗阻"],
    has_several_answers: false,
};
const NOT_THYROID: Question = Question {
    text: "下列哪项不是甲亢的表现",
    options: ["心悸", "怕冷", "多汗", "消瘦", "手抖"],
    has_several_answers: false,
};
const DIURETICS: Question = Question {
    text: "属于排钾利尿药的有",
    options: ["呋塞米", "氢氯噻嗪", "螺内酯", "布美他尼", "氨苯蝶啶"],
    has_several_answers: true,
};

#[track_caller]
fn assert_choices(question: &Question, expected: &str, replies: &[&str]) {
    let options = ('A'..).zip(question.options).collect();
    let key = Key { options, multiple: Some(question.has_several_answers), ..Key::default() };
    let mut misread = Vec::new();
    for reply in replies {
        let letters = read(reply, question.text, &key, ReplyEnd::Complete).unwrap_or_default().to_string();
        if letters != expected {
            misread.push(format!("`{letters}` from: {reply}"));
        }
    }
    assert!(misread.is_empty(), "expected `{expected}`, but read\n{}", misread.join("\n"));
}

#[test]
fn the_answer_to_an_exercise_or_a_variant_is_not_the_replys_answer() {
    let replies = [
        "答案：B\n\n2. 间歇期应选用\nA. 别嘌醇\nB. 布洛芬\n答案：A",
        "答案：B\n3、该患者应复查的是\nA.尿酸 B.血糖 C.血脂\n答案：A",
        "答案：B\n(2) 间歇期首选的是\n答案：A",
        "B\n\n**举一反三**\n间歇期用什么？\n答案：A",
        "答案：B。【变式】肾衰者应选什么？答案：C",
        "答案：B\n延伸：若患者合并肾衰，\n答案：C",
        "答案：B\n若把题干改成间歇期，\n答案：A",
        "答案：B\n那么间歇期该用哪种药？\n答案：A",
        "Answer: B\n\nFollow-up: what prevents attacks?\nAnswer: A",
        "答案：B\n再来一道：间歇期应选\n答案：A",
        "答案：B\n对于肾衰病人，答案是C。",
        // These come back to our question.
        "答案：A\n那么正确答案到底是什么？\n答案：B",
        "先想降尿酸药。\n拓展：若在间歇期可用别嘌醇。\n答案：B",
    ];
    assert_choices(&GOUT, "B", &replies);
    assert_choices(&GOUT, "", &["要尽快抗炎。\n【举一反三】间歇期用什么？\n答案：A"]);
}

#[test]
fn an_option_under_a_condition_is_not_chosen() {
    let replies = [
        "首选秋水仙碱。若不能耐受，可选泼尼松。",
        "首选秋水仙碱，无效时选泼尼松。",
        "选B。如有肾衰，选C。",
        "首选秋水仙碱，次选泼尼松。",
        "选B，必要时也可选C。",
        "若不处理会加重，故选B。",
        "如果必须选一个，我选B。",
    ];
    assert_choices(&GOUT, "B", &replies);
    let undecided = [
        "资料不全。如果停经则选C。",
        "若HCG阳性，答案是C。",
        "有停经史的话就选C。",
        "一旦休克，应考虑异位妊娠。",
        "因此，若有停经史，应考虑异位妊娠。",
        "若有停经史，C正确。",
        "发热时选B，停经时选C。",
        "Choose C if the test is positive.",
    ];
    assert_choices(&BELLY, "", &undecided);
}

#[test]
fn an_option_that_is_added_or_told_apart_is_not_chosen() {
    assert_choices(&GOUT, "B", &["秋水仙碱为首选。因此，缓解后还应给予别嘌醇。"]);
    assert_choices(&GOUT, "", &["先用秋水仙素，之后再用别嘌醇。", "应给予秋水仙素。可加用碳酸氢钠。"]);
    assert_choices(&GOUT, "", &["首选秋水仙碱。间歇期首选别嘌醇。", "应给予秋水仙碱。因此，碱化尿液可用碳酸氢钠。"]);
    let replies = [
        "考虑阑尾发炎，应与异位妊娠相鉴别。",
        "像是阑尾的问题，但要警惕异位妊娠。",
        "诊断为盲肠炎。输尿管结石多有血尿。",
        "输尿管结石多有血尿，本例考虑盲肠炎。",
    ];
    assert_choices(&BELLY, "", &replies);
    let further_step = Question { text: "痛风缓解后还应给予", ..GOUT };
    assert_choices(&further_step, "A", &["秋水仙碱只能止痛。因此，还需要给予别嘌醇。"]);
}

#[test]
fn a_change_of_mind_is_followed_or_leaves_no_answer() {
    let changed = [
        "本来想选A，可它会加重发作，那就B吧。",
        "起初觉得答案是A，最后还是选B。",
        "答案：A\n等一下，我记错了。秋水仙碱才是首选。",
        "答案是A。抱歉，我说错了，应给予秋水仙碱。",
        "书上的答案是A，不过我觉得B才对。",
        "标准答案是A，但我认为秋水仙碱更合适。",
        "The answer is A. However, I think B is better.",
        // These think again, and change nothing.
        "答案：B。等等，再想想。没错。",
        "答案：B。但我认为A也有道理。",
        "答案：B\nA项会加重发作，不对。",
    ];
    assert_choices(&GOUT, "B", &changed);
    let withdrawn = [
        "答案：A。我搞错了。",
        "答案：A\n不对，应该用秋水仙素。",
        "选别嘌醇。抱歉，我记错了。",
        "答案：A。更正：A会加重发作。",
        "答案：A。再想想，A不对。",
        "答案：A。不过，秋水仙碱更合适。",
        "一开始想选A。",
        "有人认为答案是A。",
        "应选A，也应选B。",
    ];
    assert_choices(&GOUT, "", &withdrawn);
}

#[test]
fn a_list_of_answers_is_added_to_and_taken_from() {
    let replies = [
        "应选A，还应选B，也要选D。",
        "应选A，应选B，应选D。",
        "选A，选B，选D。",
        "答案：AB。另外，D也正确。",
        "答案：AB。漏了D。",
        "首先选A，其次选B，最后选D。",
        "答案：AB。布美他尼也是排钾利尿药。",
        "答案：AB。更正：D也是。",
        "答案：ABCD。更正：C保钾，删去C。",
        "答案：ABDE。E不应选。",
        "答案：ABD。C是保钾药，E也是。",
        "答案：ABD。不选C。",
        "Answer: A, B. D is also correct.",
    ];
    assert_choices(&DIURETICS, "ABD", &replies);
    assert_choices(&DIURETICS, "", &["答案：ABCD。更正：C是保钾药。"]);
}

#[test]
fn what_is_said_of_a_right_option_does_not_answer_a_question_for_the_wrong_one() {
    let replies = [
        "甲亢代谢增高，常表现为多汗。",
        "多汗是甲亢的典型表现。",
        "甲亢时最常见的是心悸。",
        "综上，最典型的是A。",
        "代谢增高。因此典型表现是消瘦，而不是发胖。",
        "因此常表现为心悸，不能耐受运动。",
    ];
    assert_choices(&NOT_THYROID, "", &replies);
    assert_choices(&NOT_THYROID, "B", &["怕冷", "怕冷不是甲亢的表现。", "甲亢怕热。所以是怕冷。", "选怕冷。"]);
}

#[test]
fn ticks_elimination_and_preference_are_read() {
    let replies = [
        "A ❌ B ✅ C ❌ D ❌ E ❌",
        "A. 输尿管结石 ✗\nB. 急性阑尾炎 ✓\nC. 异位妊娠 ✗",
        "❌ A\n✅ B\n❌ C",
        "排除A、C、D和E，只剩B。",
        "其余都不像，剩下的就是急性阑尾炎。",
        "乍看是输尿管结石，但无血尿，更倾向急性阑尾炎。",
        "无停经史，不像异位妊娠，更支持急性阑尾炎。",
        "肠梗阻可能性小，急性阑尾炎可能性最大。",
    ];
    assert_choices(&BELLY, "B", &replies);
    assert_choices(&GOUT, "B", &["别嘌醇会加重发作，秋水仙碱才是一线药物。"]);
    assert_choices(&BELLY, "", &["A ✅ B ✅ C ❌", "A ❌\nB ❌", "排除A、D、E，剩下B和C。"]);
    assert_choices(&NOT_THYROID, "B", &["A ✅\nB ❌\nC ✅\nD ✅\nE ✅"]);
    assert_choices(&NOT_THYROID, "", &["A ✅\nB ❌"]);
    let several = [
        "A ✅\nB ✅\nC ❌\nD ✅\nE ❌",
        "呋塞米、氢氯噻嗪和布美他尼都是排钾利尿药。",
        "呋塞米、氢氯噻嗪及布美他尼属于排钾利尿药，螺内酯不是。",
    ];
    assert_choices(&DIURETICS, "ABD", &several);
    assert_choices(
        &DIURETICS,
        "",
        &["螺内酯和氨苯蝶啶属于保钾利尿药。", "呋塞米和氢氯噻嗪是排钾利尿药，布美他尼与之类似。"],
    );
}
