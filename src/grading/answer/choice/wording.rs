//! What the words around an option say of it. Each rule looks only a short way, which keeps looping replies linear.

use std::sync::LazyLock;

use regex::Regex;

use super::markup::is_wrapping;

/// In bytes: about a long sentence.
const REACH: usize = 240;

macro_rules! rules {
    ($($(#[$doc:meta])* $name:ident = $($source:literal)+;)*) => {$(
        $(#[$doc])*
        pub fn $name(text: &str) -> bool {
            static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(concat!($($source),+)));
            RULE.is_match(text)
        }
    )*};
}

rules! {
    /// Of the words before a cue: 不应该选, "incorrect answers".
    ends_in_denial = r"(?:[不非勿误别未]|没有?|排除|无需|避免|错误的?|不正确的?|其[他余它]的?|干扰|备选|候选)"
        r"(?:应该?|应当|[会能宜要是该再太]|可以?|可能|建议|考虑|认为|倾向于?)*[ *]*$|"
        r"(?i-u:(?:\bnot|n't|\bnever|cannot|\bwrong|incorrect|\bother|possible)(?: (?:be|the|to|think|say))*[ *]*$)";
    /// Of the words before an option's text. 不适 and 非常 deny nothing.
    denies = r"不是|[并而绝]非|排除|除外|无需|不(?:太|大)?(?:考虑|支持|符合|可能|建议|推荐|属于|[像选宜应能需会用])|[不非无]$|"
        r"(?i-u:\bnot\b|n't|rather than|instead of|unlikely|rul(?:e|es|ed|ing) out|exclud)";
    doubts = r"(?:无法|不能|难以|很难|不好)(?:确定|判断|区分|确认|给出)|不确定|不知道|不清楚|是否|"
        r"(?i-u:whether|not sure|unsure|unclear|(?:cannot|can't|unable to) (?:determine|tell|decide|say))";
    supposes = r"如果|若[^干]|若$|假如|假设|假定|要是|除非|(?i-u:\b(?:if|suppose|assuming|unless)\b)";
    /// The answer is somebody else's.
    attributes = r"有人|有些|有的|[许很]多人|考生|容易|误以为|误认为|看似|乍看|(?i-u:\b(?:some|many|students|tempt\w+) )";
    /// Of a sentence's start: there is nothing in it, or it leads up to a conclusion.
    concludes = r"(?:^|所以|因此|因而|[故即]|综上|所述|可见|可知|总之|最终|最后|本题|综合考虑|此题|这道?题|分析|我|认为|觉得|"
        r"(?i-u:\b(?:so|thus|therefore|hence|overall|think|believe)))(?:[^\p{L}]|的|(?i-u:the|my))*$";
    /// 不对 must open its clause, since in A不对 it judges an option.
    corrects = r"(?:^|[\n。,.;!?…—(哦啊嗯])[ *]*(?:好像)?(?:不对(?:$|[^的之])|错了|不[,!]|等等|等一下|慢着)|[更纠修改]正[:为,一如后答]|改[为选成]|"
        r"重新(?:考虑|分析|审|思考|检查|看|判断)|再(?:想|仔细|次(?:分析|检查|考虑))|仔细(?:一?想|考虑)|抱歉|对不起|[我看写说搞弄算想记]错了|不是 ?[A-J] ?,? ?而是|"
        r"(?-u:\bnot [A-J],? but)|(?i-u:\b(?:wait|correction|sorry|oops|on second thought|reconsider\w*|my mistake|i was wrong|i mean)\b|"
        r"\bactually,|\bactually,? (?:it|the answer|the correct)|\bno,)";
    starts_with_approval = r"^(?:选项|项)?(?:[两三四五]个?(?:选项|项|者))?(?:[是为均都最才也 ]|确实)*(?:正确|对(?:的|$|[。,;])|符合|最佳|合适|恰当|答案)|"
        r"^(?:is|are) (?:all |both )?(?:the )?(?:correct|right|best|true|answer)";
    starts_with_rejection = r"^(?:选项|项)?(?:[是为均都也则]|可以?|应该?|应予|基本|已经?|被|显然|明显| )*"
        r"(?:错|不正确|不对|有误|除外|排除|不符|不是|不选|不考虑|不支持|不太?可能|不合适|的?可能性(?:不大|较?[小低])|[❌✗✘×])|"
        r"^(?:is|are|can be) (?:wrong|incorrect|not |unlikely|false|ruled out|excluded|a distractor)";
    /// Of a comment on an option: a clause of it is a verdict against.
    holds_rejection = r"错误|不正确|不对|不符|不选|排除|不支持|[❌✗✘×]|(?:^|[,:(])[ *]*错(?:$|[。,)])|"
        r"(?i-u:\b(?:wrong|incorrect|false|unlikely|ruled out|not correct|distractor)\b)";
    holds_approval = r"正确|符合|[✅✔✓√]|(?i-u:\b(?:correct|true)\b)";
    is_negative = r"[错不非无]|排除|除外|干扰|(?i-u:\b(?:wrong|incorrect|not|false|distractors?)\b)";
    starts_a_reason = r"^(?:因为|由于|解析|解释|理由|原因|分析|说明|依据|(?i-u:because|since|as |based|given|due|explanation|reason|rationale))";
    gives_up = r"^无(?:正确|法|答案|解|$|[\s。<])|^没有|(?:无法|不能|难以)(?:确定|判断|回答|作答|给出|选择|选出)|不确定|不知道|缺少|有误|都不正确|"
        r"请(?:提供|补充)|更多的?信息|信息不足|(?i-u:cannot|can't|unable|not sure|^none\b|more information|please provide)";
}

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub fn is_approved(rest: &str) -> bool {
    starts_with_approval(head(rest).trim_start_matches(is_wrapping))
}

pub fn is_rejected(rest: &str) -> bool {
    starts_with_rejection(head(rest).trim_start_matches(is_wrapping))
}

pub fn is_questioned(rest: &str) -> bool {
    let rest = head(rest).trim_start_matches(is_wrapping);
    rest.starts_with(['吗', '?', '呢']) || rest.starts_with("还是")
}

/// The sentence starts with words such as 综上.
pub fn is_led_up_to(sentence: &str) -> bool {
    sentence.contains(char::is_alphabetic) && concludes(sentence)
}

pub fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(REACH)]
}

pub fn tail(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(REACH))..]
}

pub fn last_sentence(text: &str) -> &str {
    tail(text).rsplit(['。', '\n', ';', '.', '!', '?']).next().unwrap_or_default()
}

pub fn last_clause(text: &str) -> &str {
    last_sentence(text).rsplit(',').next().unwrap_or_default()
}

pub fn first_clause(text: &str) -> &str {
    head(text).split(['。', '\n', ';', ',']).next().unwrap_or_default()
}
