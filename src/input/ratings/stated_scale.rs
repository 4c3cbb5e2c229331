//! The scale that a label states, as `流畅性（满分10分）` and `fluency (0-4)` do.

use std::sync::LazyLock;

use regex::Regex;

use crate::analysis::agreement::StatedScale;
use crate::text::characters::half_width;

const TOPS_IN_WORDS: [(&str, f64); 6] =
    [("百分制", 100.0), ("十分制", 10.0), ("满分十分", 10.0), ("五分制", 5.0), ("满分五分", 5.0), ("三分制", 3.0)];

static TOP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:满分|最高分?|out\ of|\bmax(?:imum)?)[\ :为是]*([0-9]+) | ([0-9]+)\ ?(?:分制|分为?满分|级评分|[-\ ]point\ scale)
          | [(\[【]\ ?(?:/\ ?([0-9]+)\ ?分? | ([0-9]+)\ ?(?:分|points))\ ?[)\]】]",
    )
});
/// Without brackets or a unit, two numbers may be a case's id or a model's name.
static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[(\[【,:]\ ?(-?[0-9]+)\ ?(?:[-~–—到至]|to)\ ?([0-9]+)\ ?[)\]】,;]
          | (?:^|[^0-9a-z.-])(-?[0-9]+)\ ?分?\ ?(?:[-~–—到至]|to)\ ?([0-9]+)\ ?(?:分|points)",
    )
});
static LEVEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"([0-9]+)\ ?分"));

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?xi){source}")).expect("the patterns are valid")
}

pub fn of(label: &str) -> Option<StatedScale> {
    let text: String = label.chars().map(half_width).collect();
    if let [min, max] = numbers(&RANGE, &text)[..] {
        // In a legend such as `1-2分差，3分中`, the range is only a part of the scale.
        let is_whole = LEVEL.captures_iter(&text).all(|level| level[1].parse().is_ok_and(|level: f64| level <= max));
        if min <= 1.0 && min < max && is_whole {
            return Some(StatedScale { label: label.to_owned(), min: Some(min), max });
        }
    }
    let in_words = TOPS_IN_WORDS.iter().find(|(words, _)| text.contains(words)).map(|&(_, top)| top);
    let max = numbers(&TOP, &text).first().copied().or(in_words)?;
    Some(StatedScale { label: label.to_owned(), min: None, max })
}

/// The numbers of the first match.
fn numbers(pattern: &Regex, text: &str) -> Vec<f64> {
    let Some(parts) = pattern.captures(text) else { return Vec::new() };
    parts.iter().skip(1).flatten().filter_map(|part| part.as_str().parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_scale_is_told_from_other_numbers() {
        for label in
            "安全（满分10分）|安全（十分制）|安全 10分制|安全(0～10)|安全1-10分|安全【10分】|safety (out of 10)"
                .split('|')
        {
            assert_eq!(super::of(label).map(|scale| scale.max), Some(10.0), "{label}");
        }
        for label in
            "病例1-2 安全|安全（第1-3轮）|qwen2.5-7b|安全（1-2分差，3分中，4-5分好）|安全（2026-12）|医生1".split('|')
        {
            assert!(super::of(label).is_none(), "{label}");
        }
    }
}
