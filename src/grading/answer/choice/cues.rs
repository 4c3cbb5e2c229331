//! Follows what a reply says after cues such as 答案 and 故选, and which of its statements stands in the end.

use std::sync::LazyLock;

use regex::{Match, Regex};

use super::letter_list::{self, List, strip_word};
use super::lines::{self, Listed};
use super::markup::{is_closing, is_wrapping};
use super::wording::{self, pattern};
use super::{option_text, uncued};
use crate::domain::key::{Key, Letters};

const SEAL: &str = r#"\\boxed|\\fbox|<答案>|(?i-u:<(?:final_)?answer>)|["'](?:(?:正确|最终)?答案|(?i-u:(?:final|correct)?[_ ]?answers?))["'] ?:"#;
const NOUN: &str = concat!(
    r"(?:正确|最终|最佳|参考|标准)?的?答案|答[ *]*:|【答】|(?:正确|最佳|最合适|最恰当|符合题意)的?选[项择]|最终选[择项]?|",
    r#"["'](?:选项|选择|(?i-u:(?:correct_|selected_|best_)?(?:option|choice)s?|result|prediction|ans))["'] ?:|"#,
    r"(?i-u:\b(?:(?:final|correct|best|right) )?answers?\b|\b(?:correct|best|right|final|most \w+) (?:option|choice)s?)"
);
const VERB: &str = concat!(
    r"(?:故|应该?|应当|所以|因此|本题|我会?|改)选择?|改[为成]|[更纠修]正为?|我(?:认为|觉得)(?:应该)?[是选]|倾向于?|正确的(?:应该)?[是为有]|",
    r"(?i-u:\bi(?: would| will|'d|'ll)? (?:choose|select|pick|say)\b|\bgo(?:ing)? with|\blean towards?|\bcorrection\b)"
);
const WEAK: &str = r"选择?|结论|应该?[是为]|的是|而是|其实是|(?i-u:\b(?:choose|select|pick|choice|it's|it is|should be|but|i mean|actually)\b)";

static CUE: LazyLock<Regex> = LazyLock::new(|| pattern(&[SEAL, NOUN, VERB, WEAK].join("|")));
/// Telling the kinds apart afterwards is quicker than capturing groups.
static KINDS: LazyLock<[(Kind, Regex); 3]> = LazyLock::new(|| {
    [(Kind::Seal, SEAL), (Kind::Noun, NOUN), (Kind::Verb, VERB)]
        .map(|(kind, it)| (kind, pattern(&format!("^(?:{it})$"))))
});
/// What can stand between a cue and its letters.
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"^(?:[\s:=*#>"'`$\]】」{\[—-]|应该|应当|最?可能|当然|显然|还是|仍然|其实|确实|分别|包括|如下|[是为应就即有]|选[项择]?|,应|"#,
        r"(?i-u:(?:(?:should|would|must|will|(?:seems|appears) to) be|is|are|actually|therefore|thus|indeed|still|clearly|probably|",
        r"(?:most )?likely|here|as follows|(?:to|for) (?:this|the) question)\b)){0,60}"
    ))
});

/// How far after a cue its options may reach, in bytes.
const REACH: usize = 4000;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Seal,
    Noun,
    Verb,
    Weak,
}

/// Without a word of correction, a statement gives way only to one that is as strong.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Force {
    /// 选B, or an answer under a condition.
    Weak,
    /// 儿童应选B, which an explanation may say in passing.
    Stated,
    /// 答案是B, 故选B.
    Concluded,
    /// In a box, a tag or a JSON field.
    Sealed,
}

#[derive(Clone, Copy)]
pub struct Statement {
    /// `None` if it says that there is no answer.
    pub letters: Option<Letters>,
    pub force: Force,
    /// A line that starts with 答案：, which outweighs all before it.
    pub is_heading: bool,
    /// It is of a kind that a reply makes once for each right option.
    pub may_repeat: bool,
    is_supposed: bool,
    /// Where in the reply a word of correction may come from.
    pub end: usize,
}

impl Statement {
    pub fn new(letters: Option<Letters>, force: Force, end: usize) -> Self {
        Self { letters, force, is_heading: false, may_repeat: false, is_supposed: false, end }
    }
}

pub fn standing(reply: &str, key: &Key, opening: Option<Statement>) -> Option<Statement> {
    let mut standing = opening;
    for cue in CUE.find_iter(reply) {
        let Some(new) = statement(reply, cue, key) else { continue };
        let since = &reply[standing.map_or(0, |old| old.end).min(cue.start())..];
        let since = &since[..since.len() - (reply.len() - cue.end())];
        // The cue can itself be the word, as 改为 is, and then the colon after it belongs to it.
        let with_colon = &reply[cue.end() - since.len()..reply.ceil_char_boundary(cue.end() + 1)];
        let is_corrected = standing.is_some() && !new.is_supposed && wording::corrects(wording::tail(with_colon));
        standing = match standing {
            Some(old) if is_corrected => Some(Statement { force: stronger(old.force, new.force), ..new }),
            Some(old) if adds_to(old, new, &since[..since.len() - cue.len()], key) => {
                Some(Statement { letters: old.letters.zip(new.letters).map(|(old, new)| old.union(new)), ..new })
            }
            // An explanation of ABD may go on to say 故选A.
            Some(old) if new.may_repeat && !old.may_repeat && key.multiple == Some(true) && holds(old, new) => {
                Some(old)
            }
            Some(old) if new.force < old.force && !new.is_heading => Some(old),
            _ => Some(new),
        };
    }
    standing.map(|old| Statement { letters: corrected_without_cue(&reply[old.end..], key).or(old.letters), ..old })
}

/// As in 不对，……所以是B and "No, B is correct".
fn corrected_without_cue(rest: &str, key: &Key) -> Option<Letters> {
    let rest = Some(rest.trim_end_matches(is_closing)).filter(|rest| !rest.is_empty() && wording::corrects(rest))?;
    let sentence = wording::last_sentence(rest);
    let clause = wording::last_clause(sentence);
    let is_a_verdict = !wording::is_negative(clause);
    is_a_verdict.then(|| uncued::closing(sentence, key).or_else(|| uncued::approved(clause, key))).flatten()
}

fn holds(old: Statement, new: Statement) -> bool {
    new.force < Force::Sealed && old.letters.zip(new.letters).is_some_and(|(old, new)| old.union(new) == old)
}

fn stronger(a: Force, b: Force) -> Force {
    if a > b { a } else { b }
}

/// Boxes side by side are one list; on a multiple-answer question so are those in separate paragraphs.
fn adds_to(old: Statement, new: Statement, between: &str, key: &Key) -> bool {
    let is_beside = between.len() < 24
        && between.replace("and", "").chars().all(|c| c != '\n' && (is_closing(c) || "、和与及或".contains(c)));
    let is_a_summary = ["综上", "最终", "inal"].iter().any(|word| wording::tail(between).contains(word));
    (old.may_repeat && new.may_repeat && old.force == new.force)
        && ((is_beside && new.force == Force::Sealed) || (key.multiple == Some(true) && !is_a_summary))
}

fn statement(reply: &str, cue: Match, key: &Key) -> Option<Statement> {
    let (before, after) = (&reply[..cue.start()], &reply[cue.end()..]);
    let after = &after[..after.floor_char_boundary(REACH)];
    let kind = KINDS.iter().find(|(_, words)| words.is_match(cue.as_str())).map_or(Kind::Weak, |it| it.0);
    let (sentence, clause) = (wording::last_sentence(before), wording::last_clause(before));
    let (filler, text) = after.split_at(FILLER.find(after).map_or(0, |filler| filler.end()));
    let is_announced = kind == Kind::Seal
        || cue.as_str().ends_with([':', '】'])
        || filler.contains(|c: char| c.is_alphabetic() || ":】=".contains(c));

    let named_before = (kind == Kind::Noun).then(|| uncued::called_the_answer(clause, key)).flatten();
    let (letters, rest) = match named_before {
        Some(letters) => (Some(letters), after),
        None => said(text, filler, kind, is_announced, key)?,
    };
    let is_turned = cue.as_str() == "而是" || cue.as_str() == "but";
    // A doubt ends where the conclusion starts.
    let is_doubted = || {
        let up_to_letters = &reply[cue.start() - clause.len()..cue.end()];
        wording::doubts(
            ["所以", "因此", "故"].iter().fold(up_to_letters, |it, word| it.rsplit(word).next().unwrap_or(it)),
        )
    };
    if kind != Kind::Seal && !is_turned && (wording::ends_in_denial(clause) || is_doubted()) {
        return None;
    }
    if wording::is_questioned(rest) || (wording::is_rejected(rest) && !(is_announced && kind != Kind::Weak)) {
        return None;
    }
    let is_supposed = kind != Kind::Seal && wording::supposes(sentence);
    if is_supposed && wording::supposes(clause) && !["则", "那么", "就", "then"].iter().any(|it| clause.contains(it))
    {
        return None;
    }
    let next = wording::head(rest).trim_start_matches(is_wrapping);
    let ends_here = next.is_empty() || next.starts_with(is_closing) || wording::starts_a_reason(next);
    let concludes = || wording::concludes(sentence);
    let force = match kind {
        Kind::Seal => Force::Sealed,
        Kind::Weak if !ends_here && next.starts_with(['的', '时', '是', '会', '则']) => return None,
        Kind::Weak if !ends_here && cue.as_str().is_ascii() && !wording::is_approved(rest) => return None,
        Kind::Weak
            if ends_here
                && !is_supposed
                && cue.as_str().starts_with(['选', '应'])
                && wording::is_led_up_to(sentence) =>
        {
            Force::Concluded
        }
        Kind::Weak => Force::Weak,
        // 答案A and "answer A" may be just a name for the option.
        Kind::Noun if !is_announced && named_before.is_none() => match ends_here && concludes() {
            true if filler.contains('\n') || next.trim_matches(is_closing).is_empty() => Force::Concluded,
            _ if (ends_here && concludes()) || wording::is_approved(rest) => Force::Stated,
            _ => return None,
        },
        _ if is_supposed || wording::attributes(clause) => Force::Weak,
        Kind::Noun => Force::Concluded,
        Kind::Verb if cue.as_str().starts_with("正确") && !concludes() => Force::Weak,
        Kind::Verb if concludes() || !cue.as_str().starts_with(['应', '倾']) => Force::Concluded,
        Kind::Verb => Force::Stated,
    };
    let starts_its_line =
        || wording::tail(before).rsplit('\n').next().is_some_and(|it| !it.contains(char::is_alphabetic));
    let is_a_field = cue.as_str().starts_with(['"', '\'']);
    let is_one = letters.is_some_and(|letters| letters.len() == 1);
    let is_of_one_option = named_before.is_some() || (kind == Kind::Verb && cue.as_str().contains('选'));
    Some(Statement {
        is_heading: kind == Kind::Noun && !is_a_field && filler.contains([':', '】']) && starts_its_line(),
        may_repeat: is_one && (is_of_one_option || (kind == Kind::Seal && !is_a_field)),
        is_supposed,
        ..Statement::new(letters, force, cue.end() + if rest.is_empty() { 0 } else { after.len() - rest.len() })
    })
}

/// The options at the start of `text`, or that there are none, and what follows.
fn said<'a>(
    text: &'a str,
    filler: &str,
    kind: Kind,
    is_announced: bool,
    key: &Key,
) -> Option<(Option<Letters>, &'a str)> {
    let list = match lines::read(text, key, filler.contains('\n')) {
        Some(Listed::Inline(list)) => Some(list),
        Some(Listed::Several(letters)) if kind != Kind::Weak => return Some((Some(letters), "")),
        Some(_) => return None,
        None => option_text::listed(text, key)
            .or_else(|| capital_a(text, filler, key))
            .or_else(|| letter_in_brackets(text, key).filter(|_| is_announced)),
    };
    let gives_up = || kind != Kind::Weak && wording::gives_up(wording::head(text).lines().next().unwrap_or_default());
    match list {
        Some(List { letters, rest }) => Some((Some(letters), rest)),
        None => (is_announced && gives_up()).then_some((None, text)),
    }
}

/// In the middle of a sentence the article would be in lower case.
fn capital_a<'a>(text: &'a str, filler: &str, key: &Key) -> Option<List<'a>> {
    let rest =
        text.strip_prefix('A').filter(|rest| rest.starts_with(' ') && !letter_list::is_a_term(text, "A", key))?;
    strip_word(filler, " is ")
        .filter(|more| more.is_empty())
        .map(|_| List { letters: Letters::default().with('A'), rest })
}

/// As in 答案是肺炎（B）.
fn letter_in_brackets<'a>(text: &'a str, key: &Key) -> Option<List<'a>> {
    let open = wording::head(text).find(['(', '。', '\n', ',']).filter(|&at| text[at..].starts_with('('))?;
    letter_list::read(&text[open..], key).filter(|list| list.rest.starts_with(')'))
}
