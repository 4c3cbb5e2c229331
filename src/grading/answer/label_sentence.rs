//! Tells a label that a sentence gives as its verdict from one that it merely contains.
//!
//! Labels are everyday words, and Chinese has no spaces: 相关 stands in 相关检查, and 治疗方案 in any piece of advice.
//! So a label counts only if the words before it lead up to a verdict, and its phrase ends with it.

use std::sync::LazyLock;

use regex::Regex;

use super::label_field;
use super::pattern::pattern;
use crate::text::characters::is_han;

/// This many characters on each side of a label are looked at, so that the cost of a long reply stays linear.
const CONTEXT: usize = 48;
/// A label of this many Chinese characters does not turn up by chance.
const DISTINCTIVE_LENGTH: usize = 6;

const CLAUSE_ENDS: [char; 9] = [',', ';', ':', '。', '.', '!', '?', '\n', '('];
const OPENING_QUOTES: [char; 6] = ['“', '‘', '「', '【', '"', '\''];
const OTHER_OPENING_MARKS: [char; 6] = ['*', '#', '`', '[', '《', ' '];

/// These compare two things, or say what one refers to.
const COMPARED: &str = "两者|二者|意思|含义|语义|意义|关键词|代词|指的|指代的";
/// These are what a task asks about, and what a verdict is called.
const SUBJECTS: &str = "前者|后者|它们|问句|问题|句子|句话|两句|语句|文本|文字|内容|主题|标题|段落|文档|回答|搜索|搜索词|查询|\
    前提|假设|标准|新闻|应用|意图|类别|类型|分类|标签|栏目|关系|程度|匹配度|相关性|级别|等级|结果|结论|答案|判断|用户|提问者|\
    最(?:合适|恰当|贴切|符合)的|query|title|[一二12]|这|它|其|此|我";
/// These state a class, whatever comes before them.
const CLASSIFYING: &str = "属于|归为|归入|归于|[归分]类[为到]|[判断评认确]定为|判断为|判为|标[记注]为|划分为|视为|选择?|\
    认为|觉得|可知|可见|看出|倾向于|(?:意图|目的)是在?(?:了解|询问|咨询|寻求).{0,16}的";
/// These can stand between a subject and its label.
const LINKING: &str = "是|为|属|即|呈|算|应该|应当|应|可以|可能|大概|似乎|显然|明显|确实|的确|肯定|一定|基本上?|大致|完全|高度|\
    密切|直接|非常|十分|比较|相互|互相|主要|总体|实际上|本质上|很|较|更|最|都|均|也|就|则|并|而|但|却|还|所以|因此|因而|故|\
    那么|之间的?|存在|具有|构成|一个|一种|一条|一款|在|想|询问|咨询|寻求|了解|涉及|关于|问|上|方面|\
    (?:描述|表达|说|问|知道|了解)的|(?:描述|表达)了?";
const ENGLISH_LEAD: &str =
    r"(?:(?-u:\b)(?:is|are|be|as|seems?|looks?|choose|pick|say|belongs to|under|so|therefore|thus)|'s)";
const ENGLISH_LINKING: &str = "a|an|the|most|clearly|definitely|probably|likely|mostly|very|highly|overall";

/// This matches 两者是, 应归为 and `it is clearly`, and a clause that has only words such as 因此.
static LEAD_TO_A_VERDICT: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = format!("(?:^|{COMPARED}|{SUBJECTS}|{CLASSIFYING})(?:{LINKING}|[ *“”\"])*");
    let english = format!("(?:^|{ENGLISH_LEAD})(?: ?(?:{ENGLISH_LINKING}))*");
    pattern(&format!("(?:{chinese}|{english})$"))
});

/// This matches a whole clause such as 该患者情况 or 目前病情较为.
static LEAD_FROM_THE_PATIENT: LazyLock<Regex> = LazyLock::new(|| {
    const PATIENT: &str = "(?:该|此|本|这[位个名])?(?:患者|病人|患儿|病例|例)的?";
    const STATE: &str = "(?:目前|当前)?的?(?:情况|病情|状况)";
    pattern(&format!("^(?:{LINKING})*(?:{PATIENT}(?:{STATE})?|{STATE})(?:{LINKING})*$"))
});
const COMPARING_CHARACTERS: [char; 4] = ['同', '相', '似', '致'];

static LEAD_TO_A_COMPARISON: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?:{COMPARED})(?:{LINKING})*$")));

/// This matches 不属于, 不能算是 and `not a` at the end of a text.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = format!("(?:不|非|未|没有?|无法|难以)(?:{LINKING}|{CLASSIFYING}|能|太|宜|必|会|说)*");
    let english = format!("(?:not|n't|never)(?: (?:{ENGLISH_LINKING}|be|as))*");
    pattern(&format!("(?:{chinese}|{english})$"))
});

/// These turn the rest of their clause into a question, a condition, advice or a doubt.
static NO_STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    const DOUBT: &str = "(?:无法|不能|难以|很难|不好)(?:判断|确定|断定|确认|给出|提供|说)|不确定|不清楚|不知道";
    const CONDITION: &str = "如果|假如|一旦|万一|^若|^关于$|是否|是不是|请";
    const ENGLISH: &str = r"(?-u:\b)(?:if|whether|please|cannot|can't|unable|unsure|not sure)(?-u:\b)";
    pattern(&format!("{DOUBT}|{CONDITION}|{ENGLISH}"))
});

const CLOSING_MARKS: &str = r#"[”’」】》"'*`\]]*"#;
/// These follow a label without changing it, as in 矛盾关系.
const CLASS_NOUNS: &str = "的|了|这一|这个|这|一|类别|类型|分类|类|范畴|关系|标签|栏目|频道|意图|选项|级别|等级";
/// These do so only after words that lead up to the label: 其他问题 alone is no verdict.
const THING_NOUNS: &str = "方面|相关|有关|问题|问句|句子|内容|意思|含义|标准|应用|新闻|搜索|查询";
const PHRASE_END: &str = concat!(
    r"(?:$|[ \t]*[,;:。.!()}\n—]| *(?:因为|理由|原因)|而不|而非|是?[最更]为?(?:合适|恰当|符合|贴切)|",
    r" +(?:- |(?:because|since|as|rather|overall|category|class|label|case|one)(?-u:\b)))",
);

static END_OF_A_BARE_LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("^{CLOSING_MARKS} ?(?:{CLASS_NOUNS})*{CLOSING_MARKS}{PHRASE_END}")));
static END_OF_A_STATED_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!("^{CLOSING_MARKS} ?(?:{CLASS_NOUNS}|{THING_NOUNS})*{CLOSING_MARKS}{PHRASE_END}"))
});
static END_OF_A_HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^{CLOSING_MARKS}:")));

/// A label's word where it stands in a reply. All three parts are in lower case, with half-width punctuation.
pub struct Mention<'a> {
    pub before: &'a str,
    pub word: &'a str,
    pub after: &'a str,
}

impl Mention<'_> {
    pub fn is_a_verdict(&self) -> bool {
        let clause = last_characters(self.before).rsplit(CLAUSE_ENDS).next().unwrap_or_default();
        let is_a_mark = |character| OPENING_QUOTES.contains(&character) || OTHER_OPENING_MARKS.contains(&character);
        let lead = clause.trim_end_matches(is_a_mark).trim_start_matches(is_a_mark);
        let after = first_characters(self.after);

        if DENIAL.is_match(lead) || NO_STATEMENT.is_match(lead) || label_field::is_taken_back(self.word, after) {
            return false;
        }
        if !lead.contains(char::is_alphanumeric) && label_field::is_affirmed(after) {
            return true;
        }
        if lead.is_empty() {
            return END_OF_A_BARE_LABEL.is_match(after) && !END_OF_A_HEADING.is_match(after);
        }
        // This label is a verb as well, and its sentence goes on: 意思不是相同的.
        if self.word == "不是" && LEAD_TO_A_COMPARISON.is_match(lead) {
            return !after.starts_with(['很', '太']);
        }
        let stands_out = clause.ends_with(OPENING_QUOTES) || self.is_distinctive();
        // 患者情况不同 compares patients, and says nothing of the two texts of a task.
        let describes_the_patient = LEAD_FROM_THE_PATIENT.is_match(lead) && !self.word.contains(COMPARING_CHARACTERS);
        (stands_out || describes_the_patient || LEAD_TO_A_VERDICT.is_match(lead))
            && END_OF_A_STATED_LABEL.is_match(after)
    }

    /// This holds of the last label of 可能相关，也可能不相关，很难说, and the doubt is about those before it too.
    pub fn is_doubted(&self) -> bool {
        label_field::is_doubted(first_characters(self.after))
    }

    fn is_distinctive(&self) -> bool {
        self.word.chars().filter(|&character| is_han(character)).count() >= DISTINCTIVE_LENGTH
    }
}

fn last_characters(text: &str) -> &str {
    text.char_indices().nth_back(CONTEXT).map_or(text, |(start, _)| &text[start..])
}

fn first_characters(text: &str) -> &str {
    text.char_indices().nth(CONTEXT).map_or(text, |(end, _)| &text[..end])
}
