//! Chinese addresses. A province, a city or a county alone stays, since where a patient lives can matter clinically.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::chinese_words::{Surname, crossings, traits_of};
use super::found::{Found, IdentifierKind};
use super::patterns::{GAP, TO_THE_ANSWER, last_character, pattern, tail};
use crate::text::characters::is_han;

pub const PROVINCES: &str = concat!(
    "北京|天津|上海|重庆|河北|山西|辽宁|吉林|黑龙江|江苏|浙江|安徽|福建|江西|山东|河南|湖北|湖南|广东|海南|四川|贵州|云南|陕西|甘肃|青海|台湾|",
    "内蒙古|广西|西藏|宁夏|新疆|香港|澳门",
);
const STREETS: &str = "路|街|大道|巷|弄|胡同";
const ESTATES: &str = "小区|花园|家园|公寓|大厦|广场|新村|山庄|宿舍|家属院|苑";
const VILLAGES: &str = "街道|社区|镇|乡|村|屯";
const NUMBER: &str = r"(?:[A-Za-z]?\d{1,5}(?:-\d{1,4}){0,3}|[一二三四五六七八九十百零]{1,5}|[A-Z])";
const DOORS: &str = "号楼|号院|号|號|弄|栋|幢|座|单元|楼|层|室|房|户|组|队|社|村|排|门|期";
/// A character of a place's name. These others are grammar, with which the sentence goes on.
const OF_A_PLACE: &str = "[一-鿿&&[^的了是在于因我他她您你们把被从到去来往至住址患]]";

/// The building, the stair and the flat, as in 3-2-501.
const DASHED: &str = r"\d{1,4}(?:-\d{1,4}){1,3}";

const LONGEST_LEAD_IN: usize = 30;

/// The numbers of a building and its rooms, which may stand after the name of an estate.
fn doors() -> String {
    let door = format!("(?:{OF_A_PLACE}{{1,8}}?)??[ 甲乙附]?{NUMBER} ?(?:{DOORS})");
    let room_or_estate = format!(r"{DASHED}|\d{{3,4}}\b|{OF_A_PLACE}{{1,6}}(?:{ESTATES})");
    format!("(?:{door}){{1,6}}(?:{room_or_estate})?")
}

static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    let question = format!("(?:住在?哪[里儿]?|[住地]址是?(?:什么|哪里)){TO_THE_ANSWER}(?:住?在)?");
    let label = format!(
        r#"(?:(?:现|家庭)?住 ?址|地 ?址|现?居住地|户籍地?|户口所在地|\b(?i-u:address)){GAP}(?:(?:为|是|位于|在){GAP})?"#
    );
    pattern(&format!(
        "{question}|{label}|(?:家住|现住|居住|现居|常住|暂住|定居|久居|我住|搬到|寄到|送到)[在于]?:?|住[在于]|家在"
    ))
});

/// What can follow a lead. It has to end in something smaller than a county.
static LED: LazyLock<Regex> = LazyLock::new(|| {
    let part = format!("{OF_A_PLACE}{{1,12}}? ?(?:{STREETS}|{ESTATES}|{VILLAGES})");
    let region = format!("(?:{OF_A_PLACE}{{1,9}}?[省市区县旗州] ?){{0,4}}");
    let doors = doors();
    pattern(&format!(r"^{region}(?:(?:{part}){{1,4}}(?:{doors}|{DASHED})?|{doors})"))
});

/// The end of an address that needs no lead.
static UNLED: LazyLock<Regex> = LazyLock::new(|| {
    let doors = doors();
    let numbered = format!(
        "(?:{STREETS}|{ESTATES}|村)[东西南北中]?段? ?[甲乙]?{NUMBER} ?(?:号楼|号院|号|號|弄|栋|幢|单元)|村{NUMBER}组|[里园]{NUMBER}号楼"
    );
    let in_an_estate = format!(r"(?:{ESTATES})(?:{NUMBER}[期区])?{DASHED}|道\d{{1,4}}號");
    let flat = format!("{NUMBER}(?:号楼|栋|幢){NUMBER}(?:单元|室|门)");
    let village = format!("[县市区]{OF_A_PLACE}{{1,5}}[镇乡]{OF_A_PLACE}{{1,5}}村");
    pattern(&format!(r"(?:{numbered}|{in_an_estate}|{flat}|{village})(?:{doors}|\d{{3,4}}\b)?"))
});

/// A village that is named after a family, if a surname stands before this.
static OF_A_FAMILY: LazyLock<Regex> = LazyLock::new(|| pattern("家[沟庄村屯寨湾堡]村?"));

static PROVINCE: LazyLock<Regex> = LazyLock::new(|| pattern(PROVINCES));
static GRAMMAR: LazyLock<Regex> =
    LazyLock::new(|| pattern("[的了是在于因我他她您你们把被从到去来往至住址患者为由自於]|来自|位于"));
/// These end like an address, and are none.
static NO_PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let words = "[农乡山]村|城镇|乡镇|[家故同]乡|[通思走马公铁道线环回旁短]路|逛街|[附靠临]近|医院|病[房区]|急诊|门诊";
    pattern(&format!("^.{{0,3}}(?:{words})|^(?:社区|小区|宿舍|公寓|{NUMBER}(?:楼|层))$|[农乡]村$"))
});

pub fn find(text: &str, found: &mut Vec<Found>) {
    let mut add = |range: Range<usize>| found.push(Found::new(range, IdentifierKind::Address));
    for lead in LEAD.find_iter(text) {
        if let Some(address) = LED.find(&text[lead.end()..])
            && !NO_PLACE.is_match(address.as_str())
        {
            add(lead.end()..lead.end() + address.end());
        }
    }
    for ending in UNLED.find_iter(text) {
        let start = start_before(text, ending.start());
        let has_a_name = start < ending.start() || !ending.as_str().starts_with(is_han);
        if has_a_name && !NO_PLACE.is_match(&text[start..ending.end()]) {
            add(start..ending.end());
        }
    }
    for ending in OF_A_FAMILY.find_iter(text) {
        let family = last_character(&text[..ending.start()]);
        if !matches!(traits_of(family).surname, Some(Surname::Clear | Surname::Frequent)) {
            continue;
        }
        let village = ending.start() - family.len_utf8()..ending.end();
        let is_a_city = text[village.clone()].starts_with("石家庄");
        if !is_a_city && !crossings(text, &village).at_the_end {
            add(village);
        }
    }
}

/// An address goes back to its province, or else to the last word of grammar or the last mark.
fn start_before(text: &str, end: usize) -> usize {
    let near = tail(&text[..end], LONGEST_LEAD_IN);
    let mut lead_in = &near[near.trim_end_matches(is_han).len()..];
    if let Some(grammar) = GRAMMAR.find_iter(lead_in).last() {
        lead_in = &lead_in[grammar.end()..];
    }
    if let Some(province) = PROVINCE.find(lead_in)
        && !lead_in[..province.start()].contains(['市', '区', '县'])
    {
        lead_in = &lead_in[province.start()..];
    }
    end - lead_in.len()
}
