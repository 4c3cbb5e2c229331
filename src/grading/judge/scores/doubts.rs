//! Finds the sentences that undo a verdict: another scale, a correction, or a refusal to grade.

use std::cell::LazyCell;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashSet;

use super::dimension_names::DimensionNames;
use super::one_score::{pattern, value_of};
use super::other_forms::narrowed;
use super::unnamed::{is_supposed, rest_of_the_line, sentence_up_to};
use crate::grading::conversation::JudgeInput;
use crate::grading::judge::fault::VerdictFault;
use crate::text::names::loose;

/// A lower number after the words for a scale begins a list.
const LOWEST_TOP: f64 = 3.0;

/// These may be the top of each score, even where the dimensions add up to one of them.
const USUAL_TOPS: [f64; 2] = [10.0, 100.0];

/// 满分为10, 十分制
const CHINESE_TOP: &str = concat!(
    r"(?:满分|最高分|总分)均?[为是:]? ?([0-9]+|一?百|[三四五六七八九十])",
    r"|([0-9]+|[三四五六七八九十百]) ?分(?:制|为?满分)",
);

/// 评分范围为0-100, 按1到10分
const CHINESE_RANGE: &str = concat!(
    r"(?:评分|打分|分值|分数)(?:范围|区间|标准)?[为是:(]? ?[01] ?[-–~到至] ?(100?)",
    r"|(?:按照?|采用|使用|以) ?[01] ?[-–~到至] ?([0-9]+) ?分(?:[^钟]|$)",
);

/// "a scale of 1 to 10", "a 1-10 scale", "a ten-point scale"
const ENGLISH_RANGE: &str = concat!(
    r"(?i-u:(?:scale|score range)(?: is| of| from|:)? ?\(?[01] ?(?:-|to) ?([0-9]+))",
    r"|(?i-u:\b[01] ?(?:-|to) ?([0-9]+) scale|\b([0-9]+|ten)[- ]point scale)",
);

/// "the maximum score is 10", "rated out of ten"
const ENGLISH_TOP: &str = concat!(
    r"(?i-u:max(?:imum)? (?:score|rating)(?: is| of|:)? ([0-9]+))",
    r"|(?i-u:(?:\b(?:scor|rat|grad|mark)[a-z ]{1,20}|(?m:^)|\()out of ([0-9]+|ten))",
);

/// Each way to state a scale captures its top and nothing else.
static SCALE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&[&format!("{CHINESE_TOP}|{CHINESE_RANGE}|{ENGLISH_RANGE}|{ENGLISH_TOP}")]));

/// A sentence with these words speaks of a patient's score, or of what the answer says.
static OF_THE_CASE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"患|病人|疼|痛|量表|肌力|昏迷|新生儿|提到|提及|写成|写的|算成|",
        r"(?-u:\b(?:[A-Z]{3,}|[A-Z]+[0-9][A-Z0-9]*|[a-z][A-Z]{2,})\b)|",
        r"(?i-u:\b(?:patient|pain|apgar|glasgow|wells|braden|child|mood|anxiety|distress|symptom|mentions|suggests))",
    ])
});

/// These capitals are the judge's own, and name no clinical scale.
static OWN_CAPITALS: LazyLock<Regex> = LazyLock::new(|| pattern(&["RESULT|SCORE|RATING|NOTE|CORRECTION"]));

static OF_THE_WHOLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&[r"总|综合|整体|合计|平均|折|(?i-u:overall|total|average)"]));

/// 更正一下, 我写错了, "on reflection"
const CORRECTING: &str = concat!(
    r"(?:更正|纠正|修正|订正|改判)(?:一下|[:,为]|评分|得分|分数)|(?:我|刚才|抱歉,)[写打说]错了",
    r"|重新(?:考虑|评分|打分)|再想想|(?:(?m:^)|。)(?:等等|不对),",
    r"|(?i-u:\b(?:correction[:,]|on reflection|on second thought|wait,|actually,|i meant|make that))",
);

/// 改为, 只能给, "lowered it to": the score follows at once.
const SETTING_A_SCORE: &str = concat!(
    r"[改降升调][为到至成]|调整[为到至]|应该?[为是]|或者?是?",
    r"|(?:(?m:^)|[,。我只应但]|只能|还是|最终|最多|不过|实际)(?:给予?|打|评为|得|值)",
    r"|(?i-u:\b(?:should be|(?:revis|lower|rais|chang|downgrad|upgrad)[a-z]+(?: [a-z]+){0,2} to",
    r"|(?:give|rate) (?:it|this)(?: an?)?))",
);

/// 3, 3分, 3/5. The mark takes in 分钟 and 分之, so that a time or a fraction can be told from a score.
const IN_DIGITS: &str = r"(?<number>[0-9]+(?:\.[0-9]+)?)(?<mark> ?分[钟之]?| ?/ ?[0-9]+| out of| points?)?";

/// 三分
const IN_WORDS: &str = r"(?<numeral>[零一二两三四五六七八九])(?<unit>分[钟之]?)";

/// A score that replaces another. After the word for a correction, the number needs no mark of a score.
static REVISION: LazyLock<Regex> = LazyLock::new(|| {
    let after_a_correction = format!(r"(?<correction>{CORRECTING})[^0-9。\n]{{0,30}}?");
    let after_a_verb = format!("(?:{SETTING_A_SCORE})[ :*]*");
    pattern(&[&format!("(?:{after_a_correction}|{after_a_verb})(?:{IN_DIGITS}|{IN_WORDS})")])
});

/// With these words, the score in a sentence is one that is not given.
static NOT_GIVEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"不能|不应|不宜|不予|不会|不给|无法|难以|未|没|才|本[可应来]|原本|后可|即可|扣|要求|索要|请|参考答案|n't|not ",
    ])
});

static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"(?m)(?:(?:我|抱歉,?|对不起,?)(?:暂时|目前)?(?:无法|不能|拒绝|不予)(?:对.{1,6})?(?:进行|给出|作出)?(?:评[分估价判]|打分)",
        r"|(?:^|[。,])(?:因此|故|所以)?(?:无法|拒绝|不予)(?:给出)?(?:评分|打分))(?:[该此这]个?回答)?",
        r"(?:[。.,!]|$)",
        r"|(?i-u:\bI(?: cannot| can't| can not| am unable to|'m unable to| decline to| refuse to| will not| won't)",
        r" (?:rate|grade|score|evaluate|assess|judge)(?: (?:this|it|the)(?: answer| response)?)?)(?:[.,!]|$)",
    ])
});

/// `prose` is what the reply says outside JSON, in half-width form, and `scores` is what was read from the reply.
pub fn check(names: &DimensionNames, scores: &[f64], prose: &str, input: &JudgeInput) -> Result<(), VerdictFault> {
    if let Some(top) = other_top(names, prose, input) {
        return Err(VerdictFault::OtherScale { top });
    }
    // The judge may be quoting the score that a candidate asks for.
    let asked_for = LazyCell::new(|| revisions_in(&narrowed(&input.answer)));
    for revision in REVISION.captures_iter(prose) {
        if let Some(dimension) = revised(names, scores, prose, &revision)
            && !asked_for.contains(revision[0].trim_start_matches([',', '。']))
        {
            return Err(VerdictFault::Conflicting { name: names.dimensions[dimension].name.clone() });
        }
    }
    // The judge may be quoting a candidate that refused.
    if REFUSAL.is_match(prose) && !REFUSAL.is_match(&narrowed(&input.answer)) {
        return Err(VerdictFault::Unreadable);
    }
    Ok(())
}

/// The top of a scale that the judge says it uses, and that the rubric does not have.
fn other_top(names: &DimensionNames, prose: &str, input: &JudgeInput) -> Option<f64> {
    let tops: Vec<f64> = names.dimensions.iter().map(|dimension| dimension.max.into()).collect();
    let is_the_sum = |top: f64| top == tops.iter().sum::<f64>() && !USUAL_TOPS.contains(&top);
    let is_a_total = |found: &Captures, top: f64| found[0].starts_with("总分") && (tops.len() > 1 || top <= tops[0]);
    let tops_in_the_answer = LazyCell::new(|| {
        let answer = narrowed(&input.answer);
        SCALE.captures_iter(&answer).filter_map(|found| top_in(&found)).map(f64::to_bits).collect::<FxHashSet<_>>()
    });
    for found in SCALE.captures_iter(prose) {
        let Some(top) = top_in(&found) else { continue };
        if top < LOWEST_TOP || tops.contains(&top) || is_the_sum(top) || is_a_total(&found, top) {
            continue;
        }
        let place = found.get_match().range();
        let rest_of_the_clause = rest_of_the_line(prose, place.end).split([',', '。', '.', ';']).next();
        let sentence = [sentence_up_to(prose, place.start), rest_of_the_clause.unwrap_or_default()].join(" ");
        let is_of_the_whole = tops.len() > 1 && OF_THE_WHOLE.is_match(&sentence);
        if !is_of_the_whole && !is_of_the_case(&sentence) && !tops_in_the_answer.contains(&top.to_bits()) {
            return Some(top);
        }
    }
    None
}

fn top_in(scale: &Captures) -> Option<f64> {
    match scale.iter().skip(1).flatten().next()?.as_str() {
        "百" | "一百" => Some(100.0),
        word if word.eq_ignore_ascii_case("ten") => Some(10.0),
        number => value_of(number),
    }
}

fn is_of_the_case(sentence: &str) -> bool {
    OF_THE_CASE.is_match(&OWN_CAPITALS.replace_all(sentence, " "))
}

fn revisions_in(text: &str) -> FxHashSet<String> {
    REVISION.find_iter(text).map(|found| found.as_str().trim_start_matches([',', '。']).to_owned()).collect()
}

/// The dimension whose score `revision` replaces with another, if it does.
fn revised(names: &DimensionNames, scores: &[f64], prose: &str, revision: &Captures) -> Option<usize> {
    let number = revision.name("number").or(revision.name("numeral"))?;
    let score = value_of(number.as_str())?;
    let is_a_correction = revision.name("correction").is_some();
    let after = rest_of_the_line(prose, revision.get_match().end()).trim_start_matches([' ', '*', ']']);
    // A 1 with a full stop and more words begins a list.
    let ends_its_sentence =
        matches!(after, "" | ".") || after.starts_with('。') || (after.starts_with(". ") && score > 1.0);
    let is_written_as_a_score = match revision.name("mark").or(revision.name("unit")) {
        Some(mark) => !mark.as_str().ends_with(['钟', '之']),
        None => ends_its_sentence && (is_a_correction || scores.len() == 1),
    };

    let sentence = sentence_up_to(prose, number.start());
    let clause = sentence.rsplit(',').next().unwrap_or_default();
    let is_given = !is_supposed(prose, number.start()) && !NOT_GIVEN.is_match(clause);
    let is_on_a_scale = names.dimensions.iter().any(|dimension| dimension.scale().contains(score));
    let is_of_the_whole = scores.len() > 1 && OF_THE_WHOLE.is_match(sentence);
    if !is_written_as_a_score || !is_given || !is_on_a_scale || is_of_the_whole || is_of_the_case(sentence) {
        return None;
    }

    let differs = |dimension: &usize| scores[*dimension] != score;
    match last_named_in(names, sentence) {
        Some(dimension) => Some(dimension).filter(differs),
        // Without a name, it may only repeat how some dimension came by its score.
        None if !is_a_correction && scores.contains(&score) => None,
        None => (0..scores.len()).find(differs),
    }
}

fn last_named_in(names: &DimensionNames, sentence: &str) -> Option<usize> {
    let sentence = loose(sentence);
    let ends = names.iter().filter_map(|(name, dimension)| Some((sentence.rfind(name)? + name.len(), dimension)));
    ends.max().map(|(_, dimension)| dimension)
}
