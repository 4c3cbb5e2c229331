//! Replies to tasks other than exams, and what is read from them.

use std::sync::LazyLock;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::parsed::Parsed;
use super::prediction::from_prediction;
use super::publishers::official_reply;
use super::reading::{Reading, ReplyEnd};
use super::reply::read_reply;
use super::submitted::to_prediction;
use super::tree;
use crate::domain::case::{Case, Turn};
use crate::domain::key::Key;
use crate::domain::task::Task;
use crate::settings::assets::Assets;

fn case_asking(question: &str) -> Case {
    Case { turns: vec![Turn::new(question.to_owned(), None)], ..Case::default() }
}

fn key_offering(choices: &[&str]) -> Key {
    Key {
        options: ('A'..).zip(["维生素B12", "维生素A", "B超"]).collect(),
        multiple: Some(false),
        choices: choices.iter().map(|&choice| choice.to_owned()).collect(),
        ..Key::default()
    }
}

fn with_reading<T>(task: &str, question: &str, choices: &[&str], work: impl FnOnce(Reading) -> T) -> T {
    let task = Assets::new(None).tasks_named(task).unwrap().remove(0);
    work(Reading::new(&task, &case_asking(question), &key_offering(choices)))
}

fn read(reading: Reading, reply: &str) -> Parsed {
    read_reply(reading, reply, ReplyEnd::Complete)
}

fn label_in(reply: &str, task: &str, choices: &[&str]) -> Value {
    with_reading(task, "", choices, |reading| json!(read(reading, reply)))
}

#[test]
fn a_label_is_found_inside_a_sentence_but_never_guessed() {
    for (task, reply, label) in [
        ("cblue/chip-sts", "这两句话的意思不相同。", Some("0")),
        ("cblue/chip-sts", "**相同**\n理由：只是说法不同", Some("1")),
        ("cblue/chip-sts", "有的相同，有的不同", None),
        ("cblue/kuake-qtr", "我认为二者完全不匹配。", Some("0")),
        ("cblue/kuake-qic", "不属于病情诊断，而是治疗方案", Some("治疗方案")),
        ("clue/ocnli", "不是矛盾，也不是蕴含。\n答案：中立", Some("neutral")),
        ("clue/csl", "否，最后一个是伪造的", Some("0")),
        ("clue/csl", "这是一篇论文", None),
    ] {
        assert_eq!(label_in(reply, task, &[]), json!(label), "{reply}");
    }
    for (reply, label) in [("两者不相关。", Some("不相关")), ("二者是相关的", Some("相关")), ("不太相关", None)]
    {
        assert_eq!(label_in(reply, "promptcblue/kuake-ir", &["相关", "不相关"]), json!(label), "{reply}");
    }
    assert_eq!(label_in("答：非上述类型。", "promptcblue/chip-ctc", &["年龄"]), "非上述类型");
}

#[test]
fn a_label_that_is_only_part_of_a_word_or_of_other_talk_is_no_answer() {
    for (task, reply) in [
        ("promptcblue/kuake-ir", "建议先完善相关检查"),
        ("promptcblue/kuake-ir", "建议先完善**相关**检查。"),
        ("promptcblue/kuake-ir", "相关问题，请咨询医生。"),
        ("promptcblue/kuake-ir", "头痛可能与睡眠相关，注意休息。"),
        ("promptcblue/kuake-ir", "两者的相关性难以判断"),
        ("promptcblue/kuake-ir", "两者相关吗？"),
        ("promptcblue/kuake-ir", "相关？"),
        ("promptcblue/kuake-ir", "相关，还是不相关，很难说"),
        ("promptcblue/kuake-ir", "可能相关，也可能不相关。"),
        ("promptcblue/kuake-ir", "如果两者相关，就需要复查。"),
        ("promptcblue/kuake-ir", "我无法确定两者相关。"),
        ("promptcblue/kuake-ir", "请回答“相关”。"),
        ("promptcblue/kuake-ir", "二者不一定相关"),
        ("cblue/chip-sts", "每个人的情况不同，请咨询医生。"),
        ("cblue/chip-sts", "不同的医院收费有差别"),
        ("cblue/chip-sts", "两句话的意思不完全相同"),
        ("cblue/kuake-qic", "抱歉，我不能提供就医建议。"),
        ("cblue/kuake-qic", "最重要的是治疗方案。"),
        ("cblue/kuake-qic", "您还有其他问题吗"),
        ("cblue/kuake-qic", "关于治疗方案，请咨询医生。"),
        ("promptcblue/kuake-ir", "这是相关信息：多喝水"),
        ("cblue/kuake-qic", "可以服用布洛芬。\n**注意事项**：饭后服用。"),
        ("cblue/kuake-qic", "属于治疗方案或病因分析"),
        ("cblue/kuake-qic", "这不能算是治疗方案"),
        ("clue/csl", "这不是我能回答的问题"),
        ("clue/csl", "我不知道是不是"),
        ("clue/ocnli", "这句话蕴含着深刻的道理"),
        ("clue/ocnli", "作为助手，我要保持中立。"),
    ] {
        assert_eq!(label_in(reply, task, &["相关", "不相关"]), Value::Null, "{reply}");
    }
}

#[test]
fn a_verdict_is_read_in_its_usual_wordings_whatever_labels_its_reasons_contain() {
    for (task, reply, label) in [
        ("promptcblue/kuake-ir", "该回答与用户的查询高度相关。", "相关"),
        ("promptcblue/kuake-ir", "回答只提到相关检查，所以两者不相关。", "不相关"),
        ("promptcblue/kuake-ir", "经过分析，**不相关**", "不相关"),
        ("promptcblue/kuake-ir", "判断两者是否相关：相关", "相关"),
        ("promptcblue/kuake-ir", "{\"label\": \"相关\"}", "相关"),
        ("promptcblue/chip-sts", "这两句话的意思不是相同的。", "不是"),
        ("cblue/chip-sts", "虽然用词不同，但两句话的意思是相同的。", "1"),
        ("cblue/chip-sts", "这两个问句表达的是不同的意思。", "0"),
        ("cblue/kuake-qic", "这条关于不孕的搜索属于治疗方案类的问题，没有涉及医疗费用。", "治疗方案"),
        ("cblue/kuake-qic", "提问者是在询问医疗费用。", "医疗费用"),
        ("cblue/kuake-qic", "最贴近的一项当数“就医建议”。", "就医建议"),
        ("cblue/kuake-qic", "这条搜索的意图是了解某种药的功效作用。", "功效作用"),
        ("cblue/kuake-qic", "最合适的是就医建议", "就医建议"),
        ("cblue/chip-sts", "两个句子表达了相同的意思", "1"),
        ("promptcblue/kuake-ir", "两段文字在内容上是相关的", "相关"),
        ("cblue/kuake-qqr", "比较之后可知两者等价", "2"),
        ("cblue/kuake-qqr", "从用词上看后者的范围更窄。", "1"),
        ("cblue/kuake-qtr", "标题与搜索词部分匹配（缺少年龄）", "2"),
        ("clue/csl", "这些关键词不是论文原有的。", "0"),
        ("clue/ocnli", "前提与假设之间是矛盾关系。", "contradiction"),
    ] {
        let choices: &[&str] = if task.ends_with("sts") { &["是的", "不是"] } else { &["相关", "不相关"] };
        let offered = if task.starts_with("promptcblue") { choices } else { &[] };
        assert_eq!(label_in(reply, task, offered), label, "{reply}");
    }
}

#[test]
fn a_label_that_names_a_field_or_is_taken_back_is_no_answer() {
    let choices = ["危重", "平稳", "随访建议"];
    for (reply, label) in [
        ("危重：否", None),
        ("**危重**：不适用", None),
        ("危重：\n暂无法确定", None),
        ("危重，倒也算不上。", None),
        ("危重（否）", None),
        ("危重 ❌", None),
        ("判定为危重，未必。", None),
        ("危重：是\n平稳：是", None),
        ("随访建议：以上内容不能代替面诊。", None),
        ("随访建议：\n三个月后复查", None),
        ("如病情危重，请拨打120。", None),
        ("患者病情不危重。", None),
        ("不属危重", None),
        ("危重：否\n平稳：是", Some("平稳")),
        ("{\"危重\": true, \"平稳\": false}", Some("危重")),
        ("危重：因为血压测不出", Some("危重")),
        ("危重，不能再等。", Some("危重")),
        ("平稳\n随访建议：三个月后复查", Some("平稳")),
        ("应属危重", Some("危重")),
        ("这位病人目前病情比较平稳。", Some("平稳")),
    ] {
        assert_eq!(label_in(reply, "promptcblue/kuake-ir", &choices), json!(label), "{reply}");
    }
    assert_eq!(label_in("患者情况不同，用药也有别。", "cblue/chip-sts", &[]), Value::Null);
}

#[test]
fn a_reply_without_anything_like_a_standard_term_is_unreadable() {
    let terms_in = |reply: &str, offered: &[&str]| {
        with_reading("cblue/chip-cdn", "右肺上叶炎症", offered, |reading| match read(reading, reply) {
            Parsed::Nothing => None,
            parsed => Some(parsed.as_instances().len()),
        })
    };
    let offered = ["肺炎", "肺部感染"];
    for reply in ["嗯……", "???", "asdf", "抱歉，我无法回答。", "请咨询医生", "好的"] {
        assert_eq!(terms_in(reply, &offered), None, "{reply}");
        assert_eq!(terms_in(reply, &[]), None, "{reply}");
    }
    assert_eq!(terms_in("今天天气晴朗", &offered), None);
    assert_eq!(terms_in("无", &offered), Some(0));
    // A wrong term is an answer, and so is every line beside a term.
    assert_eq!(terms_in("高血压病", &offered), Some(1));
    assert_eq!(terms_in("霍乱", &[]), Some(1));
    assert_eq!(terms_in("肺炎\n嗯……", &offered), Some(2));
}

#[test]
fn an_english_label_needs_a_verdict_too() {
    for (reply, label) in [
        ("I would classify this as urgent, not routine.", Some("urgent")),
        ("The case is clearly routine because nothing has changed.", Some("routine")),
        ("This is an urgent case.", Some("urgent")),
        ("Go to urgent care today.", None),
        ("Keep up your daily routine.", None),
        ("It is not urgent.", None),
        ("I cannot tell whether it is urgent.", None),
    ] {
        assert_eq!(label_in(reply, "promptcblue/kuake-ir", &["urgent", "routine"]), json!(label), "{reply}");
    }
}

#[test]
fn our_reading_forgives_form_where_the_publishers_does_not() {
    for (task, choices, exact, loose) in [
        (
            "cmeee-v2",
            &["药物"][..],
            "上述句子中的实体包含：\n药物实体：钙剂，1,25-二羟维生素D",
            "- **药物**: 1,25-二羟维生素D, 钙剂",
        ),
        (
            "cmeie",
            &["病因"],
            "具有病因关系的头尾实体对如下：头实体为甲，尾实体为乙。头实体为甲，尾实体为丙。",
            "具有病因关系的头尾实体对如下:头实体为甲,尾实体为丙.头实体为甲,尾实体为乙.",
        ),
        ("chip-cdn", &["肺炎", "霍乱,未特指"], "肺炎，霍乱,未特指", "标准词是: 霍乱,未特指, 肺炎。"),
        (
            "chip-cdee",
            &[],
            "事件如下：\n主体词：疼痛；发生状态：；描述词：阵发，剧烈；解剖部位：腹",
            "主体词:疼痛;发生状态:;描述词:剧烈,阵发;解剖部位:腹",
        ),
        ("imcs-v2-sr", &["患有该症状"], "判断为：\n咳嗽：患有该症状", "咳嗽: 患有该症状"),
        ("cmedcausal", &[], "因果关系三元组如下：\n头实体：甲；尾实体：乙", "因果关系:\n头实体:甲;尾实体:乙"),
        ("imcs-v2-mrg", &[], "报告如下：\n主诉：咳嗽\n诊断：感冒", "**主诉**: 咳嗽\n**诊断**: 感冒"),
    ] {
        with_reading(&format!("promptcblue/{task}"), "补充钙剂和1,25-二羟维生素D", choices, |reading| {
            let official = |reply| official_reply(reading, reply, &Parsed::Nothing).unwrap();
            let parts_read = match read(reading, exact) {
                Parsed::Instances(instances) => instances.len(),
                Parsed::Sections(sections) => sections.len(),
                other => panic!("{exact} is read as {other:?}"),
            };
            assert!(parts_read > 0, "nothing is read from {exact}");
            assert_eq!(read(reading, loose), read(reading, exact), "{loose}");
            assert_ne!(official(loose), official(exact), "{loose}");
        });
    }
}

#[test]
fn mentions_are_mapped_to_every_place_where_they_stand() {
    let parsed = with_reading("cblue/cmeee", " 肺炎累及右肺", &[], |reading| {
        to_prediction(reading, &read(reading, "疾病：肺炎\n身体：肺，心"))
    });
    let span = |start, end, kind, entity| json!({"start_idx": start, "end_idx": end, "type": kind, "entity": entity});
    assert_eq!(parsed, json!([span(1, 1, "bod", "肺"), span(6, 6, "bod", "肺"), span(1, 2, "dis", "肺炎")]));
}

#[test]
fn a_trees_triples_are_data_and_never_code() {
    assert_eq!(tree::triples("[('甲', \"(乙)\", '丙'), ['短']]"), Some(vec![["甲", "(乙)", "丙"].map(str::to_owned)]));
    assert_eq!(tree::triples("__import__('os').system('true')"), None);
    assert_eq!(tree::triples(&"[".repeat(100_000)), None);
}

/// Pieces of every task's form of reply, and characters whose case or width is awkward.
const JUMBLED_REPLY: &str = concat!(
    r"(<answer>|</b>|<b>|不对|Answer| is |更正|答案|：|:|是|选|A|b|Ｄ|维生素|A|B超|",
    r"药物|实体|疾病|具有|关系的头尾实体对|头实体为|，尾实体为|头实体：|；尾实体：|；尾三元组：|条件关系三元组|",
    r"主体词：|主诉：|：role=C|；triples=|",
    r"\[|\]|'|\(|\)|\||，|,|。|\.|；|\n| |\*|-|1|é|İ|\\boxed\{){0,24}",
);

proptest! {
    #![proptest_config(crate::seeded_cases(300))]

    #[test]
    fn no_reply_can_crash_any_tasks_parser(reply in JUMBLED_REPLY) {
        static TASKS: LazyLock<Vec<Task>> = LazyLock::new(|| Assets::new(None).tasks().unwrap());
        let keyed_tasks: Vec<&Task> = TASKS.iter().filter(|task| task.is_keyed()).collect();
        prop_assert!(!keyed_tasks.is_empty());
        let case = case_asking("A，维生素é");
        let key = Key { multiple: Some(true), ..key_offering(&["药物", "A", ""]) };
        for task in keyed_tasks {
            let reading = Reading::new(task, &case, &key);
            for parsed in [read(reading, &reply), from_prediction(reading, &reply)] {
                let official = official_reply(reading, &reply, &parsed).unwrap_or_default();
                prop_assert!(!to_prediction(reading, &parsed).is_null());
                prop_assert!(!to_prediction(reading, &official).is_null());
            }
        }
    }
}
