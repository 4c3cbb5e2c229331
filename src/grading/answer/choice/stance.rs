//! What a sentence says of an option that it names.

use std::sync::LazyLock;

use regex::Regex;

use super::markup::{is_closing, is_wrapping};
use super::stem::Stem;
use super::wording;
use crate::grading::answer::pattern::{any_of, pattern};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    /// It is the answer, whatever the question asks: 甲最合适, 应选甲.
    Chosen,
    /// 甲是正确的.
    Right,
    /// The sentence leads to it, or says what it is: 病位在甲, 甲是主方.
    Asserted,
    /// It is only spoken of: 甲可以止痛.
    Named,
    /// It stands beside the answer: 随后再给甲, 需与甲鉴别.
    Aside,
    /// 甲是错误的, 不宜用甲. That chooses it if the question asks for the wrong option.
    Wrong,
    /// It is not the answer, whatever the question asks: 排除甲, 甲不符合题意.
    RuledOut,
    /// 甲也对, 可能是甲或乙.
    Undecided,
}

impl Stance {
    /// Whether it speaks for the option as the answer to this question.
    pub fn supports(self, stem: &Stem) -> bool {
        match self {
            Self::Chosen | Self::Asserted => true,
            Self::Right => !stem.asks_for_the_wrong_option(),
            Self::Wrong => stem.asks_for_the_wrong_option(),
            Self::Named | Self::Aside | Self::RuledOut | Self::Undecided => false,
        }
    }
}

/// The words around a mention, as far as the next mention on either side.
#[derive(Clone, Copy)]
pub struct Around<'a> {
    pub before: &'a str,
    pub after: &'a str,
}

pub fn stance(around: Around, stem: &Stem) -> Stance {
    let before = wording::last_clause(around.before).trim_end_matches(is_wrapping);
    let after = wording::first_clause(around.after).trim_start_matches(is_wrapping);
    let mut later = wording::head(around.after);
    let is_the_object = leads_to_it(before);
    // In 表现是甲，而不是乙 the denial is of something else.
    if is_the_object {
        later = later.split("而不是").next().unwrap_or_default().split("而非").next().unwrap_or_default();
    }

    if is_left_open(before, after) {
        return Stance::Undecided;
    }
    if is_ruled_out(before, later) {
        return Stance::RuledOut;
    }
    if stem.is_echoed_by(before) {
        return Stance::Chosen;
    }
    if is_called_wrong(before, after) {
        return Stance::Wrong;
    }
    if stem.asks_for_the_wrong_option() && is_called_typical(before, after) {
        return Stance::Right;
    }
    if is_chosen(before, after) {
        return Stance::Chosen;
    }
    if is_an_aside(before, after) && !stem.asks_for_a_further_step() {
        return Stance::Aside;
    }
    if is_preferred(before, after) {
        return if stem.asks_for_the_wrong_option() { Stance::Right } else { Stance::Chosen };
    }
    if finds_fault(later) {
        // 表现为甲，不能平卧 finds no fault with the option, and so does not choose it.
        let may_be_about_something_else =
            stem.asks_for_the_wrong_option() && is_the_object && !wording::holds_rejection(later);
        return if may_be_about_something_else { Stance::Named } else { Stance::Wrong };
    }
    if is_chosen_in_a_later_clause(later, stem) {
        return Stance::Chosen;
    }
    if wording::is_approved(after) {
        return Stance::Right;
    }
    // Where the wrong option is sought, 典型表现为甲 tells of a right one, and only 所以是甲 is an answer.
    let is_asserted =
        if stem.asks_for_the_wrong_option() { only_announces(before) } else { is_the_object || says_what_it_is(after) };
    if is_asserted { Stance::Asserted } else { Stance::Named }
}

fn is_called_typical(before: &str, after: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"典型|最(?:常见|多见|主要|重要|早)|最符合[^题本要的。]"));
    [before, after].iter().any(|words| RULE.is_match(words) && !wording::is_negative(words))
}

fn is_an_aside(before: &str, after: &str) -> bool {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| pattern(r"鉴别|警惕|(?i-u:\bdifferential\b)"));
    static AFTER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:等?相?|进行|加以)(?:鉴别|区[别分])|^[仅只可]?作?[为是]?(?:辅助|二线|次选|备选)|(?i-u:second[ -]line|adjunct)",
        )
    });
    wording::adds(before) || BEFORE.is_match(before) || AFTER.is_match(after)
}

/// These words set an option above the others: 更支持甲, 甲才是一线用药.
fn is_preferred(before: &str, after: &str) -> bool {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[更最](?:支持|倾向于?|像是?|考虑为?|符合|提示)$"));
    static AFTER: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"^才是?(?:对|正确)的?$|^的?可能性[最更较]?[大高]$",
            r"^[才就应]?[是为](?:首选|一线)的?(?:药物?|用药|治疗|方案|检查)?$",
        ])
    });
    BEFORE.is_match(before) || AFTER.is_match(after.trim_end_matches(is_closing))
}

fn only_announces(before: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:^|因此|所以|故)(?:应该?|就)?(?:是|为|即|选择?)(?:选项)?$|(?i-u:\bit(?: is|'s)$)")
    });
    RULE.is_match(before)
}

fn is_left_open(before: &str, after: &str) -> bool {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"或者?是?$|也(?:可|能|是|有|应)|还可|才[选用]用?$|不能排除|不排除|(?i-u:\b(?:or|also)\b)")
    });
    static AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:或|也|亦|同样|等)|之一|(?i-u:^or\b|\balso\b)"));
    BEFORE.is_match(before)
        || AFTER.is_match(after)
        || wording::doubts(before)
        || wording::supposes(before)
        || wording::attributes(before)
        || wording::distances(before)
        || wording::is_questioned(after)
}

fn is_ruled_out(before: &str, later: &str) -> bool {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"(?:排除|不选择?|而不是|而非|误选|[比较于])了?(?:选项)?$",
            r"(?i-u:(?:rul\w+ out|exclud\w+|rather than|instead of|\bthan)(?: option)?$)",
        ])
    });
    static LATER: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"不(?:符合?|合)题|不选(?:$|[^用择])|排除|干扰项|不是.{0,6}(?:答案|选项)",
            r"(?i-u:ruled out|excluded|distractor|not the (?:\w+ )?answer)",
        ])
    });
    // 于 compares only in 优于 and its like.
    let only_locates = before.ends_with('于') && !before.ends_with("优于") && !before.ends_with("别于");
    (BEFORE.is_match(before) && !only_locates) || LATER.is_match(later)
}

fn is_called_wrong(before: &str, after: &str) -> bool {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"(?:错误|有误|不正确|不对|不[恰妥]?当|不合[理适]|不包[括含]|不具[有备]|无关|除外|禁[用忌止]|避免|慎用)",
            r"除了?$|没有$|(?i-u:\b(?:incorrect|false|wrong|exception|avoid\w*)\b)",
        ])
    });
    BEFORE.is_match(before) || wording::denies(before) || wording::is_rejected(after) || finds_fault(after)
}

/// 不 alone says too little, since it is in the names of many symptoms.
fn finds_fault(text: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"错误|错的|有误|并非|并不|无关|无效|无此|没有|禁[用忌]|慎用|除外|例外|少见|罕见|较[少小低差]|不大",
            r"不(?:太|大|够)?(?:是|对|正确|符|宜|适|合|能|应|可|属|具|会|需|作|支持|常|恰|妥|当|如|及|在|包|用|相|准|全面|推荐|考虑)",
            r"(?i-u:\b(?:not|wrong|incorrect|false|unlikely|exception|contraindicated|less|least)\b|n't)",
        ])
    });
    RULE.is_match(text)
}

const BEST: &str = concat!(
    r"(?:最|更)[为加]?(?:佳|优|合适|适合|适宜|恰当|妥当|合理|贴切|切题|贴近|接近|符合|吻合|匹配|准确|确切|正确|",
    r"全面|具体|有?可能|具代表性|能(?:准确|体现|反映|解释|概括))",
);

fn is_chosen(before: &str, after: &str) -> bool {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            &format!(r"(?:答案|{BEST}|符合题).{{0,20}}[是为:](?:选项)?$"),
            r"(?:本题|此题|该患|本例|该病[人例]|我们?).{0,12}(?:选择?|选用|诊断为|考虑为?)$",
            concat!(
                r"(?i-u:\b(?:most (?:likely|appropriate|suitable)|best)\b(?u:[^,]){0,50}",
                r"\b(?:is|be)(?: an?| the| option)?$)",
            ),
        ])
    });
    static AFTER: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            &format!(r"^(?:选项|项|的?(?:说法|描述|表述|叙述))?(?:相对|无疑|显然|应该?|可能|[才就则是为])*{BEST}"),
            r"[是为].{0,12}答案|符合题[意目干]|^为宜|^[最更]好$",
            concat!(
                r"(?i-u:^(?:is|would be|seems) (?:\w+ )?(?:the )?",
                r"(?:best|better|(?:most|more) (?:likely|appropriate|suitable|accurate))\b|^fits (?:best|better))",
            ),
        ])
    });
    BEFORE.is_match(before) || AFTER.is_match(after)
}

/// The option is still the subject in 甲能抑酸，因此是最佳选择.
fn is_chosen_in_a_later_clause(later: &str, stem: &Stem) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r",(?:因此|所以|故)?它?(?:应该?)?(?:[是为].{{0,16}}(?:答案|最佳选[择项]|主方)|[是为]?(?:{BEST}|符合题))"
        ))
    });
    RULE.is_match(later) || (later.contains("因此是") && stem.is_echoed_by(later.trim_end_matches('。')))
}

fn leads_to_it(before: &str) -> bool {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"(?:[是为选择用取予于在属见施称即指:]|符合|考虑|提示|[具伴]有|包括|出现|进行|给予|采[用取]|诊断|推荐|建议|需要?|应该?|宜|当|[应宜需首先]行|[应宜需]做)(?:选项|中医的)?$",
            r"(?i-u:\b(?:is|be|are|choose|give|use|start|recommend|suggests?|indicates?)(?: an?| the| option)?$)",
        ])
    });
    BEFORE.is_match(before)
}

fn says_what_it_is(after: &str) -> bool {
    static AFTER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:中?的[^,]{1,6})?(?:应该?|[才就正即都均])?[是为]|最|首选|相符|(?i-u:^is the\b)"));
    AFTER.is_match(after)
}
