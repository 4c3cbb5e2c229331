//! Tells a label that is the answer from one that names a field or a heading, or that the next words take back.
//!
//! All texts are in lower case, with half-width punctuation.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern::pattern;

/// These stand between a label and what is said of it.
const GAP: &str = r#"[”’」】》"'*`\] \t]*[,:(?—\n-]+[\s*"]*"#;
const END: &str = r#"[*"]*(?:$|[ \t]*[,;。.!()}\n])"#;

const YES: &str = "是的?|对|正确|符合|成立|yes|true|[✅✔✓√]";
const NO: &str = concat!(
    "否|不是?|无|没有|不(?:适用|符合|成立|对|算|属于|至于)|并非如此|并不是?|[谈算说称]不上|才怪|",
    "no|not really|not applicable|n/a|false|hardly|[❌✗✘×]",
);
const DOUBT: &str = concat!(
    "(?:无法|不能|难以|很难|不好)(?:判断|确定|断定|确认|说)|不确定|不清楚|不知道|未知|待定|存疑|未必|不一定|不见得|",
    "unknown|unclear|uncertain|not sure",
);

/// A reason speaks of the case. What else follows a colon is a heading's text, as in 注意事项：饭后服用.
const REASON: &str = concat!(
    "因为|由于|理由|原因|两[者句个段]|二者|前者|后者|用户|提问者|患者|",
    "[该这此本][条个句段]?(?:患者|病人|查询|搜索|问句|问题|句子|话|文本|标准|新闻)|because|since|both|the (?:patient|query|user)",
);

/// Whether the words after a label deny it or leave it open, as in 相关：否 and 相关，谈不上.
pub fn is_taken_back(word: &str, after: &str) -> bool {
    static DENIED: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^{GAP}[倒也还那这则]*(?:{NO})[吧了的]?{END}")));
    // In 不是，不是的 the denial only says the label again.
    let is_said_again = is_negative(word) && !after.trim_start_matches(['*', '"']).starts_with(':');
    is_doubted(after) || (DENIED.is_match(after) && !is_said_again)
}

pub fn is_doubted(after: &str) -> bool {
    static RULE: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!("^{GAP}(?:[倒也还那这则我尚暂]|目前)*(?:{DOUBT})[吧了]?{END}")));
    RULE.is_match(after)
}

/// Whether the label is a field with the value yes, as in 常规：是.
pub fn is_affirmed(after: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r#"^[”】"*\] ]*:[ *"]*(?:{YES}){END}"#)));
    RULE.is_match(after)
}

/// Whether the label, which opens the reply, is only the heading of what follows its colon.
pub fn is_a_heading(word: &str, after: &str) -> bool {
    static GIVES_A_REASON: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^[\s*]*(?:{REASON})")));
    let Some(text) = after.strip_prefix(':') else { return false };
    let is_yes_or_no = matches!(word, "是" | "是的" | "否" | "不是" | "yes" | "no");
    !is_yes_or_no && text.contains(char::is_alphanumeric) && !GIVES_A_REASON.is_match(text)
}

fn is_negative(word: &str) -> bool {
    word.starts_with(['不', '否', '非', '无']) || word == "no"
}
