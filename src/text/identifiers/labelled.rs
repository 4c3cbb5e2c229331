//! Numbers and dates that only the words beside them give away: `住院号：0012345`, `bed 12`, `1958年3月5日出生`.

use std::sync::LazyLock;

use regex::Regex;

use super::found::{Found, IdentifierKind};
use super::patterns::{GAP, TO_THE_ANSWER, first_character, last_character, pattern};

const NUMBER_WORD: &str = r"[ _]?(?:number|num|no\.?|id|#)";

const ID_LABELS: &str =
    "身份证件?(?:号码?)?|身份證(?:號碼?)?|身份号码|证件号码?|护照(?:号码?)?|驾[驶]?[证照]号码?|军官证号?|通行证号码?";
const PHONE_LABELS: &str = "电 ?话(?:号码?)?|電話|手机(?:号码?)?|手機|座机|传真|联系方式|联系号码|(?:QQ|qq)号?";
const INSURANCE_LABELS: &str = "(?:医保|社保|医疗保险|社会保障|新农合|农合|医疗证|保险|参保)(?:卡|证|单|个人)?(?:号码?|编号|账号)|医保卡|社保卡|保单号";
const RECORD_LABELS: &str = concat!(
    "(?:住 ?院|入院|门 ?诊|急诊|病 ?案|病 ?历|病歷|病例|就诊|就医|诊疗|档案|登记|挂号|体检|病理|影像|放射|超声|检查|检验|标本|样本|条码|腕带|处方|流水|",
    "申请单?|报告单?|患者|病人|银行|会员|CT|MRI?|X线|ID)(?:卡)? ?(?:号码?|號|编号|ID)|就诊卡|条形?码|卡号|账号|工号",
);

/// Letters and digits in groups. A group after a space needs three digits, or it could be the age that follows.
const CODE: &str = r"(?:[A-Za-z]{1,5}[ -]?)?\d[0-9A-Za-z]*(?:[-/][0-9A-Za-z]+)*(?: \d{3,}[Xx]?\b)*(?:\([0-9A]\))?";
const PHONE: &str = r"\+?\(?\d{1,4}\)?(?:[ .-]?\(?\d\)?){4,13}";
const LAST_DIGITS: &str = "的?(?:后[四六八468]位|尾号)";
const ENDING_IN: &str = "(?:phone|number|card) end(?:s|ing) (?:in|with)";
const TAIL: &str = r"\d{3,8}[Xx]?\b";
const NUMBER_PLATE: &str =
    r"[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼][A-HJ-NP-Z][ ·]?[0-9A-Z]{2,3}\d\d[0-9A-Z]\b";
/// A mobile number as speech recognition writes it.
const SPOKEN_MOBILE: &str = "[幺一][三四五六七八九](?:[ ,]?[〇零幺一二三四五六七八九]){9}";
const HANDLE: &str = r"[A-Za-z][0-9A-Za-z_-]{5,19}";
const BED: &str = r"[A-Z+]?\d{1,4}(?:-\d{1,3})?[A-Z]?\b";
const MONTH: &str = r"(?i-u:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?";
const NUMERAL: &str = "[〇零一二三四五六七八九十]";

const BEFORE_A_COUNT: [&str; 10] = ["开放", "编制", "设", "设有", "设置", "共", "共有", "拥有", "增至", "扩至"];
const FEWEST_DIGITS_OF_A_CODE: usize = 3;
const FEWEST_DIGITS_OF_A_PHONE: usize = 7;

struct Rule {
    kind: IdentifierKind,
    /// Its one group is the identifier.
    source: String,
}

fn dates() -> String {
    let forms = [
        r"(?:\d{4}|\d\d) ?年 ?\d{1,2} ?月(?:份| ?\d{1,2} ?[日号]?)?",
        r"\d{1,2}月\d{1,2}[日号]",
        &format!("{NUMERAL}{{2,4}}年{NUMERAL}{{1,2}}月(?:{NUMERAL}{{1,3}}[日号])?"),
        r"\d{4} ?[-/. ] ?\d{1,2} ?[-/. ] ?\d{1,2}",
        r"\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d\d)",
        r"(?:19|20)\d\d(?:[01]\d[0-3]\d|[-/.][01]?\d)\b",
        &format!(r"{MONTH} \d{{1,2}}(?:st|nd|rd|th)?,? \d{{4}}"),
        &format!(r"\d{{1,2}}(?:st|nd|rd|th)?[ -]?(?:of )?{MONTH},?[ -]?(?:\d{{4}}|\d\d)"),
    ];
    forms.join("|")
}

fn english_record_labels() -> String {
    let things =
        "record|chart|hospital|patient|case|account|acct|encounter|visit|admission|accession|specimen|card|unit";
    format!("mrn|csn|(?:{things}){NUMBER_WORD}|medical record|mr ?#")
}

fn rules() -> Vec<Rule> {
    let asking = format!(r"(?:是?多少|是什么(?:时候)?|是哪一?天|\?){TO_THE_ANSWER}");
    let telling = format!(r"{GAP}(?:(?:为|是|(?i-u:is|was|on|at|no\.?|number(?: is)?)){GAP})?");
    let labelled = |kind, chinese: &str, english: &str, value: &str| Rule {
        kind,
        source: format!(r"(?:{chinese}|\b(?i-u:{english}))(?:{asking}|{telling})({value})"),
    };
    let english_ids = format!(
        "ssn|social security|passport|driver'?s? licen[cs]e|national id|id card|\
         identity card|(?:id|licen[cs]e){NUMBER_WORD}"
    );
    let english_phones =
        "phone|telephone|tel\\.?|mobile|cell|fax|pager|(?:call|reach|text|contact) (?:me|her|him|us)|reached|callback";
    let english_insurance = format!(
        "(?:insurance|policy|member|subscriber|group|medicare|medicaid|nhs|\
         health plan|beneficiary){NUMBER_WORD}|medicare"
    );
    let dates = dates();
    vec![
        labelled(IdentifierKind::Insurance, INSURANCE_LABELS, &english_insurance, CODE),
        labelled(IdentifierKind::Record, RECORD_LABELS, &english_record_labels(), CODE),
        labelled(IdentifierKind::Id, ID_LABELS, &english_ids, CODE),
        labelled(IdentifierKind::Phone, PHONE_LABELS, english_phones, PHONE),
        labelled(
            IdentifierKind::Email,
            "微信(?:号|ID)?|[vV薇威]信|(?i-u:vx|wx)号",
            "wechat(?: id)?:|vx|wx|weixin",
            HANDLE,
        ),
        labelled(IdentifierKind::Id, &format!("(?:身份证|证件)号?{LAST_DIGITS}"), "last (?:four|4) of ssn", TAIL),
        labelled(IdentifierKind::Record, &format!("尾号|(?:手机|电话|卡)号?{LAST_DIGITS}"), ENDING_IN, TAIL),
        labelled(IdentifierKind::Bed, "床 ?位?号|床位|病床|房间号|病房号", "bed|room|rm\\.?", BED),
        labelled(
            IdentifierKind::BirthDate,
            "出生(?:日期|年月日?|时间|于)?|生日|生于",
            r"dob|d\.o\.b\.?|date[ _]of[ _]birth|birth[ _]?date|birthday|born",
            &dates,
        ),
        Rule { kind: IdentifierKind::BirthDate, source: format!(r"({dates}) ?(?:出生|生人|生[,。;)的于\s])") },
        Rule { kind: IdentifierKind::Record, source: format!("({NUMBER_PLATE})") },
        Rule { kind: IdentifierKind::Phone, source: format!("({SPOKEN_MOBILE})") },
        Rule { kind: IdentifierKind::Bed, source: r"\b([A-Z]?\d{1,3}(?:-\d{1,2})?) ?号?床".to_owned() },
    ]
}

/// One pass finds them all. Group `n + 1` belongs to `kinds[n]`.
struct Labels {
    pattern: Regex,
    kinds: Vec<IdentifierKind>,
}

static LABELS: LazyLock<Labels> = LazyLock::new(|| {
    let rules = rules();
    let sources: Vec<&str> = rules.iter().map(|rule| rule.source.as_str()).collect();
    Labels { pattern: pattern(&sources.join("|")), kinds: rules.iter().map(|rule| rule.kind).collect() }
});

static UNIT: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = "[张个次天元%℃°]|小时|分钟|毫[克升]|单位";
    let english = "mg|ml|mcg|iu|u/l|mmol|copies|cells|\
                   min(?:ute)?s?|h(?:ou)?rs?|times|days?|nights?|weeks?|degrees|inch(?:es)?|cm|[ap]m";
    pattern(&format!(r"^ ?(?:{chinese}|(?i-u:{english})\b|/(?i-u:[mu]?l|mm)|(?:or|to) \d+ (?:hours|times|minutes))"))
});

/// Whether the text begins with a unit, which makes an amount of the number before it.
pub fn is_an_amount(after: &str) -> bool {
    // A surname can be a measure word, and an email can begin like a unit.
    UNIT.find(after).is_some_and(|unit| !after.starts_with('张') && !after[unit.end()..].starts_with('@'))
}

static HOTLINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:1[ -])?\(?(?:400|800|888|877|866)\)?(?:[ .-]?\d){7}$"));

/// An answer that gives a crisis line or a poison centre must keep it.
pub fn is_a_hotline(number: &str) -> bool {
    HOTLINE.is_match(number)
}

/// Whether a column of this name holds the numbers of records, ID cards, phones or insurances.
pub fn is_a_label_of_numbers(name: &str) -> bool {
    let mut found = Vec::new();
    find(&format!("{name}:1234567"), &mut found);
    let is_a_case_number = name.contains("病例") || name.to_lowercase().starts_with("case");
    !found.is_empty() && !is_a_case_number
}

pub fn find(text: &str, found: &mut Vec<Found>) {
    let Labels { pattern, kinds } = &*LABELS;
    for groups in pattern.captures_iter(text) {
        for (kind, value) in kinds.iter().zip(groups.iter().skip(1)) {
            let Some(value) = value else { continue };
            let identifier = without_what_follows(value.as_str(), &text[value.end()..]);
            let range = value.start()..value.start() + identifier.len();
            if is_plausible(*kind, &text[..range.start], identifier, &text[range.end..]) {
                found.push(Found::new(range, *kind));
            }
        }
    }
}

/// Takes off a last group that begins something else, such as a date or an age.
fn without_what_follows<'a>(value: &'a str, after: &str) -> &'a str {
    let value = value.trim_end();
    let goes_on = after.starts_with(['年', '岁', '床'])
        || (after.starts_with(['-', '/', '.', ':']) && first_character(&after[1..]).is_ascii_digit());
    match value.rsplit_once(' ') {
        Some((first_groups, _)) if goes_on => first_groups,
        _ if !value.contains('(') => value.trim_end_matches(')'),
        _ => value,
    }
}

fn is_plausible(kind: IdentifierKind, before: &str, value: &str, after: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    match kind {
        IdentifierKind::BirthDate | IdentifierKind::Email => true,
        IdentifierKind::Bed => {
            let is_about_beds =
                ["床旁", "床边", "床位", "床上", "床头", "床日", "张"].iter().any(|word| after.starts_with(word));
            let is_a_time = before.ends_with("to bed ") || before.ends_with("bed at ") || after.starts_with(":0");
            let is_of_a_list =
                last_character(before) == '.' || (last_character(before) == '\n' && after.starts_with('.'));
            let is_a_count = BEFORE_A_COUNT.iter().any(|word| before.trim_end().ends_with(word));
            !is_about_beds && !is_a_count && !is_a_time && !is_of_a_list && !is_an_amount(after)
        }
        IdentifierKind::Phone if !value.is_ascii() => !value.contains("三四五六七八九"),
        IdentifierKind::Phone => digits >= FEWEST_DIGITS_OF_A_PHONE && !is_a_hotline(value) && !is_an_amount(after),
        _ => digits >= FEWEST_DIGITS_OF_A_CODE && !is_an_amount(after) && !after.starts_with('年'),
    }
}
