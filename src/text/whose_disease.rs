//! Tells a disease that is denied, or is a relative's, from the speaker's own.
//!
//! The forms are narrow on purpose: what they do not fit counts as the speaker's own, and so is kept from the patient.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// No more characters before a name are looked at.
const REACH: usize = 100;

const CHINESE_DENIAL: &str = "否认|(?:^|[^是有])(?:无|没有?|未曾?|从未)";
const CHINESE_RELATIVE: &str = "父亲|母亲|父母|其父|其母|爸爸?|妈妈?|哥哥?|姐姐?|弟弟?|妹妹?|兄|爷爷|奶奶|外公|外婆|\
                                祖父|祖母|叔叔|姑姑|舅舅|姨妈|家族史|家族中|家里人|家中";
const CHINESE_LINK: &str =
    r"[:：\s]|[0-9]+[岁年]时?前?|均|都|也|曾|是|有人|有|患|得|过|了|的|死于|因|生前|明确|确诊为?";
/// The diseases that stand before the name in a list, and its own qualifier.
const CHINESE_LIST: &str = r"(?:\w{1,7}[病炎压核癌瘤症史敏梗死喘][、及和或])*(?:[急慢]性|\w型)?";

const ENGLISH_DENIAL: &str = "no|denies|denied|(?:never|not|n.t) had";
const ENGLISH_RELATIVE: &str =
    "(?:grand)?(?:father|mother|parents?)|mum|mom|dad|brothers?|sisters?|aunt|uncle|family history";
const ENGLISH_LINK: &str = "a|any|known|prior|previous|past|personal|also|both|had|has|died|of|from|with|was|diagnosed";
const ENGLISH_LIST: &str = r"(?: history of(?: \w+(?: \w+)?,)*(?:(?: \w+){0,2} or)?)?";

static BEFORE_ANOTHERS: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = format!("(?:{CHINESE_DENIAL}|{CHINESE_RELATIVE})(?:{CHINESE_LINK})*{CHINESE_LIST}");
    let english = format!(r"\b(?:{ENGLISH_DENIAL}|{ENGLISH_RELATIVE}):?(?: (?:{ENGLISH_LINK}))*{ENGLISH_LIST} ");
    Regex::new(&format!("(?i)(?:{chinese}|{english})$")).expect("the pattern is valid")
});

/// `name` is where a disease is named in `text`.
pub fn is_the_speakers_own(text: &str, name: &Range<usize>) -> bool {
    let is_family_history = text[name.end..].trim_start_matches('的').starts_with("家族史");
    !is_family_history && !BEFORE_ANOTHERS.is_match(shortly_before(text, name.start))
}

pub fn shortly_before(text: &str, position: usize) -> &str {
    let start = text[..position].char_indices().nth_back(REACH).map_or(0, |(start, _)| start);
    &text[start..position]
}
