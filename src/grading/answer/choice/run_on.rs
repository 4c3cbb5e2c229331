//! Finds where a reply may go on to a question or a dialogue of its own making, as base models do.

use std::sync::LazyLock;

use regex::Regex;

use super::markup::{self, is_closing, unbulleted};
use super::prefix::strip_option_text;
use super::wording;
use crate::domain::key::Key;
use crate::grading::answer::pattern::{any_of, pattern};

/// Only so many places are tried, since each has the reply before it read.
const MOST_PLACES: usize = 4;

/// A question's options come within this many lines of its heading.
const LONGEST_QUESTION: usize = 8;

/// A line that starts with this many of the question's characters says it again.
const SAME_BEGINNING: usize = 10;

/// The usual replies, such as 答案：B, are too short to hold a second one.
const SHORTEST_RUN_ON: usize = 16;

/// Somebody else begins to speak.
static NEW_SPEAKER: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"(?m)^[ #*]*(?:[<\[【](?:病人|患者|用户|问)[>\]】]|(?:用户|问|(?i-u:user|human|instruction))\**[:：])",
        r"(?m)^(?:病人|患者)[:：][^\n]*(?:[?？]|\n+医生[:：])",
        r"<\|im_start\|>user|<\|user\|>|<\|endoftext\|>|<start_of_turn>user|\n(?i-u:user)\n",
    ])
});

static QUESTION_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^[ #*【\[]*(?:题目|问题|试题|例题|练习题?|下一道?题|第.{1,4}题|(?i-u:(?:next )?question|problem|q)) ?[0-9]*[*】\] ]*(?:[:.、]|$)",
        r"^(?:以下|下面)是.{0,60}(?:选择题|题目)|^请回答下|(?i-u:^(?:the following (?:is|are)|answer this)\b(?u:.){0,40}\bquestion)",
    ])
});

static ASKING: LazyLock<Regex> = LazyLock::new(|| pattern(r"什么|哪|(?:\?|是|为|首选|\( *\))。?$"));

static OPTIONS_IN_ONE_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"A[.、)].+B[.、)].+C[.、)]"));

static ANSWER_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[ #*【\[]*(?:(?:正确|参考)?答案|答[:】]|(?i-u:(?:the )?(?:correct )?answer))"));

/// These set the reader an exercise, and never begin the question said again.
const EXERCISE: &str = concat!(
    r"举一反三|变式|(?:类似|相似|同类|相关|拓展|延伸|思考|附加)(?:试|练习|习)?题|",
    r"(?i-u:(?:similar|related|follow-up|bonus) question)",
);

/// These begin a digression, which may have a question and an answer of its own.
static DIGRESSION: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        &format!(
            r"^[^\p{{L}}]*(?:(?<exercise>{EXERCISE})|(?:知识)?(?:拓展|扩展|延伸)|追问|再问|巩固|(?i-u:follow-up|variant))"
        ),
        r"(?:如果|若|假如|假设|要是)[把将]?(?:本?题[目干]?|条件|问题).{0,12}(?:[改换][为成]|问)|(?i-u:if the question)",
    ])
});

/// The start of a reply, up to a place where another question may begin.
pub struct Part<'a> {
    pub text: &'a str,
    /// What follows is no answer to our question, even if this part holds none.
    pub is_surely_the_end: bool,
}

struct Place {
    start: usize,
    is_sure: bool,
}

/// The reply up to each such place, the shortest first.
pub fn parts_before_another_question<'a>(reply: &'a str, question: &str, key: &Key) -> Vec<Part<'a>> {
    if reply.len() < SHORTEST_RUN_ON {
        return Vec::new();
    }
    let speakers = NEW_SPEAKER.find_iter(reply).take(MOST_PLACES);
    let mut places: Vec<Place> = speakers.map(|found| Place { start: found.start(), is_sure: false }).collect();
    if may_have_another_question(reply) {
        places.extend(starts_of_other_questions(reply, question, key));
    }
    places.sort_unstable_by_key(|place| place.start);
    let part = |place: &Place| Part { text: reply[..place.start].trim(), is_surely_the_end: place.is_sure };
    places.iter().take(MOST_PLACES).map(part).filter(|part| !part.text.is_empty()).collect()
}

/// Most replies have neither a question nor a list of options after their first line, and one search shows it.
fn may_have_another_question(reply: &str) -> bool {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"[?？]|[\n。 ](?:题目|问题|下一题|Question)|[\n ][(（]?[AＡ][.．、:：)）]|\n[(（]?[0-9]+[.．、)）]",
            r"[拓扩]展|延伸|追问|再问|巩固|[改换][为成]|题[目干]?问|(?i-u:follow-up|variant|if the question)",
            r"[是为选,，][:：]?\n+答案",
            EXERCISE,
        ])
    });
    SIGN.is_match(reply)
}

struct Line {
    start: usize,
    plain: String,
}

/// A heading can begin a line of its own without a line break before it.
fn lines_of(reply: &str) -> Vec<Line> {
    static BREAK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?<end>\n)|(?<stop>。) ?(?:(?:题目|下一题)[:：]|【?(?:举一反三|变式|拓展|延伸)|(?:如果|若)[把将]?本?题|[0-9]+[.．、] ?\p{Han})",
        )
    });
    let breaks = BREAK.captures_iter(reply).filter_map(|found| found.name("end").or(found.name("stop")));
    let mut lines = Vec::new();
    let mut start = 0;
    for end in breaks.map(|mark| mark.end()).chain([reply.len()]) {
        let line = reply[start..end].trim();
        if !line.is_empty() {
            lines.push(Line { start, plain: line.chars().map(markup::plain_char).collect() });
        }
        start = end;
    }
    lines
}

fn starts_of_other_questions(reply: &str, question: &str, key: &Key) -> Vec<Place> {
    let lines = lines_of(reply);
    let own_beginning: String = question.trim().chars().take(SAME_BEGINNING).map(markup::plain_char).collect();

    let mut starts = Vec::new();
    for position in 1..lines.len() {
        let from_here = &lines[position..];
        let nearby = &from_here[..from_here.len().min(LONGEST_QUESTION)];
        let digression = DIGRESSION.captures(&nearby[0].plain);
        let is_an_exercise = digression.as_ref().is_some_and(|found| found.name("exercise").is_some());
        let asks = |line: &Line| ASKING.is_match(&line.plain) || line.plain.contains('?');
        let is_sure = is_an_exercise && nearby.iter().take(2).any(asks);
        let opens_a_question = (digression.is_some() && is_about_another_case(nearby))
            || is_sure
            || has_a_heading(nearby)
            || is_followed_by_options(from_here, key)
            || is_answered_without_options(nearby);
        if !opens_a_question {
            continue;
        }
        let says_ours_again = |line: &Line| !own_beginning.is_empty() && line.plain.contains(&own_beginning);
        let is_a_second_look = digression.is_none()
            && [&lines[position - 1], &lines[position]].iter().any(|line| wording::corrects(&line.plain));
        // A variant of our question may well begin as ours does.
        let is_ours = digression.is_none() && nearby.iter().any(says_ours_again);
        if !is_ours && !is_a_second_look {
            starts.push(Place { start: lines[position].start, is_sure });
        }
        if starts.len() == MOST_PLACES {
            break;
        }
    }
    starts
}

/// Whether a digression asks or supposes something, and the reply does not come back from it.
fn is_about_another_case(lines: &[Line]) -> bool {
    static RETURN: LazyLock<Regex> = LazyLock::new(|| pattern(r"回到|综上|最终答案|本题的?(?:正确)?(?:答案|应?选)"));
    let poses_a_case =
        |line: &Line| line.plain.contains('?') || ASKING.is_match(&line.plain) || wording::supposes(&line.plain);
    let comes_back = |line: &Line| RETURN.is_match(&line.plain) || wording::withdraws(&line.plain);
    lines.iter().take(2).any(poses_a_case) && !lines.iter().any(comes_back)
}

/// Whether the first line asks about something other than the answer, and an answer follows at once.
fn is_answered_without_options(lines: &[Line]) -> bool {
    static OPEN_QUESTION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:什么|哪|呢|(?i-u:\b(?:what|which)\b)).*\?$|(?:[是为选]|\( *\))[:。]?$|^\(?[0-9]+[.、)].*\?$|^(?:如果|若|假如).*,$",
        )
    });
    static ABOUT_THE_ANSWER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"答案|选项|选哪|因此|所以|综上|最终|哪个(?:对|正确|更|最)|为什么|到底|究竟|(?i-u:answer|option)")
    });
    let line = &lines[0].plain;
    let (asked, next) = match line.split_inclusive('?').next() {
        Some(asked) if asked.len() < line.len() => (asked, &line[asked.len()..]),
        _ => (line.as_str(), lines.get(1).map_or("", |next| next.plain.as_str())),
    };
    OPEN_QUESTION.is_match(asked) && !ABOUT_THE_ANSWER.is_match(asked) && ANSWER_HEADING.is_match(next)
}

/// A heading such as 问题： can also begin a remark, so the words of a question or its options have to follow it.
fn has_a_heading(lines: &[Line]) -> bool {
    QUESTION_HEADING.is_match(&lines[0].plain)
        && (ASKING.is_match(&lines[0].plain)
            || lines.iter().any(|line| OPTIONS_IN_ONE_LINE.is_match(&line.plain))
            || (1..lines.len()).any(|first| option_texts(&lines[first..]).len() > 1))
}

/// Whether the first line is a question without a heading. Its options are then bare, and an answer or nothing follows.
fn is_followed_by_options(lines: &[Line], key: &Key) -> bool {
    let texts = option_texts(&lines[1..]);
    // The options can also share one line.
    let has_a_line_of_options = texts.len() == 1 && lines[1].plain.contains(" B");
    let is_followed_by_an_answer = lines.get(1 + texts.len()).is_some();
    let are_enough = texts.len() >= 3 || ((texts.len() == 2 || has_a_line_of_options) && is_followed_by_an_answer);
    if !are_enough || texts.iter().any(|text| text.contains(':') || wording::holds_rejection(text)) {
        return false;
    }
    let stem = &lines[0].plain;
    let is_answered_at_once = lines.get(1 + texts.len()).is_none_or(|line| ANSWER_HEADING.is_match(&line.plain));
    if !is_answered_at_once || ANSWER_HEADING.is_match(stem) {
        return false;
    }
    let is_ours = |text: &&str| key.options.iter().any(|(_, option)| strip_option_text(text, option).is_some());
    let is_numbered = unbulleted(stem).len() < stem.len() && stem.starts_with(|first: char| first.is_ascii_digit());
    let asks = stem.ends_with(['?', ')']) || stem.trim_end_matches(is_closing).ends_with(['是', '为', '选']);
    asks || (!stem.ends_with([':', '*']) && (is_numbered || !texts.iter().any(is_ours)))
}

/// The texts after the labels A, B and so on, a line each.
fn option_texts(lines: &[Line]) -> Vec<&str> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\(?(?<letter>[A-J])[.、:)] ?"));
    let mut texts = Vec::new();
    for (line, letter) in lines.iter().zip('A'..='J') {
        match LABEL.captures(&line.plain) {
            Some(label) if label["letter"].starts_with(letter) => {
                texts.push(&line.plain[label.get_match().end()..]);
            }
            _ => break,
        }
    }
    texts
}
