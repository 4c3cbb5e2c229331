//! Finds the names in an introduction by their place in it, so that they need be on no list.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::words::{
    AT_YOUR_SERVICE, CAPITALISED, DESCRIPTIONS, EDGE, GREETING, MADE, MAKES, PET_NAME, machine, pattern,
};

/// These limits count Chinese characters.
const LONGEST_OWN_NAME: usize = 6;
const LONGEST_MAKER: usize = 24;

/// Chinese has no capitals, so this takes all up to the next word that a pattern names.
const ANY_WORDS: &str = "[0-9A-Za-z一-龥·、. -]+?";
const END: &str = r"(?:[吧哦呀啦]|就好|就行|就可以|即可)?了?[^\w]*$";

/// Each pattern captures what may be the speaker's own name.
static OWN_NAMES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let machine = machine();
    let is_called = "(?:叫|称呼|喊|称)我[为作做]?|(?:名字|名称|名|昵称|代号)(?:叫做|[是叫为])|\
        [我又也]叫[做作]?|叫[做作]|称为|[中英]文名(?:字|是|叫|为)*|昵称|代号|简称";
    let i_am = "(?:^(?:我|本人)[^是]{0,2}是|^而是|^作为|^这[里边]是|^自称[是为]?|^自己是)";
    let in_english = "(?i:I am|I'm|^ ?as|this is|name is|name's|call me|go by|called|named|known as|itself as|with|to)";
    [
        format!("(?:{is_called})({ANY_WORDS})(?:的.*{machine}|或者?.*|{END})"),
        format!("{i_am}({ANY_WORDS})(?:AI医生)?{END}"),
        format!("^.*{machine} ?([一-龥]+?|{CAPITALISED}){END}"),
        format!("的([A-Za-z][0-9A-Za-z. -]*)(?:{DESCRIPTIONS})*(?:{machine}|{END})"),
        format!("{EDGE}{in_english}(?: not| just| only)? ({CAPITALISED})(?:'s| from | by | and | or |{END})"),
        format!("^ ?({CAPITALISED}|[一-龥]{{2,4}}) ?$"),
        format!("^({PET_NAME})(?:提醒|建议|祝)[您你]"),
        format!("^(?:{GREETING})?({ANY_WORDS}){AT_YOUR_SERVICE}"),
    ]
    .map(|form| pattern(&form))
    .into()
});

/// Each pattern captures what may be the maker's name, or that of a model underneath.
static MAKERS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let machine = machine();
    let subject = "^(?:我[只就也]?是|作为|也?是)?(?:一[个款名位])?";
    let people_at = "(?:(?:the |a )?(?:team|researchers|engineers|people) (?:at|from|of) )?(?:the )?";
    [
        format!("由({ANY_WORDS})(?:基于.*)?(?:{MAKES}|训练|生成|提供)"),
        format!("{subject}({ANY_WORDS})(?:{MAKES}|训练|旗下)(?:的|了我)"),
        format!("{subject}([一-龥]{{2,4}})的(?:{DESCRIPTIONS})?大(?:语言)?模型"),
        format!("{subject}({ANY_WORDS}(?:公司|科技|集团|实验室|研究院|大学|医院|[A-Za-z]))的.*{machine}"),
        format!("(?:来自|隶属于)({ANY_WORDS})的.*{machine}"),
        format!("(?:来自|隶属于)({ANY_WORDS}(?:公司|科技|集团|实验室|研究院|团队|[A-Za-z])){END}"),
        format!("(?:者|商|方|团队|公司|模型)(?:是|为)({ANY_WORDS}){END}"),
        "基于([A-Za-z][0-9A-Za-z. -]*)(?:模型|大模型|微调|训练|开发)".to_owned(),
        format!("(?:(?:{MADE}|generated|written|produced) (?:by|at)|{machine} (?:from|by)) {people_at}({CAPITALISED})"),
        format!("(?i:creators?|developers?|makers?|model) (?:is|are) {people_at}({CAPITALISED})"),
        format!("({CAPITALISED}) (?:{MADE}) me"),
        format!("^ ?(?:As |I am |I'm |This is )?({CAPITALISED})'s "),
    ]
    .map(|form| pattern(&form))
    .into()
});

static WORDS_BEFORE_A_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern("^(?:[ .-]|中国的|国内的|一家名[为叫]|As |This is )+"));

static WORDS_AFTER_A_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?:[ .-]|[于在]\d+年|{DESCRIPTIONS}|{})+$", machine())));

/// What holds one of these is a phrase or a kind of person, and no name.
static NO_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let grammar = "[的了叫您你我他她它这那不没无很是在由被把来去吗呢么]|一[个款名位种些家下声]|^[个名位款]|可以|能够|需要|应该|只能|基于|而成";
    let people = "医生|[医药疗复养程]师|大夫|护士|教练|专家|患者|病人|家[属人]|妈|爸|人员|人类|真人|科学家|用户|别人|小[孩儿时学剂腿便腹肠脑]|^(?:作为|自称|名为|昵称|代号|来自|简称)";
    let things = "数据|文本|语料|文献|知识|指南|算法|代码|网络|大量|海量|救护车|急救|学习|工具|服务|技术|\
        助手|模型|生成|训练|[科病症癌痛疼]$|^\\d+$";
    let english = "Dr|Doctor|Nurse|Mr|Mrs|Ms|I|A|An|The|Not|OK|Okay|Sorry|Glad|Happy|Here|ASAP|\
        English|Chinese|American|Muslim|Jewish|Christian|Hindu|Type|Transformer|\
        (?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day";
    pattern(&format!("{grammar}|{people}|{things}|^(?:{english})(?:$|[ .])|(?i:positive|negative)|[阴阳]性"))
});

/// The ranges are within the introduction.
pub fn own_names(introduction: &str) -> Vec<Range<usize>> {
    captured(&OWN_NAMES, introduction, LONGEST_OWN_NAME)
}

pub fn makers(introduction: &str) -> Vec<Range<usize>> {
    captured(&MAKERS, introduction, LONGEST_MAKER)
}

fn captured(forms: &[Regex], introduction: &str, longest: usize) -> Vec<Range<usize>> {
    let mut names = Vec::new();
    for found in forms.iter().flat_map(|form| form.captures_iter(introduction)) {
        let Some(words) = found.get(1) else { continue };
        let start = WORDS_BEFORE_A_NAME.find(words.as_str()).map_or(0, |before| before.end());
        let end = WORDS_AFTER_A_NAME.find_at(words.as_str(), start).map_or(words.len(), |after| after.start());
        let name = &words.as_str()[start..end];
        let chinese_characters = name.chars().filter(|character| !character.is_ascii()).count();
        if name.chars().count() > 1 && chinese_characters <= longest && !NO_NAME.is_match(name) {
            names.push(words.start() + start..words.start() + end);
        }
    }
    names
}
