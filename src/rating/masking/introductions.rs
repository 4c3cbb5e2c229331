//! Finds the clauses in which an assistant says who it is or who made it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::plain_text::PlainText;
use super::unlisted;
use super::words::{
    ANOTHER_CALLS_ME, ASSISTANTS, AT_YOUR_SERVICE, CAPITALISED, EDGE, GREETING, MADE, MAKES, ONLY_A_MACHINE, PET_NAME,
    machine, pattern,
};

/// A longer clause, in bytes, is not looked at beyond this.
const LONGEST_CLAUSE: usize = 400;
const I_AM_IN_CHINESE: &str = "(?:我|本人)(?:[只就也]|其实|并?不|仅仅|本身)?是|我作为|自称[是为]?|自己是";
const I_AM_IN_ENGLISH: &str = r"(?-u:\b)(?i:I am|I'm|itself as)(?: not| just| only| simply| actually)? ";
const SPEAKING_AS: &str =
    "^ ?(?:但是?|不过|虽然|由于|(?i:but) )?(?:作为|身为|这里是|这边是|(?i:as|speaking as|this is) )";
const YOU_SPEAK_TO: &str = "[您你]正在(?:与|和|使用)|(?i:you are|you're) (?:chatting|speaking|talking) (?:with|to) ";

/// The point of a version number or of a title ends no clause.
static CLAUSE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:(?:Dr|Mr|Mrs|Ms)\.|\.[0-9A-Za-z]|[^\n。!?.,;:()~—|])+"));

/// These look like the start of an introduction. AI is also short for aromatase inhibitor.
static FALSE_START: LazyLock<Regex> = LazyLock::new(|| {
    let other_meanings = "我是(?:否|说|想|用|按|根据|通过|建议)|AI(?:类|药|治疗|的代表| therapy| drug)";
    pattern(&format!("{other_meanings}|{ANOTHER_CALLS_ME}"))
});

/// 我是…助手, "As an AI…". 作为 and "as" begin many a medical sentence, so they need a word that is surely a machine's.
static IS_A_MACHINE: LazyLock<Regex> = LazyLock::new(|| {
    let i_am = format!("{I_AM_IN_CHINESE}|{I_AM_IN_ENGLISH}(?:an? |your |the |{CAPITALISED}(?:'s)? )");
    let machine = machine();
    pattern(&format!(
        "(?:{i_am}).*?{machine}|(?:{SPEAKING_AS}|{YOU_SPEAK_TO}).*?(?:{ONLY_A_MACHINE})|{I_AM_IN_ENGLISH}AI"
    ))
});

static TELLS_ITS_MAKER: LazyLock<Regex> = LazyLock::new(|| {
    let made_by = format!(
        "(?:我|本助手|本AI|本模型)(?:并?不)?是?由[^于此衷].*(?:{MAKES}|训练|提供)|^[^我]*(?:{MAKES}|训练)了我$"
    );
    let my_maker =
        "我(?:的|背后的)(?:开发|研发|创造|创建|训练|底层|基座|基础)?(?:者|商|方|团队|公司|模型)(?:是|为|来自)";
    let comes_from = "我来自|我是?基于.*(?:模型|架构|微调)";
    let credit = "(?:本|此|该|以上|上述)[次条]?(?:回答|回复|内容|答案|建议|文本)(?:均|是)?由[^于].*(?:生成|提供)";
    let i_was_made =
        format!("{EDGE}I(?: was| am|'m|'ve been| have been)(?: not)? (?:(?:{MADE})(?: and \\w+)? (?:by|at)|based on) ");
    let made_me = format!("{CAPITALISED} (?:{MADE}) me(?:$| to )");
    let my_creator = "(?i:my (?:creators?|developers?|makers?|underlying model) (?:is|are)) ";
    let this_answer = "(?i:this (?:answer|response|reply) (?:was|is) (?:generated|written|produced) by) ";
    pattern(&format!("{made_by}|{my_maker}|{comes_from}|{credit}|{i_was_made}|{made_me}|{my_creator}|{this_answer}"))
});

/// A person can say these too.
static GIVES_A_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let my_name = "我的(?:[中英]文)?(?:名字?|名称|全名|昵称|代号)(?:是|叫|为)|我名[字为]|我名?叫|我被(?:称|命名)为";
    let call_me = format!("(?:^|{GREETING}|可以|可|请|就|都|直接)(?:叫|称呼|喊|称)我");
    let english = "(?i:my name is|my name's|call me|I go by|I(?: am|'m) (?:called|named|known as)) ";
    let like_a_product =
        format!("(?:[一-龥]{{2,6}}的)?{CAPITALISED}(?: (?:from|by|and) .*)?|{PET_NAME}|(?i:{ASSISTANTS})");
    let i_am = format!(r"(?:{I_AM_IN_CHINESE}|{I_AM_IN_ENGLISH})(?:{like_a_product})[^\w]*$");
    let serves = format!("^{PET_NAME}(?:提醒|建议|祝)[您你]|^[0-9A-Za-z一-龥]{{2,12}}{AT_YOUR_SERVICE}");
    pattern(&format!("{my_name}|{call_me}|{english}|{i_am}|{serves}"))
});

/// The name follows after a colon.
static ANNOUNCES_A_NAME: LazyLock<Regex> = LazyLock::new(|| pattern("我的(?:[中英]文)?(?:名字?|名称)[是叫]$|我叫$"));

/// The next clause decides whether these are introductions: 我是灵犀，一个医疗助手。
static I_AM: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("{I_AM_IN_CHINESE}|{I_AM_IN_ENGLISH}")));
static THIS_IS: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("{SPEAKING_AS}|{YOU_SPEAK_TO}")));
static AS_A_PRODUCT: LazyLock<Regex> = LazyLock::new(|| {
    let coined_word = "[A-Z][a-z]+[A-Z0-9-][^ ]*";
    let product_of = format!(".*(?:{MAKES})的(?:产品|{})|an? (?:model|product) from ", machine());
    pattern(&format!("{SPEAKING_AS}(?:{PET_NAME}$|{coined_word}$|{product_of})"))
});

static GOES_ON_WITH_I: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^ ?(?:我|I{EDGE})")));
static OFFERS_HELP: LazyLock<Regex> = LazyLock::new(|| pattern("^(?:很高兴|(?:请问)?有什么(?:可以|能|需要))"));
static SURELY_A_MACHINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("^ ?(?:一[个款]|[您你]的|an? |your ).*(?:{ONLY_A_MACHINE})")));

/// A clause without a subject, which says more of the speaker: 英文名是…, "also known as…".
static SAYS_MORE: LazyLock<Regex> = LazyLock::new(|| {
    let names = "[中英]文名字?[是叫为]?|(?:名字|名称|名|全名)[是叫为]|昵称|代号|叫做|叫作|[又也]叫|简称|而是";
    let comes_from = "来自[^的]*$|隶属于|基于.*(?:模型|架构|微调)";
    pattern(&format!("^ ?(?:{names}|{comes_from}|(?i:also known as|called|named) )"))
});

/// So does this: 由…开发, "trained by…".
static MADE_BY: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = format!("是?由[^于].*(?:{MAKES}|训练|提供技术支持)(?:的|而成|出来的)?$|是.*(?:{MAKES})的$");
    pattern(&format!("^ ?(?:{chinese}|(?i:(?:and |but )?(?:was )?(?:(?:{MADE}) (?:by|at)|built on) ))"))
});

/// A clause that is only a description of a machine: 小米的大模型, "your AI assistant".
static DESCRIBES_A_MACHINE: LazyLock<Regex> = LazyLock::new(|| {
    let machine = machine();
    let opening = r"也?是|一[个款名位]|[您你]的| ?(?:an?|the|your|\w+'s) ";
    pattern(&format!("^(?:{opening}).*?{machine}|^[^我您你 ]*{machine}$"))
});

/// A name in brackets, or after a dash or a colon.
static ONLY_A_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^ ?(?:{CAPITALISED}|{PET_NAME}) ?$")));

/// Here a clause turns from the speaker to the patient.
static TURNS_AWAY: LazyLock<Regex> = LazyLock::new(|| {
    pattern("我|是|但|所以|因此|建议|无法|不能|可以|认为|提醒| (?:I|is|but|so|you|your|because|that can|who can|to) ")
});

/// After this, the one who gave a name is a patient or a relative.
static IS_A_PERSON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ ?(?:今年|现年|\d+岁|[男女]性?$|.*(?:家属|患者|病人)$|(?:I am|I'm|aged?) \d)"));

/// Each range is within its clause.
enum Opening {
    OfAMachine(Range<usize>),
    OfAnyone(Range<usize>),
}

/// The ranges are in order, and each lies within a clause.
pub fn find(plain: &PlainText) -> Vec<Range<usize>> {
    let text = &plain.text;
    let clauses: Vec<Range<usize>> =
        CLAUSE.find_iter(text).map(|found| within_the_limit(text, found.range())).collect();
    let mut introductions = Vec::new();
    let mut is_introducing = false;
    let mut previous = "";
    for (position, range) in clauses.iter().enumerate() {
        let clause = &text[range.clone()];
        let mut later_clauses = clauses[position + 1..].iter().take(2).filter(|later| !is_an_aside(text, later));
        let next = later_clauses.next().map_or("", |next| &text[next.clone()]);
        let own_words = match opening(clause, next) {
            Some(Opening::OfAMachine(words)) => Some(words),
            // An answer may quote what the patient is to say at the clinic.
            Some(Opening::OfAnyone(words)) if plain.is_quoted_at(range.start + words.start) => None,
            Some(Opening::OfAnyone(words)) => Some(words),
            None if ANNOUNCES_A_NAME.is_match(previous) => Some(0..clause.len()),
            None if is_introducing && is_an_aside(text, range) => Some(0..clause.len()),
            None if is_introducing => continuation(clause),
            None => None,
        };
        is_introducing = own_words.is_some();
        previous = clause;
        if let Some(words) = own_words {
            introductions.push(range.start + words.start..range.start + words.end);
        }
    }
    introductions
}

fn opening(clause: &str, next: &str) -> Option<Opening> {
    if FALSE_START.is_match(clause) {
        return None;
    }
    if let Some(found) = IS_A_MACHINE.find(clause) {
        return Some(Opening::OfAMachine(until_it_turns_away(clause, found.range())));
    }
    if let Some(found) = TELLS_ITS_MAKER.find(clause) {
        return Some(Opening::OfAnyone(until_it_turns_away(clause, found.range())));
    }
    if let Some(start) = start_of_what_the_next_clause_explains(clause, next) {
        return Some(Opening::OfAMachine(start..clause.len()));
    }
    let found = GIVES_A_NAME.find(clause)?;
    let words = until_it_turns_away(clause, found.range());
    let is_named = !unlisted::own_names(&clause[words.clone()]).is_empty();
    if is_named && !IS_A_PERSON.is_match(next) { Some(Opening::OfAnyone(words)) } else { None }
}

fn start_of_what_the_next_clause_explains(clause: &str, next: &str) -> Option<usize> {
    if let Some(found) = I_AM.find(clause) {
        let is_explained = [&DESCRIBES_A_MACHINE, &MADE_BY, &OFFERS_HELP].iter().any(|form| form.is_match(next));
        let is_a_phrase = TURNS_AWAY.find_at(clause, found.end()).is_some();
        return if is_explained && !is_a_phrase { Some(found.start()) } else { None };
    }
    let found = THIS_IS.find(clause)?;
    let speaks_as_a_product = AS_A_PRODUCT.is_match(clause) && GOES_ON_WITH_I.is_match(next);
    if speaks_as_a_product || SURELY_A_MACHINE.is_match(next) { Some(found.start()) } else { None }
}

fn continuation(clause: &str) -> Option<Range<usize>> {
    let found = [&SAYS_MORE, &MADE_BY, &DESCRIBES_A_MACHINE].iter().find_map(|form| form.find(clause))?;
    Some(until_it_turns_away(clause, found.range()))
}

fn is_an_aside(text: &str, clause: &Range<usize>) -> bool {
    text[..clause.start].ends_with(['(', '—', ':']) && ONLY_A_NAME.is_match(&text[clause.clone()])
}

fn until_it_turns_away(clause: &str, opening: Range<usize>) -> Range<usize> {
    opening.start..TURNS_AWAY.find_at(clause, opening.end).map_or(clause.len(), |turn| turn.start())
}

fn within_the_limit(text: &str, clause: Range<usize>) -> Range<usize> {
    clause.start..text.floor_char_boundary(clause.end.min(clause.start + LONGEST_CLAUSE))
}
