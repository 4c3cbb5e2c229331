//! Reads the option that a reply's closing sentence settles on, where no cue announces it.

use std::sync::LazyLock;

use regex::Regex;

use super::markup::{is_closing, unbulleted};
use super::sentences::{Judged, judged_in, sentences};
use super::stance::Stance;
use super::stem::Stem;
use super::{letter_list, wording};
use crate::domain::key::{Key, Letters};
use crate::grading::answer::pattern::{any_of, pattern};

/// The conclusion is sought in this many bytes at the end.
const REACH: usize = 1500;

/// A closing sentence can be followed by this many others, such as advice to see a doctor.
const MOST_SENTENCES_AFTER: usize = 2;

/// What is called wrong is sought in this many bytes at the end.
const REACH_OF_A_WALK: usize = 8000;

static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"因此|所以|因而|故而?|综上(?:所述)?|综合(?:来看|考虑|分析|以上|上述)|总之|总的来说|由此可[见知]|^可[见知]|相比之下|结论",
        r"(?i-u:\b(?:therefore|thus|hence|overall|in (?:conclusion|summary))\b|^so\b)",
    ])
});

#[derive(Clone, Copy)]
pub struct Conclusion {
    pub letters: Letters,
    /// It is stated as the choice, or its sentence starts with a word such as 因此 and sets no condition.
    pub is_firm: bool,
    /// A word such as 因此 comes before it.
    pub is_led_up_to: bool,
    /// Where its sentence starts in the reply.
    pub start: usize,
}

/// `reply` must be in plain form.
pub fn read(reply: &str, stem: &Stem, key: &Key) -> Option<Conclusion> {
    let ending = &reply[reply.ceil_char_boundary(reply.len().saturating_sub(REACH))..];
    let mut start = reply.len();
    let mut sentences_after = 0;
    for whole in sentences(ending).into_iter().rev() {
        start -= whole.len();
        let sentence = unbulleted(whole).trim_start_matches(is_closing).trim_end();
        if !sentence.contains(char::is_alphanumeric) {
            continue;
        }
        let judged = judged_in(sentence, stem, key);
        let is_an_aside = if judged.is_empty() {
            !casts_doubt(sentence)
        } else {
            judged.iter().all(|one| one.stance == Stance::Aside) && !wording::corrects(sentence)
        };
        if is_an_aside && sentences_after < MOST_SENTENCES_AFTER {
            sentences_after += 1;
            continue;
        }
        let conclusion = settled_in(sentence, &judged, stem, key)?;
        let chooses_by_fault = stem.asks_for_the_wrong_option() && judged.iter().any(|one| one.stance == Stance::Wrong);
        let chooses_outright = judged.iter().any(|one| one.stance == Stance::Chosen);
        // The last step of a walk through the options looks like a conclusion, and only the other steps show it.
        if stem.asks_for_the_wrong_option() && !chooses_outright {
            let faulted = called_wrong(reply, stem, key);
            let others_are_wrong = faulted.union(conclusion.letters) != conclusion.letters;
            if others_are_wrong && (chooses_by_fault || faulted.len() == 1) {
                return None;
            }
        }
        if !chooses_outright && puts_another_forward(&reply[..start], conclusion.letters, stem, key) {
            return None;
        }
        let is_a_step = is_about_one_labelled_option(sentence, key) && !chooses_outright && !chooses_by_fault;
        return if is_a_step { None } else { Some(Conclusion { start, ..conclusion }) };
    }
    None
}

/// Whether the reply opens by prescribing another option, as 应给予甲 does. What follows 因此 may then be aftercare.
fn puts_another_forward(earlier: &str, concluded: Letters, stem: &Stem, key: &Key) -> bool {
    static PRESCRIPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:应|宜|首选|立即|马上)[^,不]{0,6}$"));
    let beginning = wording::head(earlier);
    let Some(sentence) = sentences(beginning).into_iter().next() else { return false };
    let is_a_rival = |one: &Judged| {
        let is_prescribed = one.stance == Stance::Chosen || PRESCRIPTION.is_match(&sentence[..one.mention.start]);
        is_prescribed && one.mention.letters.union(concluded) != one.mention.letters
    };
    judged_in(sentence, stem, key).iter().any(is_a_rival) && !wording::corrects(earlier)
}

/// The one option that a reply calls wrong in so many words, anywhere.
pub fn only_one_called_wrong(reply: &str, stem: &Stem, key: &Key) -> Option<Letters> {
    let letters = called_wrong(reply, stem, key);
    if letters.len() == 1 && key.multiple != Some(true) { Some(letters) } else { None }
}

fn called_wrong(reply: &str, stem: &Stem, key: &Key) -> Letters {
    let ending = &reply[reply.ceil_char_boundary(reply.len().saturating_sub(REACH_OF_A_WALK))..];
    let mut letters = Letters::default();
    for sentence in sentences(ending) {
        for Judged { mention, stance } in judged_in(sentence, stem, key) {
            let after = wording::head(&sentence[mention.end..]);
            let says_so =
                wording::holds_rejection(if mention.is_by_letter { after } else { wording::first_clause(after) });
            if stance == Stance::Wrong && says_so {
                letters = letters.union(mention.letters);
            }
        }
    }
    letters
}

fn casts_doubt(sentence: &str) -> bool {
    wording::gives_up(sentence)
        || wording::corrects(sentence)
        || wording::withdraws(sentence)
        || LEAD.is_match(sentence)
}

/// This holds of `E. 甲：能抗过敏，所以是常用药`.
fn is_about_one_labelled_option(sentence: &str, key: &Key) -> bool {
    letter_list::read(sentence, key)
        .is_some_and(|list| list.rest.trim_start_matches(['*', ' ']).starts_with([':', ',']))
}

fn settled_in(sentence: &str, judged: &[Judged], stem: &Stem, key: &Key) -> Option<Conclusion> {
    if sentence.ends_with('?') || wording::doubts(sentence) {
        return None;
    }
    let is_supposed = wording::supposes(sentence);
    let last_mention = judged.last()?.mention.start;
    let lead = LEAD.find_iter(&sentence[..last_mention]).last();
    let conclusion = |letters: Letters, is_firm: bool| {
        let suits_the_question = letters.len() == 1 || key.multiple == Some(true);
        let is_firm = is_firm && !is_supposed;
        suits_the_question.then_some(Conclusion { letters, is_firm, is_led_up_to: lead.is_some(), start: 0 })
    };
    let starts_with_a_lead = LEAD.find(sentence).is_some_and(|first| first.start() == 0);
    // A condition can only be the question's own, said again.
    if is_supposed && !(starts_with_a_lead && stem.holds_the_condition_of(sentence)) {
        return None;
    }
    // On a multiple-answer question a sentence may conclude about one option of several.
    if key.multiple == Some(true) {
        let [only] = judged else { return None };
        let is_a_whole_list = only.mention.letters.len() > 1 && starts_with_a_lead && only.stance.supports(stem);
        return if is_a_whole_list { conclusion(only.mention.letters, false) } else { None };
    }

    let led_up_to = &judged[judged.partition_point(|one| lead.is_some_and(|lead| one.mention.start < lead.end()))..];
    if let Some(letters) = only(led_up_to, |stance| stance == Stance::Chosen) {
        return conclusion(letters, true);
    }
    if led_up_to.iter().any(|one| one.stance == Stance::Undecided) {
        return None;
    }
    if stem.asks_for_the_wrong_option() && led_up_to.iter().any(|one| one.stance == Stance::Wrong) {
        let letters = only(led_up_to, |stance| stance == Stance::Wrong)?;
        let is_outright = |after: &str| wording::is_rejected(after) || LEAD.is_match(after);
        let says_so_outright = led_up_to.iter().any(|one| is_outright(&sentence[one.mention.end..]));
        return if lead.is_some() || says_so_outright { conclusion(letters, lead.is_some()) } else { None };
    }
    lead?;
    let letters = only(led_up_to, |stance| !matches!(stance, Stance::Wrong | Stance::RuledOut | Stance::Aside))?;
    let is_supported = |one: &Judged| one.mention.letters == letters && one.stance.supports(stem);
    // Under a question that asks for the wrong option, 所以E是正确的 is as a rule the last step of a walk.
    let only_approves = stem.asks_for_the_wrong_option() && !starts_with_a_lead;
    if led_up_to.iter().any(is_supported) && !only_approves { conclusion(letters, starts_with_a_lead) } else { None }
}

/// The letters that all the mentions with such a stance have, if there are any and they agree.
fn only(judged: &[Judged], counts: impl Fn(Stance) -> bool) -> Option<Letters> {
    let mut named = judged.iter().filter(|one| counts(one.stance)).map(|one| one.mention.letters);
    let first = named.next()?;
    if named.all(|letters| letters == first) { Some(first) } else { None }
}
