//! What the words around an option say of it. Each rule looks only a short way, which keeps looping replies linear.

use std::sync::LazyLock;

use regex::{Match, Regex};

use super::markup::is_wrapping;
use crate::grading::answer::pattern::{any_of, pattern};

/// This many bytes are about a long sentence.
const REACH: usize = 240;

/// Whether the words before a cue deny it, as in 不应该选 and "incorrect answers".
pub fn ends_in_denial(before_cue: &str) -> bool {
    const DENIAL: &str = r"[不非勿误别未]|没有?|排除|无需|避免|错误的?|不正确的?|其[他余它]的?|干扰|备选|候选";
    const AUXILIARY: &str = r"应该?|应当|[会能宜要是该再太]|可以?|可能|建议|考虑|认为|倾向于?";
    const ENGLISH_DENIAL: &str = r"\bnot|n't|\bnever|cannot|\bwrong|incorrect|\bother|possible";
    const ENGLISH_AUXILIARY: &str = r"be|the|to|think|say";
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            &format!("(?:{DENIAL})(?:{AUXILIARY})*[ *]*$"),
            &format!("(?i-u:(?:{ENGLISH_DENIAL})(?: (?:{ENGLISH_AUXILIARY}))*[ *]*$)"),
        ])
    });
    RULE.is_match(before_cue)
}

/// Whether the words before an option's text deny it. 不适 and 非常 deny nothing.
pub fn denies(before_option: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            // 不是肺炎, 排除肺炎
            r"不是|[并而绝]非|排除|除外|无需",
            // 不太考虑肺炎
            r"不(?:太|大)?(?:考虑|支持|符合|可能|建议|推荐|属于|[像选宜应能需会用])",
            // 无肺炎
            r"[不非无]$",
            // "rules out pneumonia"
            r"(?i-u:\bnot\b|n't|rather than|instead of|unlikely|rul(?:e|es|ed|ing) out|exclud)",
        ])
    });
    RULE.is_match(before_option)
}

/// Whether a clause leaves the matter open, as 无法确定 and "not sure whether" do.
pub fn doubts(clause: &str) -> bool {
    const CHINESE: &str = r"(?:无法|不能|难以|很难|不好)(?:确定|判断|区分|确认|给出)|不确定|不知道|不清楚|是否";
    const ENGLISH: &str =
        r"(?i-u:whether|not sure|unsure|unclear|(?:cannot|can't|unable to) (?:determine|tell|decide|say))";
    static RULE: LazyLock<Regex> = LazyLock::new(|| any_of(&[CHINESE, ENGLISH]));
    RULE.is_match(clause)
}

/// Whether the text sets a condition, as 如果 and "unless" do. 若干 sets none.
pub fn supposes(text: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            // 主要是 and 重要是 set none either.
            r"如果|若[^干]|若$|假如|假设|假定|(?:^|[^主重首需])要是|除非|一旦|万一|否则|的话(?:$|[,就则选应可])",
            // 如有出血, 无效时
            r"(?:^|[,;(但])如(?:有|无|为|系|仍|伴|出现|合并|效果|患者|病人)|必要时|(?:无效|不佳|禁忌)[时者则]",
            r"(?i-u:\b(?:if|suppose|assuming|unless|otherwise)\b)",
        ])
    });
    // Having to choose is no condition on the choice.
    static FORCED_CHOICE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:只能|必须|一定要|非要|硬要|让我)(?:从中)?选|(?i-u:\b(?:ha(?:d|ve) to|must|forced to) (?:choose|pick))",
        )
    });
    RULE.is_match(text) && !FORCED_CHOICE.is_match(text)
}

/// Whether the clause gives something beside the answer, as 也应选, 随后再给 and "second-line" do.
pub fn adds(clause: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"[也亦还][可能应需要须得]|[也亦还次再加]选?$|其次|次选|备选$|二线|随后|后续|然后|之后|继而|再[给予用行加做]",
            r"加用|联用|辅以|辅助[使用给]|(?:此外|另外|同时)[,可应需给予使]",
            r"(?i-u:\b(?:also|followed by|afterwards|second[ -]line|adjunct\w*|in addition)\b)",
        ])
    });
    RULE.is_match(clause)
}

/// Whether a sentence's start turns to other patients than the question's, as 对于儿童 and 血压低时 do.
pub fn names_another_case(sentence_start: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^\p{L}]*[而但]?(?:对于|至于)|[^此这同][时者][,则]?$"));
    static OUR_CASE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[本该这此]|所以|综上"));
    RULE.is_match(sentence_start) && !OUR_CASE.is_match(sentence_start)
}

/// Whether the clause reports a first thought or a mistake, as 一开始想选 and 有人误选 do.
pub fn distances(clause: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"一?开始(?:我|想|觉得|认为|以为|考虑|倾向)|起初|最初(?:我|想|觉得|认为)|本来[^就]|原本|[原本还]以为|[原本]想|差点",
            r"第一(?:反应|感觉|印象)|[初乍]看|看似|有人|[许很]多(?:人|同学|考生)|有[些的](?:人|同学|考生)|误以为|误认为|错选",
            r"(?i-u:\b(?:at first|initially|tempt\w+|(?:some|many) (?:people|students|would|might|may))\b)",
        ])
    });
    RULE.is_match(after_last(clause, &["但", "其实", "最终", "最后", " but "]))
}

/// Whether the answer is somebody else's, as in 有人认为 and "many students choose".
pub fn attributes(clause: &str) -> bool {
    const CHINESE: &str = r"有人|有些|有的|[许很]多人|考生|容易|误以为|误认为|看似|乍看";
    const ENGLISH: &str = r"(?i-u:\b(?:some|many|students|tempt\w+) )";
    static RULE: LazyLock<Regex> = LazyLock::new(|| any_of(&[CHINESE, ENGLISH]));
    RULE.is_match(clause)
}

/// Whether a sentence's start has no words, or leads up to a conclusion, as 综上， and "so the" do.
pub fn concludes(sentence_start: &str) -> bool {
    const LEAD: &str =
        r"所以|因此|因而|[故即]|综上|所述|可见|可知|总之|最终|最后|本题|综合考虑|此题|这道?题|分析|我|认为|觉得";
    const ENGLISH_LEAD: &str = r"(?i-u:\b(?:so|thus|therefore|hence|overall|think|believe))";
    const MARK_OR_ARTICLE: &str = r"[^\p{L}]|的|(?i-u:the|my)";
    static RULE: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!("(?:^|{LEAD}|{ENGLISH_LEAD})(?:{MARK_OR_ARTICLE})*$")));
    RULE.is_match(sentence_start)
}

/// Whether the text takes back what was said before it.
pub fn corrects(text: &str) -> bool {
    correction().is_match(text)
}

/// Where the text begins to correct, or to disagree with, what was said before it.
pub fn start_of_second_thoughts(text: &str) -> Option<usize> {
    static DISAGREEMENT: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"(?:但是?|不过|然而|可是?),?(?:我|个人|实际上|其实|事实上)|转念|细想|回头[看想]",
            r"(?i-u:\b(?:but|however,?) (?:i|in fact|actually)\b)",
        ])
    });
    // In the middle of a sentence, 不对 judges an option and 等等 ends a list.
    let is_a_turn = |found: &Match| found.start() == 0 || !found.as_str().starts_with(',');
    let correction = correction().find_iter(text).find(is_a_turn);
    [correction, DISAGREEMENT.find(text)].into_iter().flatten().map(|found| found.start()).min()
}

/// Whether the text gives up what was said before it, and does not merely pause over it.
pub fn withdraws(text: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            // Later on, 不对 is as a rule a verdict on another option.
            r"^[^\p{L}]*(?:(?:等等|[哦啊嗯]|但是?)[^\p{L}]*)?(?:这|好像)?(?:不对|错了|是错的)(?:$|[^\p{L}])",
            r"(?:我|刚才|[上前]面)[看写说搞弄算想记选答]?错了|(?:^|[^\p{L}])[看写说搞弄算想记]错了",
            r"我不(?:同意|认同|赞同)|[哦噢啊]不,|(?:^|[^\p{L}])更正[:,一]|我收回",
            r"(?:这个|上述|上面的|刚才的|该|此)答案(?:是错|有误|不对|错了)",
            r"(?i-u:\b(?:my mistake|i was wrong|i made a mistake|scratch that|correction:))",
            r"(?i-u:\bwait, (?:no|that's (?:wrong|not))\b)",
        ])
    });
    RULE.is_match(text)
}

fn correction() -> &'static Regex {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            // 不对 and 等等 must open their clause, since in A不对 the word judges an option.
            r"(?:^|[\n。,.;!?…—(哦啊嗯])[ *]*(?:好像)?(?:不对(?:$|[^的之])|错了|不[,!]|等等|等一下|慢着)",
            // 更正:B, 改选B
            r"[更纠修改]正[:为,一如后答]|(?:^|[^题目干件])改[为选成]",
            // 重新考虑, 再想想
            r"重新(?:考虑|分析|审|思考|检查|看|判断)|再(?:想|仔细|次(?:分析|检查|考虑))|仔细(?:一?想|考虑)",
            // 其实应该是, 我不同意
            r"(?:^|[\n。,])(?:其实|实际上)应该?[是为选]|我不(?:同意|认同|赞同)|[哦噢啊]不,",
            // 抱歉, 看错了
            r"抱歉|对不起|[我看写说搞弄算想记]错了",
            // 不是A而是, "not A but"
            r"不是 ?[A-J] ?,? ?而是|(?-u:\bnot [A-J],? but)",
            // "Wait", "Actually, it", "No,"
            concat!(
                r"(?i-u:\b(?:wait|correction|sorry|oops|on second thought|reconsider\w*|",
                r"my mistake|i was wrong|i mean)\b|",
                r"\bactually,|\bactually,? (?:it|the answer|the correct)|\bno,)",
            ),
        ])
    });
    &RULE
}

/// Whether the words after some options call them right, as 两项均正确 and "is the best" do.
pub fn is_approved(after_options: &str) -> bool {
    const OPTIONS: &str = r"(?:选项|项)?(?:[两三四五]个?(?:选项|项|者))?";
    const LINK: &str = r"[是为均都最才也 ]|确实";
    const APPROVAL: &str = r"正确|对(?:的|$|[。,;])|符合|最佳|合适|恰当|答案";
    const ENGLISH: &str = r"^(?:is|are) (?:all |both )?(?:the )?(?:correct|right|best|true|answer)";
    static RULE: LazyLock<Regex> =
        LazyLock::new(|| any_of(&[&format!("^{OPTIONS}(?:{LINK})*(?:{APPROVAL})"), ENGLISH]));
    RULE.is_match(next_words(after_options))
}

/// Whether the words after some options call them wrong, as 项可以排除 and "is a distractor" do.
pub fn is_rejected(after_options: &str) -> bool {
    const OPTIONS: &str = r"(?:选项|项)?";
    const LINK: &str = r"[是为均都也则]|可以?|应该?|应予|基本|已经?|被|显然|明显| ";
    const REJECTION: &str = concat!(
        r"错|不正确|不对|有误|除外|排除|不符|不是|不选|不考虑|不支持|不太?可能|不合适|",
        r"的?可能性(?:不大|较?[小低])|[❌✗✘×]",
    );
    const ENGLISH: &str = r"^(?:is|are|can be) (?:wrong|incorrect|not |unlikely|false|ruled out|excluded|a distractor)";
    static RULE: LazyLock<Regex> =
        LazyLock::new(|| any_of(&[&format!("^{OPTIONS}(?:{LINK})*(?:{REJECTION})"), ENGLISH]));
    RULE.is_match(next_words(after_options))
}

/// Whether the words after some options make a question of them, as 吗 and 还是 do.
pub fn is_questioned(after_options: &str) -> bool {
    let next = next_words(after_options);
    next.starts_with(['吗', '?', '呢']) || next.starts_with("还是")
}

/// Whether a comment on an option has a verdict against it anywhere, as 起病急,不符合 has.
pub fn holds_rejection(comment: &str) -> bool {
    const CHINESE: &str = r"错误|不正确|不对|不符|不选|排除|不支持|[❌✗✘×]";
    // 错 alone counts only as a whole clause.
    const ONE_WORD_CLAUSE: &str = r"(?:^|[,:(])[ *]*错(?:$|[。,)])";
    const ENGLISH: &str = r"(?i-u:\b(?:wrong|incorrect|false|unlikely|ruled out|not correct|distractor)\b)";
    static RULE: LazyLock<Regex> = LazyLock::new(|| any_of(&[CHINESE, ONE_WORD_CLAUSE, ENGLISH]));
    RULE.is_match(comment)
}

/// Whether a comment on an option has 正确, a tick or the like. So has 不正确, so ask [`holds_rejection`] first.
pub fn holds_approval(comment: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"正确|符合|[✅✔✓√]|(?i-u:\b(?:correct|true)\b)"));
    RULE.is_match(comment)
}

/// Whether a clause has any negative word, such as 不 or "wrong".
pub fn is_negative(clause: &str) -> bool {
    const CHINESE: &str = r"[错不非无]|排除|除外|干扰";
    const ENGLISH: &str = r"(?i-u:\b(?:wrong|incorrect|not|false|distractors?)\b)";
    static RULE: LazyLock<Regex> = LazyLock::new(|| any_of(&[CHINESE, ENGLISH]));
    RULE.is_match(clause)
}

/// Whether the text opens with a word such as 因为, 解析 or "because".
pub fn starts_a_reason(text: &str) -> bool {
    const CHINESE: &str = r"因为|由于|解析|解释|理由|原因|分析|说明|依据";
    const ENGLISH: &str = r"(?i-u:because|since|as |based|given|due|explanation|reason|rationale)";
    static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^(?:{CHINESE}|{ENGLISH})")));
    RULE.is_match(text)
}

/// Whether the text says that there is no answer, or that none can be given.
pub fn gives_up(text: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            // 无正确答案
            r"^无(?:正确|法|答案|解|$|[\s。<])|^没有",
            // 无法判断, 题目有误
            r"(?:无法|不能|难以)(?:确定|判断|回答|作答|给出|选择|选出)|不确定|不知道|缺少|有误|都不正确",
            // 请提供更多信息
            r"请(?:提供|补充)|更多的?信息|信息不足",
            // "Cannot be decided"
            r"(?i-u:cannot|can't|unable|not sure|^none\b|more information|please provide)",
        ])
    });
    RULE.is_match(text)
}

/// Whether the sentence starts with words such as 综上.
pub fn is_led_up_to(sentence_start: &str) -> bool {
    sentence_start.contains(char::is_alphabetic) && concludes(sentence_start)
}

/// As much of the text's start as a rule looks at.
pub fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(REACH)]
}

/// As much of the text's end as a rule looks at.
pub fn tail(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(REACH))..]
}

/// The text's head, past any brackets and emphasis.
pub fn next_words(text: &str) -> &str {
    head(text).trim_start_matches(is_wrapping)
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

/// What follows the last of any of the words, or the whole text if it has none.
pub fn after_last<'a>(text: &'a str, words: &[&str]) -> &'a str {
    let mut rest = text;
    for word in words {
        if let Some((_, after)) = rest.rsplit_once(word) {
            rest = after;
        }
    }
    rest
}
