//! Finds the scores that a judge writes without giving them: as an example, under a condition, or as one of two.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::one_score::pattern;
use super::unnamed::{SEAL, is_supposed, rest_of_the_line, sentence_up_to, words_before};

const EXAMPLE: &str = concat!(
    r"例如|比如|譬如|示例|样例|形如|格式(?:应?[为是]|如下|要求)|",
    r"(?i-u:\b(?:e\.g\.|example|for instance|such as|format (?:is|should be|must be)))",
);

static IN_A_TAG: LazyLock<Regex> = LazyLock::new(|| pattern(&[r"<[\p{L}_]+> ?[0-9]+ ?</[\p{L}_]+>"]));

static AFTER_A_COLON: LazyLock<Regex> = LazyLock::new(|| pattern(&[r":[ *]*[0-9一二两三四五六七八九]+"]));

/// 不能给[[5]], 低于[[3]], 补充后才能得[[5]]
const WITHHOLDING: &str = concat!(
    r"不能|不应|不该|无法|难以|不到|不了|不上|不是|不配|不值|不够|低于|高于|至少|至多|而非|并非|才|本可|本来|原本",
    r"|后[可能]|即可|就[可能]",
    r"|(?i-u:\b(?:not|cannot|never|than|below|above|at least|at most|short of|up to|(?:would|could) have)|n't)",
);

/// 满分[[5]], 参考答案可得[[5]]
const OF_ANOTHER_ANSWER: &str = concat!(
    r"满分|最高分?|最低分?|参考答案|标准答案|理想的?回答|完美的?回答",
    r"|(?i-u:\b(?:reference|perfect|ideal|complete|better) (?:answer|response))",
);

/// A mark or a small word that may stand between a hedge and its seal.
const LINK: &str = concat!(
    r#"[ :"'“‘「`*(]|[可能以应该会给予得到打评分为是达拿获算值输出写成]"#,
    r"|(?i-u:\b(?:would|could|be|been|is|it|an?|of|(?:give|get|earn|deserve|merit|score|rate)[snd]?|rating)\b)",
);

/// The words that lead up to a seal which is not the judge's verdict.
static HEDGE_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&[&format!("(?:{EXAMPLE}|{WITHHOLDING}|{OF_ANOTHER_ANSWER})(?:{LINK})*$")]));

/// The same for an example that is set off by a comma or a line break.
static EXAMPLE_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&["(?:", EXAMPLE, r#")[\s,:"'“`*]*(?:(?i-u:rating|score)|评分|得分)?[ :*]*$"#]));

/// The words after a seal that leave it open, bound it, explain it or set a condition.
static HEDGE_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"^[ ,(分*]*(?:",
        r"(?:(?i-u:or|to|maybe|perhaps|possibly)|或者?是?|还是|也许是?|也可能是?|到|至)(?: even| an?)? ?\[*[0-9一二两三四五]",
        r"|[-~–—,、] ?\[*[0-9]+(?:分|\]|\.?$)",
        r")|^[ 分]*(?:\?|以[上下]$|以[上下][。,]|表示|代表|(?i-u:(?:means|if|only if|unless|or (?:more|less|higher|lower))\b))",
    ])
});

/// The start of a sentence that supposes a score or shows its form.
static HEDGED_SENTENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[r"^[ *(]*(?:如果|若[^干]|假如|假设|要是|如能|(?i-u:if\b)|(?:", EXAMPLE, r"),?[^,]{0,20}$)"])
});

/// `text` must be in half-width form. The result is `None` if it has no such score.
pub fn without_hedged_scores(text: &str) -> Option<String> {
    let seals = SEAL.find_iter(text).chain(IN_A_TAG.find_iter(text)).map(|found| found.range());
    let mut hedged: Vec<Range<usize>> = seals.filter(|seal| is_hedged(text, seal)).collect();
    for score in AFTER_A_COLON.find_iter(text) {
        if HEDGED_SENTENCE.is_match(sentence_up_to(text, score.start())) {
            hedged.push(score.range());
        }
    }
    if hedged.is_empty() {
        return None;
    }

    hedged.sort_by_key(|place| place.start);
    let mut rest = String::with_capacity(text.len());
    let mut from = 0;
    for place in hedged {
        rest.push_str(&text[from..place.start.max(from)]);
        rest.push('…');
        from = from.max(place.end);
    }
    rest.push_str(&text[from..]);
    Some(rest)
}

fn is_hedged(text: &str, seal: &Range<usize>) -> bool {
    let before = words_before(text, seal.start);
    // A tag ends the reasons before it, whatever their last sentence supposes.
    let is_a_word_of_the_sentence = !before.trim_end().ends_with('>') && !text[seal.clone()].starts_with("[RESULT]");
    HEDGE_BEFORE.is_match(before)
        || EXAMPLE_BEFORE.is_match(before)
        || (is_a_word_of_the_sentence && is_supposed(text, seal.start))
        || HEDGE_AFTER.is_match(rest_of_the_line(text, seal.end))
}
