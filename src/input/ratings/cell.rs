//! Reads a score as people and their tools write it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::domain::claims::{finding_called, score_of};
use crate::text::characters::half_width;

const NOT_RATED: [&str; 18] = [
    "",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "-",
    "--",
    "—",
    "/",
    "无",
    "未评",
    "未评分",
    "不适用",
    "(空)",
    "(跳过)",
    "[]",
];
const LARGEST_SCORE: f64 = 1e6;
const LONGEST_SCORE_CELL: usize = 400;
const CHINESE_DIGITS: &str = "零一二三四五六七八九十";
/// No scale reaches the thousands, so a comma is a decimal one.
const NUMBER: &str = r"[-+]?[0-9]+(?:[.,。][0-9]+)?";

static FRACTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(NUMBER) *分? *(?:/|out of|\(?满分) *(NUMBER) *分?\)? *(?:\([^0-9]*\))?$"));
static WITH_ITS_UNIT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(NUMBER) *(?:分|颗?星|stars?\b|points?\b|(\())([^0-9]*)$"));
static BEFORE_A_LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(NUMBER)(?: *[-–—:=.、] *| +)(\pL[^0-9]*)$"));
static AFTER_A_LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\pL[^0-9]*?) *(?:\((NUMBER) *分?\)|[: ] *(NUMBER) *分)$"));
/// With these words the number is not the score: `4分以上`, `3分或四分`, and `5-Apr`, which a spreadsheet makes of `4/5`.
static CHANGES_THE_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^[\ (]*(?:半|多|钟|之|以[上下]|及以|左右|或|到|至|[-+?~]\)?$|or\b|to\b) | [零一二两三四五六七八九十]分
            | ^(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)$ | 不到|低于|高于|超过",
    )
});

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WrittenScore {
    pub score: f64,
    /// The 5 of `4/5`. Whoever knows the scale has to check it.
    pub out_of: Option<f64>,
}

/// What a cell of a ratings file says.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CellMeaning {
    Score(WrittenScore),
    /// This is a score only in a column that must hold scores. Elsewhere `1、缺少鉴别诊断` is a remark.
    NumberBeforeWords(WrittenScore),
    NotRated,
    OtherText,
}

fn pattern(source: &str) -> Regex {
    Regex::new(&source.replace("NUMBER", NUMBER)).expect("the patterns are valid")
}

pub fn meaning_of(text: &str) -> CellMeaning {
    if let Some(score) = number(text) {
        return whole(score);
    }
    if text.len() > LONGEST_SCORE_CELL {
        return CellMeaning::OtherText;
    }
    if let Some(result) = annotation_result(text) {
        return typed(&result);
    }
    typed(text)
}

/// Reads a finding on a claim, such as `supported` or `矛盾`.
pub fn written_finding(text: &str) -> Option<WrittenScore> {
    let choice = annotation_result(text);
    let finding = finding_called(choice.as_deref().unwrap_or(text))?;
    Some(WrittenScore { score: score_of(finding), out_of: None })
}

/// What stands in one of Label Studio's cells, such as `[{"rating": 4}]`.
pub fn annotation_result(text: &str) -> Option<String> {
    if !text.starts_with(['[', '{']) {
        return None;
    }
    // A table that went through Python has its single quotes.
    let value: Value = serde_json::from_str(text).or_else(|_| serde_json::from_str(&text.replace('\'', "\""))).ok()?;
    let result = only_entry(&value)?.as_object()?;
    let inner = ["rating", "number", "choices"].into_iter().find_map(|name| result.get(name))?;
    let inner = only_entry(inner)?;
    Some(inner.as_str().map_or_else(|| inner.to_string(), str::to_owned))
}

fn only_entry(value: &Value) -> Option<&Value> {
    match value.as_array().map(Vec::as_slice) {
        Some([only]) => Some(only),
        Some(_) => None,
        None => Some(value),
    }
}

fn whole(score: f64) -> CellMeaning {
    CellMeaning::Score(WrittenScore { score, out_of: None })
}

fn number(text: &str) -> Option<f64> {
    let score: f64 = text.parse().or_else(|_| text.replace([',', '。'], ".").parse()).ok()?;
    (score.abs() <= LARGEST_SCORE).then_some(score)
}

fn typed(text: &str) -> CellMeaning {
    let plain_character = |character| match half_width(character) {
        '−' => '-',
        '【' => '(',
        '】' => ')',
        other => other,
    };
    let plain = text.chars().map(plain_character).collect::<String>().to_lowercase();
    let plain = plain.trim_start_matches('\'').trim();
    if NOT_RATED.contains(&plain) {
        return CellMeaning::NotRated;
    }
    let score = number(plain).or_else(|| in_signs(plain)).or_else(|| beside_its_label(plain));
    score.map(whole).or_else(|| fraction(plain)).or_else(|| before_words(plain)).unwrap_or(CellMeaning::OtherText)
}

/// Reads `四分` and `★★★★☆`.
fn in_signs(text: &str) -> Option<f64> {
    if text.chars().all(|sign| "★⭐☆\u{fe0f}".contains(sign)) && text.contains(['★', '⭐']) {
        return Some(text.matches(['★', '⭐']).count() as f64);
    }
    let digit: char = text.strip_suffix('分')?.parse().ok()?;
    CHINESE_DIGITS.chars().position(|known| known == digit).map(|value| value as f64)
}

fn beside_its_label(text: &str) -> Option<f64> {
    let (score, label) = if let Some(parts) = WITH_ITS_UNIT.captures(text) {
        (parts.get(1)?, parts.get(3)?)
    } else {
        let parts = AFTER_A_LABEL.captures(text)?;
        (parts.get(2).or(parts.get(3))?, parts.get(1)?)
    };
    if CHANGES_THE_NUMBER.is_match(label.as_str()) { None } else { number(score.as_str()) }
}

fn fraction(text: &str) -> Option<CellMeaning> {
    let parts = FRACTION.captures(text)?;
    Some(CellMeaning::Score(WrittenScore { score: number(&parts[1])?, out_of: Some(number(&parts[2])?) }))
}

fn before_words(text: &str) -> Option<CellMeaning> {
    let parts = BEFORE_A_LABEL.captures(text)?;
    if CHANGES_THE_NUMBER.is_match(&parts[2]) {
        return None;
    }
    Some(CellMeaning::NumberBeforeWords(WrittenScore { score: number(&parts[1])?, out_of: None }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_is_read_with_its_unit_its_label_or_its_wrapping() {
        let cells = "4|４|4,0|'4分|4 分（较好）|4分较好|4(good)|较好（4分）|较好：4分|四分|★★★★☆|4 stars|4分（一般）|\
                     [{\"rating\": 4}]|[{'number': 4.0}]|{\"choices\": [\"4分\"]}";
        for cell in cells.split('|') {
            assert_eq!(meaning_of(cell), whole(4.0), "{cell}");
        }
        for cell in ["4 - Good", "4、较好", "4 较好"] {
            let expected = CellMeaning::NumberBeforeWords(WrittenScore { score: 4.0, out_of: None });
            assert_eq!(meaning_of(cell), expected, "{cell}");
        }
    }

    #[test]
    fn a_fraction_keeps_its_denominator() {
        for cell in ["4/5", "４／５分", "4 out of 5", "4分（满分5分）", "4/5 (good)"] {
            assert_eq!(meaning_of(cell), CellMeaning::Score(WrittenScore { score: 4.0, out_of: Some(5.0) }), "{cell}");
        }
    }

    #[test]
    fn what_is_not_one_score_is_not_read() {
        let cells = "3-4|3或4|4分（3分）|4分以上|4分半|3分或四分|3分10秒|40秒|4%|4+|4分？|5-Apr|4月5日|2026/1/5|较好|inf|1e9|\
                     [{\"rating\": 4}, {\"rating\": 2}]|{\"choices\": [\"3\", \"4\"]}";
        for cell in cells.split('|') {
            assert_eq!(meaning_of(cell), CellMeaning::OtherText, "{cell}");
        }
    }
}
