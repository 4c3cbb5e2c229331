//! What the heading of a column says of the cells under it.

use std::sync::LazyLock;

use regex::Regex;

use super::chinese_words::{Entry, can_be_in_a_name, entry_of, leading_surname};
use super::english_names::is_ordinary;
use super::folded::{Folded, key_of};
use super::found::IdentifierKind;
use super::patterns::pattern;
use super::rules;

const LONGEST_CHINESE_NAME: usize = 12;
const MOST_WORDS_OF_A_NAME: usize = 4;

/// These are matched against a heading in lower case, without spaces, underscores and a remark in brackets.
static HEADINGS: LazyLock<Vec<(IdentifierKind, Regex)>> = LazyLock::new(|| {
    let whose = "(?:patient|pt|doctor|physician|contact|guardian|kin|home|mailing|street|work)'?s?";
    let heading = |kind, chinese: &str, english: &str| {
        (kind, pattern(&format!("^(?:[一-鿿]{{0,6}}(?:{chinese})|(?:{whose})?(?:{english}))[1-9]?$")))
    };
    let staff = "(?:主管|主治|管床|经治|接诊|住院|主任|责任|值班|报告|审核|开单|首诊)(?:医生|医师|大夫|护士)";
    let number = "(?:number|num|no|id)";
    vec![
        heading(
            IdentifierKind::Name,
            &format!("姓名|(?:患者|病人|患儿)名[字称]?|联系人|监护人|{staff}"),
            &format!("(?:{whose}|full|first|last|given|family|sur)name"),
        ),
        heading(
            IdentifierKind::Id,
            "身份证(?:号码?)?|(?:证件|护照)号码?",
            &format!("(?:ssn|passport|idcard|nationalid){number}?"),
        ),
        heading(
            IdentifierKind::Phone,
            "(?:电话|手机)(?:号码?)?|联系方式",
            &format!("(?:(?:cell|tele|mobile)?phone|mobile|tel){number}?"),
        ),
        heading(IdentifierKind::Email, "邮箱(?:地址)?|电子邮件|微信号", "email(?:address)?"),
        heading(
            IdentifierKind::Address,
            "住址|^地址|(?:家庭|联系|联系人|户籍|户口|通讯|居住|患者)地址|居住地",
            "address",
        ),
        heading(
            IdentifierKind::Record,
            "(?:住院|门诊|急诊|病案|病历|就诊|就诊卡|病理|登记)编?号|(?:患者|病人)(?:编号|id)",
            &format!("mrn|(?:patient|medicalrecord|hospital|admission){number}"),
        ),
        heading(IdentifierKind::Insurance, "(?:医保|社保)卡?编?号", &format!("(?:insurance|nhs|medicare){number}")),
        heading(IdentifierKind::BirthDate, "出生(?:日期|年月日)|生日", "dob|dateofbirth|birthdate|birthday"),
    ]
});

static MAY_BE_OF_PEOPLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^(?:name|patient|doctor|physician|attending|名字|患者|病人|家属|管床|术者|.{0,4}(?:医生|医师|护士))$")
});

fn plain(heading: &str) -> String {
    let folded = Folded::of(heading);
    let without_a_remark = folded.split('(').next().unwrap_or_default();
    key_of(without_a_remark).replace(['_', '.', '*', ':', '\n'], "")
}

/// The kind of identifier that a column of this name holds, if its name leaves no doubt.
pub fn kind_of_heading(heading: &str) -> Option<IdentifierKind> {
    let heading = plain(heading);
    HEADINGS.iter().find(|(_, pattern)| pattern.is_match(&heading)).map(|(kind, _)| *kind)
}

/// `name` may head diseases, and 患者 what the patient said, so only the cells can tell.
pub fn may_head_people(heading: &str) -> bool {
    MAY_BE_OF_PEOPLE.is_match(&plain(heading))
}

/// Whether one of the cells is clearly a name, and most of them could be one.
pub fn are_names(cells: &[&str]) -> bool {
    let cells: Vec<String> = cells.iter().map(|cell| Folded::of(cell.trim())).collect();
    let possible: Vec<&String> = cells.iter().filter(|cell| could_be_a_name(cell)).collect();
    2 * possible.len() > cells.len() && possible.iter().any(|cell| is_clearly_a_name(cell))
}

fn could_be_a_name(cell: &str) -> bool {
    if cell.starts_with(char::is_uppercase) {
        let words: Vec<&str> = cell.split_whitespace().collect();
        let is_of_a_name = |word: &&str| !is_ordinary(word) && !word.contains(char::is_numeric);
        return words.len() <= MOST_WORDS_OF_A_NAME && words.iter().all(is_of_a_name);
    }
    let key = key_of(cell);
    (2..=LONGEST_CHINESE_NAME).contains(&key.chars().count())
        && key.chars().all(can_be_in_a_name)
        && (leading_surname(&key).is_some() || entry_of(&key) != Entry::Word)
}

fn is_clearly_a_name(cell: &str) -> bool {
    let cue = if cell.starts_with(char::is_uppercase) { "" } else { "患者" };
    let text = format!("{cue}{cell}");
    rules::find(&text).iter().any(|found| found.kind == IdentifierKind::Name && found.range == (cue.len()..text.len()))
}
