//! Reads the statement that a reply makes at one cue, if it makes any.

use super::cues::{Cue, CueKind, split_filler};
use super::letter_list::{self, LetterList};
use super::lines::{self, ListStart, Listing};
use super::markup::is_closing;
use super::prefix::strip_word;
use super::statement::{Force, Statement};
use super::{lookalikes, option_text, uncued, wording};
use crate::domain::key::{Key, Letters};

/// The options may reach this many bytes past their cue.
const REACH: usize = 4000;

/// A doubt ends where one of these starts the conclusion.
const CONCLUSION_WORDS: [&str; 3] = ["所以", "因此", "故"];

/// A cue and the text around it.
struct Surroundings<'a> {
    reply: &'a str,
    cue: Cue<'a>,
    /// The cue's sentence, up to the cue.
    sentence: &'a str,
    /// The cue's clause, up to the cue.
    clause: &'a str,
    /// What stands between the cue and the place of its letters.
    filler: &'a str,
    /// A colon or a word such as 是 follows the cue, or it needs none.
    is_announced: bool,
}

/// The options that a cue refers to.
struct Referent<'a> {
    /// This is `None` if the reply says that there is no answer.
    letters: Option<Letters>,
    /// The letters come first, as in B为正确答案.
    is_before_cue: bool,
    /// What follows both the cue and the letters.
    rest: &'a str,
}

pub fn statement(reply: &str, cue: Cue, key: &Key) -> Option<Statement> {
    let before = &reply[..cue.start];
    let after = &reply[cue.end..];
    let after = &after[..after.floor_char_boundary(REACH)];
    let (filler, after_filler) = split_filler(after);
    let is_announced = cue.kind == CueKind::Seal
        || cue.words.ends_with([':', '】'])
        || filler.contains(|character: char| character.is_alphabetic() || ":】=".contains(character));
    let sentence = wording::last_sentence(before);
    let clause = wording::last_clause(before);
    let around = Surroundings { reply, cue, sentence, clause, filler, is_announced };

    let referent = match around.letters_before_cue(key) {
        Some(letters) => Referent { letters: Some(letters), is_before_cue: true, rest: after },
        None => around.referent_after_cue(after_filler, key)?,
    };
    if around.is_denied_or_doubted() || around.is_taken_back_by(referent.rest) || around.is_beside_the_answer(&referent)
    {
        return None;
    }
    let is_additional = matches!(cue.kind, CueKind::Verb | CueKind::Weak) && wording::adds(around.own_words());
    if is_additional && !(key.multiple == Some(true) && cue.words.contains('选')) {
        return None;
    }
    let is_supposed = cue.kind != CueKind::Seal && wording::supposes(sentence);
    if is_supposed && around.depends_on_the_condition() {
        return None;
    }
    let force = around.force(&referent, is_supposed)?;
    let end = if referent.rest.is_empty() { cue.end } else { cue.end + after.len() - referent.rest.len() };
    Some(Statement {
        letters: referent.letters,
        force,
        is_heading: around.is_heading(),
        may_repeat: may_repeat(cue, &referent),
        only_approves: cue.kind == CueKind::Verb && cue.words.starts_with("正确"),
        is_supposed,
        is_additional,
        is_about_another_case: wording::names_another_case(sentence),
        end,
    })
}

impl Surroundings<'_> {
    fn letters_before_cue(&self, key: &Key) -> Option<Letters> {
        if self.cue.kind == CueKind::Noun { uncued::called_the_answer(self.clause, key) } else { None }
    }

    /// Reads the options at the start of `text`, or that there are none.
    fn referent_after_cue<'a>(&self, text: &'a str, key: &Key) -> Option<Referent<'a>> {
        let is_weak = self.cue.kind == CueKind::Weak;
        let start = if self.filler.contains('\n') { ListStart::OwnLine } else { ListStart::LineOfCue };
        let list = match lines::read(text, key, start) {
            Some(Listing::Inline(list)) => Some(list),
            Some(Listing::Several(letters)) if !is_weak => Some(LetterList { letters, rest: "" }),
            Some(Listing::Several(_) | Listing::Walk) => return None,
            None => self.less_usual_list(text, key),
        };
        if let Some(LetterList { letters, rest }) = list {
            return Some(Referent { letters: Some(letters), is_before_cue: false, rest });
        }
        let first_line = wording::head(text).lines().next().unwrap_or_default();
        if self.is_announced && !is_weak && wording::gives_up(first_line) {
            return Some(Referent { letters: None, is_before_cue: false, rest: text });
        }
        None
    }

    fn less_usual_list<'a>(&self, text: &'a str, key: &Key) -> Option<LetterList<'a>> {
        let list = option_text::listed(text, key).or_else(|| capital_a(text, self.filler, key));
        if list.is_none() && self.is_announced { letter_in_brackets(text, key) } else { list }
    }

    /// This holds of 不应该选A and 无法确定答案是A, but a denial does not reach past 而是 or "but".
    fn is_denied_or_doubted(&self) -> bool {
        if self.cue.kind == CueKind::Seal || matches!(self.cue.words, "而是" | "but") {
            return false;
        }
        wording::ends_in_denial(self.clause) || wording::doubts(self.own_words())
    }

    /// The cue with its clause, from where the conclusion starts.
    fn own_words(&self) -> &str {
        let clause_with_cue = &self.reply[self.cue.start - self.clause.len()..self.cue.end];
        wording::after_last(clause_with_cue, &CONCLUSION_WORDS)
    }

    /// This holds of 答案是A吗 and 答案A错误. An announced answer may be a wrong statement, if the question asks for one.
    fn is_taken_back_by(&self, rest: &str) -> bool {
        let is_firm = self.is_announced && self.cue.kind != CueKind::Weak;
        wording::is_questioned(rest) || (!is_firm && wording::is_rejected(rest))
    }

    /// This holds of 如果答案是A and 如果是儿童则选A, but not of 若不处理会休克，故选A.
    fn depends_on_the_condition(&self) -> bool {
        let sentence_with_cue = &self.reply[self.cue.start - self.sentence.len()..self.cue.end];
        wording::supposes(wording::after_last(sentence_with_cue, &CONCLUSION_WORDS))
    }

    /// This holds of 一开始想选A, "choose A if…" and 更正：A不是.
    fn is_beside_the_answer(&self, referent: &Referent) -> bool {
        if self.cue.kind == CueKind::Seal {
            return false;
        }
        let next = wording::next_words(referent.rest);
        if wording::distances(self.own_words()) || next.starts_with("if ") || next.starts_with("的话") {
            return true;
        }
        if self.cue.kind == CueKind::Noun {
            return false;
        }
        // What follows 更正： can be a sentence about an option.
        self.filler.contains(':')
            && wording::corrects(&format!("{}:", self.cue.words))
            && !ends_the_statement(next)
            && !wording::is_approved(next)
    }

    /// This is `None` where the letters turn out to be only mentioned.
    fn force(&self, referent: &Referent, is_supposed: bool) -> Option<Force> {
        match self.cue.kind {
            CueKind::Seal => Some(Force::Sealed),
            CueKind::Weak => self.force_of_weak_cue(referent.rest, is_supposed),
            CueKind::Noun if !self.is_announced && !referent.is_before_cue => self.force_of_bare_noun(referent.rest),
            CueKind::Noun | CueKind::Verb if is_supposed || wording::attributes(self.clause) => Some(Force::Weak),
            CueKind::Noun => Some(Force::Concluded),
            CueKind::Verb => Some(self.force_of_verb()),
        }
    }

    fn force_of_weak_cue(&self, rest: &str, is_supposed: bool) -> Option<Force> {
        let next = wording::next_words(rest);
        if ends_the_statement(next) {
            // An example is 综合考虑，选B.
            let is_a_conclusion =
                !is_supposed && self.cue.words.starts_with(['选', '应']) && wording::is_led_up_to(self.sentence);
            return Some(if is_a_conclusion { Force::Concluded } else { Force::Weak });
        }
        // In 选A的理由 and "but A is acute", the sentence goes on to talk about the option.
        let is_talked_about = next.starts_with(['的', '时', '是', '会', '则'])
            || (self.cue.words.is_ascii() && !wording::is_approved(rest));
        if is_talked_about { None } else { Some(Force::Weak) }
    }

    /// 答案A and "answer A" may be just a name for the option.
    fn force_of_bare_noun(&self, rest: &str) -> Option<Force> {
        let next = wording::next_words(rest);
        if ends_the_statement(next) && wording::concludes(self.sentence) {
            let stands_alone = self.filler.contains('\n') || next.chars().all(is_closing);
            return Some(if stands_alone { Force::Concluded } else { Force::Stated });
        }
        if wording::is_approved(rest) { Some(Force::Stated) } else { None }
    }

    /// An explanation may say 正确的是, 应选 or 倾向于 in passing, so these count fully only in a conclusion.
    fn force_of_verb(&self) -> Force {
        let in_passing = if self.cue.words.starts_with("正确") {
            Force::Weak
        } else if self.cue.words.starts_with(['应', '倾']) {
            Force::Stated
        } else {
            return Force::Concluded;
        };
        if wording::concludes(self.sentence) { Force::Concluded } else { in_passing }
    }

    fn is_heading(&self) -> bool {
        if self.cue.kind != CueKind::Noun || self.cue.is_json_field() || !self.filler.contains([':', '】']) {
            return false;
        }
        let line_before_cue = wording::tail(&self.reply[..self.cue.start]).rsplit('\n').next().unwrap_or_default();
        !line_before_cue.contains(char::is_alphabetic)
    }
}

fn ends_the_statement(next_words: &str) -> bool {
    next_words.is_empty() || next_words.starts_with(is_closing) || wording::starts_a_reason(next_words)
}

/// A reply may say A为正确答案, 故选A or `\boxed{A}` once for each right option.
fn may_repeat(cue: Cue, referent: &Referent) -> bool {
    let is_one_letter = referent.letters.is_some_and(|letters| letters.len() == 1);
    let is_said_per_option = match cue.kind {
        CueKind::Seal => !cue.is_json_field(),
        CueKind::Noun => referent.is_before_cue,
        CueKind::Verb | CueKind::Weak => cue.words.contains('选'),
    };
    is_one_letter && is_said_per_option
}

/// Reads "the answer is A owing to…". In the middle of a sentence the article would be in lower case.
fn capital_a<'a>(text: &'a str, filler: &str, key: &Key) -> Option<LetterList<'a>> {
    let rest = text.strip_prefix('A')?;
    let follows_is = strip_word(filler, " is ") == Some("");
    if follows_is && rest.starts_with(' ') && !lookalikes::is_a_term(text, "A", key) {
        return Some(LetterList { letters: Letters::default().with('A'), rest });
    }
    None
}

/// Reads the letter of 答案是肺炎(B).
fn letter_in_brackets<'a>(text: &'a str, key: &Key) -> Option<LetterList<'a>> {
    let first_mark = wording::head(text).find(['(', '。', '\n', ','])?;
    let from_mark = &text[first_mark..];
    if !from_mark.starts_with('(') {
        return None;
    }
    letter_list::read(from_mark, key).filter(|list| list.rest.starts_with(')'))
}
