//! Model-written explanations without an answer line, and the letters that are read from them.

use super::read;
use crate::domain::key::Key;
use crate::grading::answer::reading::ReplyEnd;

const ANAEMIA: [&str; 5] = ["叶酸", "硫酸亚铁", "泼尼松", "输血", "维生素B12"];
const DRUGS: [&str; 4] = ["Folate", "Ferrous sulfate", "Prednisone", "Transfusion"];
const FIRST_CHOICE: &str = "女，28岁，月经量多，不能久站。治疗应首选的措施是（ ）。";
const WRONG_ONE: &str = "对该患者的处理，不恰当的是";

fn single_answer(options: &[&str]) -> Key {
    Key { options: ('A'..).zip(options.iter().copied()).collect(), multiple: Some(false), ..Key::default() }
}

#[track_caller]
fn assert_choices(question: &str, key: &Key, expected: &str, replies: &[&str]) {
    let mut misread = Vec::new();
    for reply in replies {
        let letters = read(reply, question, key, ReplyEnd::Complete).unwrap_or_default().to_string();
        if letters != expected {
            misread.push(format!("`{letters}` from: {reply}"));
        }
    }
    assert!(misread.is_empty(), "expected `{expected}`, but read\n{}", misread.join("\n"));
}

#[test]
fn a_conclusion_is_read_by_the_options_text() {
    let replies = [
        "叶酸用于巨幼贫，输血用于重症。因此，应给予硫酸亚铁。",
        "叶酸补不了铁。所以，最适宜的药物为“硫酸亚铁”。具体剂量请遵医嘱。",
        "泼尼松治溶血，硫酸亚铁补铁。综上，硫酸亚铁是治疗本病的主要药物。",
        "泼尼松治溶血。在各选项中，硫酸亚铁能补铁，因此是最佳答案。",
        "叶酸无效，输血过度。故本例应选用硫酸亚铁，而不是输血。",
        "重症应选输血。本例较轻。因此，首选硫酸亚铁治疗。",
        "与叶酸相比，硫酸亚铁更合适。",
        "治疗应首选的措施是硫酸亚铁。叶酸用于巨幼贫。",
    ];
    assert_choices(FIRST_CHOICE, &single_answer(&ANAEMIA), "B", &replies);
    let english = [
        "Folate treats megaloblastic anaemia. Therefore, the treatment of choice is ferrous sulfate.",
        "Transfusion is for severe cases. Ferrous sulfate is the most appropriate.",
    ];
    assert_choices("Which is the best treatment?", &single_answer(&DRUGS), "B", &english);
    let organs = single_answer(&["心", "肝", "脾", "肺"]);
    assert_choices("藏血之脏是", &organs, "B", &["心主血脉，脾主统血。所以，藏血的是肝。"]);
    let herbs = single_answer(&["甘草", "海藻", "茯苓"]);
    assert_choices("与甘草相反的药物是", &herbs, "B", &["茯苓可以同用。因此，与甘草相反的应为海藻。"]);
}

#[test]
fn a_conclusion_is_read_by_its_letter_in_looser_words() {
    let replies = [
        "叶酸和输血各有用处。两相比较，B项更为恰当。",
        "选项A和B都有道理，但缺的是铁，选项B更准确。",
        "答案应该是A和B。但只能选一个。因此，我们选择B选项。",
        "叶酸治巨幼贫。因此，与题干关系最密切的是选项B。",
        "叶酸治巨幼贫。所以，选项B中的药物最能纠正病因。",
        "正確選項為B。",
        "缺铁。<|begin_of_box|>B<|end_of_box|>",
        "硫酸亚铁补铁（B对），叶酸（A错）与输血（CD错）都不对因。",
        "除B外均错误。",
    ];
    assert_choices(FIRST_CHOICE, &single_answer(&ANAEMIA), "B", &replies);
}

#[test]
fn a_reply_that_settles_on_nothing_is_given_no_letter() {
    let replies = [
        "叶酸用于巨幼贫。硫酸亚铁用于缺铁。泼尼松用于溶血。",
        "叶酸用于巨幼贫。泼尼松抑制免疫，因此可用于溶血。",
        "叶酸用于巨幼贫。因此，可选用硫酸亚铁或输血。",
        "叶酸用于巨幼贫。因此，不宜选用泼尼松。输血另当别论。因此，泼尼松不合适。",
        "叶酸和输血都有人用。所以，应选用硫酸亚铁吗？",
        "叶酸和输血都有人用。因此，难以判断是否应给予硫酸亚铁。",
        "叶酸可用。所以，硫酸亚铁也是正确的。",
        "叶酸可用。如果出血不止，输血最合适。",
        "A. 叶酸：用于巨幼贫。\nD. 输血：能救急，因此重症应给予输血。",
        "贫血很常见。重症者输血有风险。本例须补充铁剂。",
        "因此，叶酸、泼尼松都不选。",
        "叶酸可用。所以，休克时才用输血。",
        "叶酸（A错）无效，输血（D错）过度。",
    ];
    assert_choices(FIRST_CHOICE, &single_answer(&ANAEMIA), "", &replies);
}

#[test]
fn a_question_that_asks_for_the_wrong_option_gets_the_one_called_wrong() {
    let key = single_answer(&ANAEMIA);
    let replies = [
        "本病与免疫无关。可见选项C是错误的。",
        "选项B是正确的。激素无益。所以，选项C的做法不恰当。",
        "选项C错误，本病与免疫无关。选项D是正确的，所以选项E也是正确的。",
        "硫酸亚铁对因，输血救急。因此，不恰当的是泼尼松。",
        "硫酸亚铁对因，输血救急。因此，泼尼松不宜使用。",
        "硫酸亚铁对因。因此，除泼尼松外，其余都可以用。",
        "选项A不符合题意。因此，选项C符合题意。",
        "选项A，B，D都有用处。激素无益。因此，选项C是错误的。",
        "泼尼松是错误的，应选硫酸亚铁。",
        "选项C不对。正确的是B。",
        "输血可以救急。泼尼松不对因，因此不宜使用。",
        "除C外均正确。",
        "叶酸（A对）、铁剂（B对）可用，激素（C错）无益。",
        "激素（C错，为本题正确答案）无益。",
    ];
    assert_choices(WRONG_ONE, &key, "C", &replies);
    let undecided = [
        "选项B是正确的。",
        "硫酸亚铁是正确的处理。",
        "选项A是错误的。因此，选项C是错误的。",
        "硫酸亚铁对因。因此，选项B不符合题意。",
    ];
    assert_choices(WRONG_ONE, &key, "", &undecided);
    let english = ["Option B is correct, as iron is lacking. Steroids do nothing. Thus, option C is incorrect."];
    assert_choices("All of these are indicated EXCEPT:", &single_answer(&DRUGS), "C", &english);
    // The patient's 不能久站 does not make the question a negative one.
    assert_choices(FIRST_CHOICE, &key, "", &["本病与免疫无关。可见选项C是错误的。"]);
}

#[test]
fn all_but_some_options_are_the_others() {
    let key = Key { multiple: Some(true), ..single_answer(&ANAEMIA) };
    let replies = ["除C、D外都对。", "除了C和D以外，其余选项均正确。", "All except C and D."];
    assert_choices("可用的有", &key, "ABE", &replies);
    assert_choices("可用的有", &key, "", &["排除C外均可再议。"]);
}

#[test]
fn a_question_of_the_models_own_making_is_not_the_one_answered() {
    let key = single_answer(&ANAEMIA);
    let options = "A. 叶酸\nB. 硫酸亚铁\nC. 泼尼松\nD. 输血\nE. 维生素B12";
    let replies = [
        &format!("答案：B\n\n问题：溶血性贫血首选\n{options}\n答案：C"),
        &format!("B\n\n2. 恶性贫血应选用\n{options}\n答案：E"),
        &format!("叶酸无效。因此，应给予硫酸亚铁。\n下一题：\n溶血首选\n{options}\n答案：C"),
        "答案：B\n胃溃疡最常见的并发症\nA. 出血\nB. 穿孔\nC. 癌变\nD. 梗阻\n答案：A",
        "答案：B\n题目：痛风首选 A. 秋水仙碱 B. 吗啡 C. 地高辛\n答案：A",
        "Answer: B\n\nQuestion 2: What treats gout?\nAnswer: D",
        "选B。\nUser: 那孕妇呢\nAssistant: 答案是A。",
        "答案：B\n\n题目：溶血性贫血首选\n答案：C",
        "答案：B。题目：痛风用 A. 秋水仙碱 B. 吗啡 C. 地高辛 答案：A",
        "B. 硫酸亚铁\n患者：那孕妇呢\n医生：答案是A。",
        "B<|endoftext|>答案：D",
        // These only say the question again, or take the answer back.
        &format!("我们先看题。\n题目：缺铁该用什么\n{options}\n答案：B"),
        &format!("答案：A\n题目：{FIRST_CHOICE}\n{options}\n答案：B"),
        &format!("答案：A\n不对，再看一遍题。\n问题：缺铁该用什么？\n{options}\n答案：B"),
        "答案：A\n问题：漏看了月经史\n答案：B",
    ];
    assert_choices(FIRST_CHOICE, &key, "B", &replies);
}

#[test]
fn a_free_form_reply_that_loops_is_read_like_one_round_of_it() {
    for (round, expected) in
        [("叶酸无效。因此，应给予硫酸亚铁。", "B"), ("答案：B\n问题：然后呢？\n", "B"), ("除A外", "")]
    {
        assert_choices(FIRST_CHOICE, &single_answer(&ANAEMIA), expected, &[&round.repeat(3000)]);
    }
}
