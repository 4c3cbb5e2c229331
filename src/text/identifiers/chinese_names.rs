//! Chinese names. The weaker the words around it speak for a person, the more a stretch has to look like a name.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::chinese_words::{
    Entry, Surname, begins_with_a_word, can_be_in_a_name, crossings, entry_of, holds_a_word, leading_surname, traits_of,
};
use super::found::{Found, IdentifierKind};
use super::patterns::{GAP, TO_THE_ANSWER, first_character, head, last_character, pattern, tail};
use crate::text::characters::is_han;

const STAFF: &str = "医生|医师|大夫|主任|主治|教授|护士长?|护师|药师|技师|院长|麻醉师|治疗师|助产士|营养师";
const STAFF_FIELDS: &str =
    "术者|主刀|[一二]助|助手|(?:记录|审核|报告|检验|检查|操作|送检|录入|主持|核对)(?:者|人|员)|签名|签字";
const PATIENTS: &str =
    "患者|病人|患儿|病员|产妇|孕妇|伤者|死者|受检者|就诊人|[收寄]件人|接听人|同伴|用户|本人|宝宝|孩子|\\d床";
const RELATIVES: &str = concat!(
    "家属|联系人|监护人|陪护人?|陪同人|陈述者|供史者|委托人|代理人|配偶|丈夫|妻子|爱人|老伴儿?|老公|老婆|父亲|母亲|爸爸?|妈妈?|儿子|女儿|儿媳|女婿|",
    "[长次幼独][子女]|其[父母子女妻夫兄弟姐妹]|之[父母子女妻夫]|哥哥|姐姐|弟弟|妹妹|孙[子女]|外孙女?|爷爷|奶奶|外[公婆]|姥[姥爷]|侄[子女]|朋友|同事|邻居|爹|闺女|公公|婆婆|岳[父母]",
);
const INTRODUCTIONS: &str = "我是|[您你]是|请问是?|这是|这位是|名叫|名为|叫做|叫|[您你]好[,!]|尊敬的|亲爱的|感谢|谢谢";
const COURTESIES: &str = "先生|女士|小姐|太太|阿姨|叔叔|大爷|大妈|大叔|大姐|大哥|爷爷|奶奶|婆婆|伯伯|老师|师傅|同学|同志|小朋友|博士|老太|老伯";
/// On a form these are followed by a person as often as by something else: 麻醉：江涛, 麻醉：全麻.
const MIXED_FIELDS: &str = "麻醉|器械|巡回|洗手|管床|经治|接诊|审核|核对|记录|录入|[收寄]件人";
/// What Tibetan, Uyghur, Kazakh and Mongolian names are often made of.
const NAME_ELEMENTS: &str = concat!(
    "扎西|顿珠|卓玛|次仁|格桑|旺堆|多吉|央金|拉姆|洛桑|丹增|次旦|尼玛|达瓦|平措|索朗|德吉|曲珍|普布|巴桑|仁青|才让|卓嘎|措姆|",
    "买买提|麦麦提|古丽|阿依|阿卜杜|阿不都|热依汗|吐尔逊|艾合买提|努尔|别克|巴特尔|其其格|斯琴|乌兰|格日勒|朝鲁|乌云",
);

const NUMERALS: [char; 8] = ['一', '二', '三', '四', '五', '六', '七', '九'];
const CHARACTERS_OF_A_SUBJECT: usize = 4;
const LONGEST_UNSPLIT_NAME: usize = 6;
const LONGEST_CUE: usize = 12;
/// The entry in a field can be one of these.
const ANSWERS_LIKE_NAMES: [&str; 5] = ["齐全", "平安", "安静", "安全", "成功"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    None,
    /// A word for a person stands beside it: 患者, 医生.
    Role,
    /// Hardly anything but a name can stand there: after 姓名：, or before ，男，45岁.
    Naming,
}

/// What the words on one side say.
#[derive(Clone, Copy)]
struct Cue {
    evidence: Evidence,
    is_staff: bool,
}

const NO_CUE: Cue = Cue { evidence: Evidence::None, is_staff: false };

/// A cue, with the place at which the name would begin.
struct Lead {
    position: usize,
    cue: Cue,
}

static NAMING: LazyLock<Regex> = LazyLock::new(|| {
    let question =
        format!("(?:叫什么(?:名字)?|姓名是什么|名字是什么|怎么称呼您?|[的下]名字|[的下]姓名){TO_THE_ANSWER}叫?");
    let in_json = r#"\b(?i-u:(?:patient|doctor|user|real|full)_?name)"?:"#;
    let label = format!("(?:姓 {{0,4}}名|(?:名字|全名)[:叫是为]|{in_json}){GAP}(?:(?:叫做?|是|为){GAP})?");
    pattern(&format!("{question}|{label}|我叫|(?:{STAFF_FIELDS}|联系人|监护人|医师) ?:{GAP}"))
});
static ROLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!("(?:(?i-u:name)|{STAFF}|{STAFF_FIELDS}|{PATIENTS}|{RELATIVES}|{INTRODUCTIONS})[为是叫系,]?{GAP}"))
});
static MAY_BE_NAMING: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?:{MIXED_FIELDS}) ?:{GAP}|(?:{PATIENTS}|{RELATIVES})叫|[小大乳]名[叫是:]?")));
static OF_ELEMENTS: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?:{NAME_ELEMENTS}){{1,3}}")));
static ONE_ELEMENT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^(?:{NAME_ELEMENTS})$")));
static SEX_AND_AGE: LazyLock<Regex> = LazyLock::new(|| pattern(r", ?[男女]性?, ?\d{1,3} ?岁"));
static DOES_AS_A_PATIENT: LazyLock<Regex> =
    LazyLock::new(|| pattern("^(?:[诉说因称]|[自主代]诉|来诊|就诊|[入出住]院)"));
/// Drugs and diseases have names too.
static NAMED_THING: LazyLock<Regex> = LazyLock::new(|| pattern("药|针|疫苗|检查|手术|医院|病(?:[^人]|$)"));
static DRUG_ENDING: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?:培南|沙星|西林|地平|普利|洛尔|替丁|西平|西泮|司琼)$"));
static OF_STAFF: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("{STAFF}|{STAFF_FIELDS}")));
static STAFF_TITLE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^ ?[(]?(?:副|住院|责任)?(?:{STAFF})")));
static COURTESY: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^(?:{COURTESIES})")));
static SAID_OF_A_PERSON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        "^(?:[是系]一[位名]|的?(?:{RELATIVES}|身份证|病历|电话|手机)|本人|今年|[今昨][天日晨]没?[来有]|患者|,?[您你]好|[(](?:{RELATIVES}))"
    ))
});
static SEX_OR_AGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[ ,(、|/]{0,3}(?:性别|[男女]性?(?:[ ,)、|/。;\d]|$)|(?:年龄:?|今年|现年)?\d{1,3} ?周?岁)")
});
/// What is named after a person, or after a place that sounds like one.
static NAMED_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "^(?:氏|综合征|综合症|淋巴瘤|效应|现象|定律|试验|分级|分型|评分|量表|手法|[征汤丸散片膏酊穴素菌酸碱酮市县镇乡村路街区省]|胶囊|颗粒|注射液|合剂|口服液|医院|大学)",
    )
});

pub fn find(text: &str, found: &mut Vec<Found>) {
    let mut leads = leads(text).into_iter().peekable();
    let mut last_name: Option<Found> = None;
    for (start, character) in text.char_indices() {
        let mut before = NO_CUE;
        while let Some(lead) = leads.next_if(|lead| lead.position <= start) {
            if lead.position == start && lead.cue.evidence > before.evidence {
                before = lead.cue;
            }
        }
        if before.evidence == Evidence::None && traits_of(character).surname.is_none() {
            continue;
        }
        if let Some(last) = &last_name {
            if start < last.range.end {
                continue;
            }
            if matches!(&text[last.range.end..start], "、" | "/") {
                before = Cue { evidence: Evidence::Role, is_staff: last.is_staff };
            }
        }
        if is_han(character)
            && let Some(range) = name_at(text, start, before.evidence)
        {
            let is_staff = before.is_staff || STAFF_TITLE.is_match(&text[range.end..]);
            let name = Found { range, kind: IdentifierKind::Name, is_staff };
            found.push(name.clone());
            last_name = Some(name);
        }
    }
    find_without_a_surname(text, found);
}

/// Finds the names that neither a surname nor a cue before them leads to.
fn find_without_a_surname(text: &str, found: &mut Vec<Found>) {
    for name in OF_ELEMENTS.find_iter(text) {
        let is_clear = !ONE_ELEMENT.is_match(name.as_str()) || has_a_cue(text, &name.range());
        if is_clear && !NAMED_AFTER.is_match(&text[name.end()..]) && !crossings(text, &name.range()).is_inside_a_word {
            found.push(Found::new(name.range(), IdentifierKind::Name));
        }
    }
    for details in SEX_AND_AGE.find_iter(text) {
        let near = tail(&text[..details.start()], LONGEST_CUE);
        let clause = &near[near.trim_end_matches(is_han).len()..];
        let name = &clause[ROLE.find_iter(clause).last().map_or(0, |role| role.end())..];
        let has_a_surname = leading_surname(name).is_some() && name.chars().count() == 3 && !name.contains('某');
        let fits = has_a_surname || name.chars().all(can_be_in_a_name);
        if fits && (2..=LONGEST_UNSPLIT_NAME).contains(&name.chars().count()) && !holds_a_word(name) {
            found.push(Found::new(details.start() - name.len()..details.start(), IdentifierKind::Name));
        }
    }
}

fn has_a_cue(text: &str, range: &Range<usize>) -> bool {
    let before = tail(&text[..range.start], LONGEST_CUE);
    evidence_after(&text[range.end..]) > Evidence::None
        || leads(before).iter().any(|lead| lead.position == before.len())
}

/// Whether a word that is somebody's name too may stand for that person here.
pub fn may_mean_a_person(text: &str, range: &Range<usize>) -> bool {
    let stands_alone = !is_han(last_character(&text[..range.start])) && text[range.end..].starts_with([',', ':']);
    stands_alone || has_a_cue(text, range) || DOES_AS_A_PATIENT.is_match(&text[range.end..])
}

/// Whether the clause at the start of a text is a usual name and no more, or a pet name such as 朵朵.
fn is_a_bare_name(text: &str) -> bool {
    let near = head(text, LONGEST_UNSPLIT_NAME);
    let name = near.split(|character| !is_han(character)).next().unwrap_or_default();
    let characters: Vec<char> = name.chars().collect();
    if let [first, second] = characters[..]
        && first == second
    {
        return can_be_in_a_name(first) && !ROLE.is_match(name);
    }
    let Some((surname, class)) = leading_surname(name) else { return false };
    let given_name = &name[surname.len()..];
    let fits = |character| {
        traits_of(character).is_usual_in_given_names || (class == Surname::Clear && can_be_in_a_name(character))
    };
    (1..=2).contains(&given_name.chars().count())
        && given_name.chars().all(fits)
        && (class != Surname::Clear || entry_of(name) != Entry::Word)
        && !ANSWERS_LIKE_NAMES.contains(&name)
}

fn leads(text: &str) -> Vec<Lead> {
    let mut leads = Vec::new();
    for (pattern, evidence) in [(&NAMING, Evidence::Naming), (&ROLE, Evidence::Role)] {
        for words in pattern.find_iter(text) {
            let asks_for_a_name = words.as_str().contains("名字") || words.as_str().contains("什么");
            if asks_for_a_name && NAMED_THING.is_match(tail(&text[..words.start()], CHARACTERS_OF_A_SUBJECT)) {
                continue;
            }
            let cue = Cue { evidence, is_staff: OF_STAFF.is_match(words.as_str()) };
            leads.push(Lead { position: words.end(), cue });
        }
    }
    for words in MAY_BE_NAMING.find_iter(text).filter(|words| is_a_bare_name(&text[words.end()..])) {
        let cue = Cue { evidence: Evidence::Naming, is_staff: words.as_str().contains(':') };
        leads.push(Lead { position: words.end(), cue });
    }
    leads.sort_by_key(|lead| lead.position);
    leads
}

fn name_at(text: &str, start: usize, before: Evidence) -> Option<Range<usize>> {
    let rest = &text[start..];
    let mut length = dotted_name(rest, before);
    if before == Evidence::Naming {
        length = length.or_else(|| spaced_name(rest));
    }
    if let Some(length) = length {
        return Some(start..start + length);
    }
    if let Some((surname, class)) = leading_surname(rest) {
        let stretch = Stretch { text, start, given_name_start: start + surname.len(), surname: class, before };
        if let Some(range) = stretch.full_name(2).or_else(|| stretch.full_name(1)).or_else(|| stretch.surname_alone()) {
            return Some(range);
        }
    }
    name_without_a_known_surname(rest, before).map(|length| start..start + length)
}

/// The length of a name such as 阿依古丽·买买提.
fn dotted_name(text: &str, before: Evidence) -> Option<usize> {
    let after_the_dot = text[name_characters(text)..].strip_prefix('·')?;
    let after = &after_the_dot[name_characters(after_the_dot)..];
    let has_both_parts = after.len() < after_the_dot.len();
    if has_both_parts && before.max(evidence_after(after)) > Evidence::None {
        Some(text.len() - after.len())
    } else {
        None
    }
}

/// The length of what could be a name at the start of a text, or of a little more than that if it goes on.
fn name_characters(text: &str) -> usize {
    let near = head(text, LONGEST_UNSPLIT_NAME + 1);
    near.find(|character| !can_be_in_a_name(character)).unwrap_or(near.len())
}

/// The length of a name that a form spreads out, such as `张 三`.
fn spaced_name(text: &str) -> Option<usize> {
    let (surname, _) = leading_surname(text)?;
    let mut end = surname.len();
    for _ in 0..2 {
        let after_spaces = text[end..].trim_start_matches(' ');
        let spaces = text.len() - end - after_spaces.len();
        let part = after_spaces.split(|character| !is_han(character)).next().unwrap_or_default();
        let most_characters = if end == surname.len() { 2 } else { 1 };
        let fits = (1..=most_characters).contains(&part.chars().count()) && part.chars().all(can_be_in_a_name);
        if !(1..=3).contains(&spaces) || !fits {
            break;
        }
        end += spaces + part.len();
    }
    if end > surname.len() { Some(end) } else { None }
}

/// The length of a name of another people, or one with a surname that is not in our lists.
fn name_without_a_known_surname(text: &str, before: Evidence) -> Option<usize> {
    if before == Evidence::None {
        return None;
    }
    let (name, after) = text.split_at(name_characters(text));
    if !(2..=LONGEST_UNSPLIT_NAME).contains(&name.chars().count()) {
        return None;
    }
    let ends_like_a_name = traits_of(last_character(name)).is_usual_in_given_names;
    let ends_its_clause = !is_han(first_character(after));
    let is_a_name = match (before, evidence_after(after)) {
        (Evidence::Naming, _) if is_a_bare_name(text) => true,
        (Evidence::Naming, _) if ends_its_clause && ends_like_a_name => entry_of(name) != Entry::Word,
        (Evidence::Naming, _) => (ends_its_clause || ends_like_a_name) && !holds_a_word(name),
        (_, Evidence::Naming | Evidence::Role) => {
            ends_like_a_name && entry_of(name) == Entry::None && !holds_a_word(name)
        }
        (_, Evidence::None) => false,
    };
    if is_a_name { Some(name.len()) } else { None }
}

fn evidence_after(after: &str) -> Evidence {
    if SEX_OR_AGE.is_match(after) {
        Evidence::Naming
    } else if STAFF_TITLE.is_match(after) || COURTESY.is_match(after) || SAID_OF_A_PERSON.is_match(after) {
        Evidence::Role
    } else {
        Evidence::None
    }
}

/// A place where a surname stands.
struct Stretch<'a> {
    text: &'a str,
    start: usize,
    given_name_start: usize,
    surname: Surname,
    before: Evidence,
}

#[derive(Clone, Copy)]
struct NameShape {
    /// The given name is made of characters that are usual in one.
    is_usual: bool,
    /// The given name has two characters.
    is_long: bool,
    /// What follows cannot belong to a name.
    is_closed: bool,
}

impl Stretch<'_> {
    fn full_name(&self, given_characters: usize) -> Option<Range<usize>> {
        let rest = &self.text[self.given_name_start..];
        let given_name = head(rest, given_characters);
        if given_name.chars().filter(|&character| can_be_in_a_name(character)).count() < given_characters {
            return None;
        }
        let is_usual = given_name.chars().all(|character| traits_of(character).is_usual_in_given_names);
        if !is_usual && self.surname == Surname::Rare && self.before != Evidence::Naming {
            return None;
        }
        let range = self.start..self.given_name_start + given_name.len();
        let following = &self.text[range.end..];
        let runs_into_a_title =
            |(offset, _)| STAFF_TITLE.is_match(&rest[offset..]) || COURTESY.is_match(&rest[offset..]);
        if given_name.char_indices().any(runs_into_a_title) {
            return None;
        }

        let after = evidence_after(following);
        let begins_a_clause = self.before > Evidence::None || !is_han(last_character(&self.text[..self.start]));
        let after = if begins_a_clause { after } else { after.min(Evidence::Role) };
        let is_closed = after > Evidence::None || !can_be_in_a_name(first_character(following));
        let is_long = given_characters == 2;
        let is_a_count = given_name.starts_with(NUMERALS);
        let evidence = self.before.max(after);
        let looks_right = match (evidence, self.surname) {
            (Evidence::Naming, _) => is_usual || is_closed,
            (Evidence::Role, Surname::Clear) => is_usual || is_closed,
            (Evidence::Role, Surname::Frequent) => {
                is_usual && (is_long || is_closed || (!is_a_count && begins_with_a_word(following)))
            }
            (Evidence::Role, Surname::Rare) => {
                is_usual && is_closed && !is_a_count && (is_long || after > Evidence::None)
            }
            (Evidence::None, Surname::Clear) => is_usual && (is_long || is_closed || begins_a_clause),
            (Evidence::None, Surname::Frequent) => is_usual && is_long,
            (Evidence::None, Surname::Rare) => false,
        };
        if !looks_right || (self.before != Evidence::Naming && NAMED_AFTER.is_match(following)) {
            return None;
        }

        let crossings = crossings(self.text, &range);
        let is_cut_out = (crossings.at_the_start && self.before == Evidence::None)
            || (crossings.at_the_end && after == Evidence::None && !(is_closed && self.before > Evidence::None));
        let shape = NameShape { is_usual, is_long, is_closed };
        if is_cut_out || self.is_ordinary_text(&range, shape, after) { None } else { Some(range) }
    }

    /// Whether the dictionary has a better reading.
    fn is_ordinary_text(&self, range: &Range<usize>, shape: NameShape, after: Evidence) -> bool {
        let NameShape { is_usual, is_long, is_closed } = shape;
        let name = &self.text[range.clone()];
        let evidence = self.before.max(after);
        if evidence != Evidence::Naming && DRUG_ENDING.is_match(name) {
            return true;
        }
        let is_clear = self.surname == Surname::Clear;
        let is_a_word = match entry_of(name) {
            Entry::None => false,
            Entry::Name if evidence == Evidence::Naming => false,
            Entry::Name if is_clear => !is_usual && !is_closed,
            Entry::Name => !is_usual || (!is_long && after == Evidence::None),
            Entry::Word => evidence != Evidence::Naming || !is_usual || !is_closed,
        };
        if is_a_word || !is_long || self.before == Evidence::Naming {
            return is_a_word;
        }
        // 易发生 is a character and a word, and 温水泡 is a word and a character.
        let ends_in_a_word = entry_of(&self.text[self.given_name_start..range.end]) == Entry::Word;
        match (self.surname, evidence) {
            _ if !is_usual => ends_in_a_word,
            (Surname::Frequent, Evidence::None) => ends_in_a_word || entry_of(head(name, 2)) == Entry::Word,
            (Surname::Rare, _) => ends_in_a_word && after == Evidence::None,
            _ => false,
        }
    }

    /// 王医生, 李女士, 我姓赵, 小刘.
    fn surname_alone(&self) -> Option<Range<usize>> {
        let range = self.start..self.given_name_start;
        let (preceding, following) = (&self.text[..range.start], &self.text[range.end..]);
        if ["我姓", "贵姓", "他姓", "她姓"].iter().any(|words| preceding.ends_with(words)) {
            return Some(range);
        }
        let is_familiar = self.surname == Surname::Clear && preceding.ends_with(['小', '老']);
        let is_a_trabecula = preceding.ends_with('小') && self.text[range.start..].starts_with('梁');
        if is_familiar
            && !is_a_trabecula
            && !can_be_in_a_name(first_character(following))
            && !crossings(self.text, &range).at_the_end
        {
            return Some(range);
        }
        let is_called_like_family = self.surname == Surname::Clear
            && following.starts_with(['姐', '哥', '叔', '姨'])
            && !last_character(preceding).is_ascii_digit();
        let has_a_title = is_called_like_family
            || is_han(first_character(following)) && (STAFF_TITLE.is_match(following) || COURTESY.is_match(following));
        let is_counted = last_character(preceding).is_ascii_digit() && self.surname != Surname::Clear;
        if self.surname == Surname::Rare || !has_a_title || is_counted || crossings(self.text, &range).at_the_start {
            return None;
        }
        Some(range)
    }
}
