//! Words that fill a cell and say nothing.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::diagnosis_names::first_diagnosis_in;
use crate::text::names::loose;

/// These are in loose form, in which `/` and `—` are empty.
const PLACEHOLDERS: [&str; 17] = [
    "",
    "略",
    "暂无",
    "暂缺",
    "缺",
    "未查",
    "未做",
    "未检",
    "待查",
    "待补",
    "待补充",
    "待回报",
    "n_a",
    "not_done",
    "not_available",
    "pending",
    "tbd",
];
/// Of a single sign, these are a result.
const WORDS_FOR_NOTHING: [&str; 4] = ["无", "none", "na", "no"];

static POINTER: LazyLock<Regex> =
    LazyLock::new(|| pattern("^(?:详?见(?:附件|附页|附图|报告单?|病历|化验单)|see_attach\\w*)$"));
static GENERAL_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)检查|查体|心电图|超声|胸片|CT|exam|tests|findings|results|labs|investigations"));
static UNSETTLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?i)(?:待查|待定|待诊|待排|查因)\\W*$|^(?:无|不详|不明|未明|未确诊|unknown|undetermined|none)\\W*$")
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub fn is_a_placeholder(text: &str) -> bool {
    let key = loose(text);
    PLACEHOLDERS.contains(&&*key) || POINTER.is_match(&key)
}

/// `name` is that of the finding whose text it is.
pub fn stands_in_for_a_result(name: &str, text: &str) -> bool {
    // A lone sign is how a laboratory writes positive and negative.
    let is_a_sign = !text.contains(char::is_alphanumeric) && text.contains(['+', '-', '＋', '－', '±', '↑', '↓']);
    if is_a_sign || WORDS_FOR_NOTHING.contains(&&*loose(text)) {
        return GENERAL_HEADING.is_match(name) && !text.contains(['+', '＋']);
    }
    is_a_placeholder(text)
}

/// 胸痛待查 is a complaint that still awaits its diagnosis.
pub fn is_unsettled(diagnosis: &str) -> bool {
    is_a_placeholder(diagnosis) || first_diagnosis_in(diagnosis).is_some_and(|main| UNSETTLED.is_match(main))
}
