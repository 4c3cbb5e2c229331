//! The shorter names by which people know a disease.

use std::sync::LazyLock;

use regex::Regex;

const CHINESE_QUALIFIER: &str = "(?:亚急|急|慢|化脓|坏疽|单纯|原发|继发|特发|先天|细菌|病毒|社区获得)性|重症|轻症|[轻中重]度|\
                                 [12一二ⅠⅡI]+ ?型|[左右双]侧|非?ST段抬高型?|(?:广泛)?[前下侧后]间?壁";
const ENGLISH_QUALIFIER: &str = "acute|subacute|chronic|suppurative|primary|secondary|idiopathic|bacterial|viral|\
                                 community.acquired|mild|severe|left|right|bilateral|type (?:[12]|II?)";
/// What is left has to end as a disease does. The 肌无力 of 重症肌无力 is a symptom.
const END_OF_A_DISEASE: &str = "[病炎癌症征瘤]|梗死|梗塞|栓塞|衰竭|结核|血肿|溃疡|高血压|\
                                itis|emia|oma|osis|disease|syndrome|failure|infarction|embolism|\
                                diabetes|mellitus|pneumonia";

/// The names in one row are of one disease.
const EVERYDAY_NAMES: [&[&str]; 13] = [
    &["心肌梗死", "心肌梗塞", "心梗"],
    &["脑梗死", "脑梗塞", "脑梗"],
    &["心力衰竭", "心衰"],
    &["心房颤动", "房颤"],
    &["冠状动脉粥样硬化性心脏病", "冠心病"],
    &["慢性阻塞性肺疾病", "慢性阻塞性肺病", "慢阻肺"],
    &["甲状腺功能亢进症", "甲状腺功能亢进", "甲亢"],
    &["甲状腺功能减退症", "甲状腺功能减退", "甲减"],
    &["乙型病毒性肝炎", "乙型肝炎", "乙肝"],
    &["阑尾炎", "盲肠炎"],
    &["支气管哮喘", "哮喘"],
    &["myocardial infarction", "heart attack"],
    &["diabetes mellitus", "diabetes"],
];

static QUALIFIED: LazyLock<Regex> = LazyLock::new(|| {
    let qualifiers = format!("(?:{CHINESE_QUALIFIER}|(?:{ENGLISH_QUALIFIER}) )+");
    Regex::new(&format!("(?i)^{qualifiers}(?<core>.+)$")).expect("the pattern is valid")
});
static A_DISEASE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("(?i)(?:.(?:{END_OF_A_DISEASE})|^高血压|^pneumonia)$")).expect("the pattern is valid")
});

/// The disease without its course, type and side, and what patients call it.
pub fn shorter_names_of(disease: &str) -> Vec<&str> {
    let core = QUALIFIED.captures(disease).and_then(|found| found.name("core")).map(|core| core.as_str());
    let mut names = Vec::from_iter(core.filter(|core| A_DISEASE.is_match(core)));
    let is_this_disease =
        |name: &&str| [disease, core.unwrap_or(disease)].iter().any(|own| own.eq_ignore_ascii_case(name));
    for row in EVERYDAY_NAMES {
        if row.iter().any(is_this_disease) {
            names.extend(row.iter().copied());
        }
    }
    names
}
