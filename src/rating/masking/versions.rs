//! The version and tier after a name. What is left of "Claude 3.5 Sonnet" or 通义千问Max would still tell the model.

use std::sync::LazyLock;

use regex::Regex;

use super::words::{EDGE, MEASURE, is_an_edge, pattern};

const TIERS: &str = "max|plus|turbo|pro|flash|mini|lite|ultra|sonnet|opus|haiku|instruct|chat|reasoner";

static PART: LazyLock<Regex> = LazyLock::new(|| {
    let size = r"\d+(?:\.\d)?b";
    let release = r"[rvmk]\d(?:\.\d)?";
    let number = r"\d(?:\.\d)?[ov]?";
    pattern(&format!("(?i)^[ -]?(?:{size}|{release}|{number}|{TIERS}){EDGE}"))
});

/// These names are a model's with any version.
static FAMILY: LazyLock<Regex> =
    LazyLock::new(|| pattern("^(?:(?i:claude|gemini|gemma|llama|grok|kimi|mistral|minimax|ernie|mimo)|Phi|Yi)$"));

/// GPT is an enzyme, GPT2 a gene and GLM a regression, so these count with their own versions only.
static WITH_ITS_OWN_VERSION: LazyLock<Regex> = LazyLock::new(|| {
    let gpt = r"gpt(?:-?[3-6]| [3-6]o| 3\.5 turbo)";
    let glm = "glm-?[4-6]";
    let chinese = format!(r"(?:通义|千问|豆包|混元|百川|文心|星火|天工|盘古)-?(?:\d\.\d|\d-\d+b|[vx]\d|{TIERS})");
    pattern(&format!("(?i)^(?:{gpt}|{glm}|{chinese})"))
});

/// Where the version ends that follows the name which ends at `name_end`. Without one, that is `name_end`.
pub fn end_of_version(text: &str, name_end: usize) -> usize {
    let mut end = name_end;
    while let Some(part) = PART.find(&text[end..]) {
        let is_a_bare_number = part.as_str().chars().all(|character| !character.is_ascii_alphabetic());
        let rest = &text[end + part.end()..];
        if is_a_bare_number && MEASURE.is_match(rest) && !starts_with_a_size(rest) {
            break;
        }
        end += part.end();
    }
    end
}

/// The 2.5 of Qwen2.5-72B is no range.
fn starts_with_a_size(text: &str) -> bool {
    PART.find(text).is_some_and(|part| part.as_str().ends_with(['b', 'B']))
}

/// The end of a name that nothing else is called, with all that hyphens and points join to it.
pub fn end_of_joined_parts(text: &str, name_end: usize) -> usize {
    static JOINED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:\d[0-9A-Za-z]*)?(?:[-_][0-9A-Za-z]+|\.\d[0-9A-Za-z]*){0,9}"));
    let has_a_latin_end = text[..name_end].ends_with(|last: char| last.is_ascii_alphanumeric());
    match JOINED.find(&text[name_end..]) {
        Some(joined) if has_a_latin_end => name_end + joined.end(),
        _ => name_end,
    }
}

/// Whether this version makes a model of a name that has other meanings.
pub fn marks_a_model(text: &str, name_start: usize, name_end: usize) -> bool {
    let end = end_of_version(text, name_end);
    if end == name_end || !is_an_edge(text, end) {
        return false;
    }
    let name = &text[name_start..name_end];
    let version = &text[name_end..end];
    // Trials write their names in capitals and are numbered, as GEMINI 2 is.
    let is_like_a_trial = !name.contains(char::is_lowercase) && version.len() <= " 2".len();
    (FAMILY.is_match(name) && !is_like_a_trial) || WITH_ITS_OWN_VERSION.is_match(&text[name_start..end])
}
