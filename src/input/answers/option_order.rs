//! Finds rows that were asked with their options under other letters than the data's, and gives them the data's.

use super::evidence::RowEvidence;
use super::file::{AnswerEntry, AnswerFile, JoinedEntry};
use super::refusals::AnswerFileRefusal;
use super::warnings::AnswerFileWarning;
use crate::domain::key::{Key, Letters, Options};
use crate::domain::notice::{Result, ensure};
use crate::domain::task::Layout;
use crate::grading::answer::{self, Parsed, Reading, ReplyEnd};
use crate::text::characters::half_width;

/// In characters. A longer reply argues by its own letters, and would be lost if one of the data's took its place.
const LONGEST_REPLY_RELETTERED: usize = 30;
/// A letter is tried as an option's label in this many places of a prompt, which keeps the search linear.
const MOST_PLACES_TRIED: usize = 64;
const MARKS_AFTER_A_LABEL: [char; 8] = ['.', '、', ':', ')', ']', '】', ',', '"'];

/// For each letter that the model was shown, the letter of that option in the data.
struct Lettering(Vec<LetterPair>);

struct LetterPair {
    shown: char,
    in_the_data: char,
}

impl Lettering {
    /// Gives `None` unless there are several options, and each is another of the data's.
    fn new(pairs: Vec<LetterPair>) -> Option<Self> {
        let letters: Letters = pairs.iter().map(|pair| pair.in_the_data).collect();
        (pairs.len() > 1 && letters.len() == pairs.len()).then_some(Self(pairs))
    }

    fn is_the_datas(&self) -> bool {
        self.0.iter().all(|pair| pair.shown == pair.in_the_data)
    }

    fn in_the_data(&self, shown: Letters) -> Letters {
        self.0.iter().filter(|pair| shown.contains(pair.shown)).map(|pair| pair.in_the_data).collect()
    }

    /// Reads a text as one who saw the options in this order. What comes out has the data's letters.
    fn read(&self, reading: Reading, text: &str) -> Option<String> {
        let shown = |pair: &LetterPair| Some((pair.shown, reading.key.options.text_of(pair.in_the_data)?));
        let key = Key { options: self.0.iter().filter_map(shown).collect(), ..reading.key.clone() };
        match answer::read_reply(Reading { key: &key, ..reading }, text, ReplyEnd::Complete) {
            Parsed::Choice(letters) => Some(self.in_the_data(letters).to_string()),
            _ => None,
        }
    }
}

/// What an entry says in the data's letters.
pub struct Relettered {
    number: usize,
    answer: Option<String>,
    gold: Option<String>,
}

/// Whether the row shows which option each of its letters stands for.
pub fn shows_its_options(row: &JoinedEntry) -> bool {
    lettering_of(row).is_some()
}

/// The rows whose options are in another order. It refuses a file in which such a row has a whole reply.
pub fn find(file: &AnswerFile, joined: &[JoinedEntry]) -> Result<Vec<Relettered>> {
    let mut found = Vec::new();
    for row in joined {
        let Some(lettering) = lettering_of(row).filter(|lettering| !lettering.is_the_datas()) else { continue };
        let (Some(reading), Some(evidence)) = (row.reading(), &row.entry.evidence) else { continue };
        let text = row.entry.text.trim();
        ensure!(
            text.chars().count() <= LONGEST_REPLY_RELETTERED,
            AnswerFileRefusal::OptionsInAnotherOrder { file: file.name.clone(), first: row.entry.place.clone() }
        );
        let gold = evidence.gold.as_ref().and_then(|gold| lettering.read(reading, &gold.text));
        found.push(Relettered { number: row.number, answer: lettering.read(reading, text), gold });
    }
    Ok(found)
}

pub fn apply(file: &mut AnswerFile, relettered: Vec<Relettered>) {
    let Some(first) = relettered.first() else { return };
    let (count, first) = (relettered.len(), file.entries[first.number].place.clone());
    file.warnings.push(AnswerFileWarning::OptionsMatchedByText { file: file.name.clone(), count, first }.into());
    for Relettered { number, answer, gold } in relettered {
        let AnswerEntry { text, is_prediction, evidence, .. } = &mut file.entries[number];
        // An extractor, which sees the data's letters, is never asked about a prediction.
        *is_prediction = true;
        if let Some(answer) = answer {
            *text = answer;
        }
        if let Some(stated) = evidence.as_mut().and_then(|evidence| evidence.gold.as_mut())
            && let Some(gold) = gold
        {
            stated.text = gold;
        }
    }
}

/// What was scored counts first, then what the model was shown, and then the row's own copy of the options.
fn lettering_of(row: &JoinedEntry) -> Option<Lettering> {
    let RowEvidence { prompt, continuations, options, .. } = row.entry.evidence.as_deref()?;
    let own = &row.case.key.as_ref()?.options;
    let shows_options = prompt.is_some() || !continuations.is_empty() || !options.is_empty();
    if row.task.layout != Layout::Exam || !shows_options {
        return None;
    }
    let own: Vec<(char, String)> = own.iter().map(|(letter, text)| (letter, compact(text))).collect();
    let in_the_prompt = || of_prompt(&compact(prompt.as_deref()?), &compact(row.case.question()), &own);
    of_continuations(continuations, &own).or_else(in_the_prompt).or_else(|| of_list(options, &own))
}

fn compact(text: &str) -> String {
    text.chars().map(half_width).filter(|character| !character.is_whitespace()).collect()
}

/// A harness scores either the options' texts or their letters. Letters in their own order say nothing.
fn of_continuations(continuations: &Options, own: &[(char, String)]) -> Option<Lettering> {
    let as_letter = |(shown, text): (char, &str)| {
        let in_the_data: char = text.trim_matches(['(', ')', '.']).parse().ok().filter(char::is_ascii_uppercase)?;
        Some(LetterPair { shown, in_the_data })
    };
    match continuations.iter().map(as_letter).collect::<Option<Vec<_>>>() {
        Some(pairs) => Lettering::new(pairs).filter(|lettering| !lettering.is_the_datas()),
        None => of_list(continuations, own),
    }
}

fn of_list(listed: &Options, own: &[(char, String)]) -> Option<Lettering> {
    let mut pairs = Vec::new();
    for (shown, text) in listed.iter() {
        let text = compact(text);
        let unlabelled = text.strip_prefix(shown).map(|rest| rest.trim_start_matches(MARKS_AFTER_A_LABEL));
        let with_text = |wanted: &str| {
            let equal = own.iter().filter(|(_, own_text)| own_text == wanted);
            equal.map(|&(letter, _)| letter).min_by_key(|&letter| letter != shown)
        };
        pairs.push(LetterPair { shown, in_the_data: with_text(&text).or_else(|| with_text(unlabelled?))? });
    }
    Lettering::new(pairs)
}

/// Worked examples come first, so the options are looked for after the last place where the question stands.
fn of_prompt(prompt: &str, question: &str, own: &[(char, String)]) -> Option<Lettering> {
    let after_question = prompt.rfind(question).map_or(prompt, |start| &prompt[start + question.len()..]);
    // One option can begin with another, so the data's own order is tried before the longest match is.
    let in_the_datas_order = labelled_options(after_question, own, |shown, letter| shown == letter);
    in_the_datas_order.or_else(|| labelled_options(after_question, own, |_, _| true))
}

/// Finds each label in turn, followed by the text of an option whose letter it `may_stand_for`.
fn labelled_options(
    mut rest: &str,
    own: &[(char, String)],
    may_stand_for: impl Fn(char, char) -> bool,
) -> Option<Lettering> {
    let mut pairs: Vec<LetterPair> = Vec::new();
    for &(shown, _) in own {
        let is_free = |letter: char| pairs.iter().all(|pair| pair.in_the_data != letter);
        let text = rest;
        let (in_the_data, after_option) =
            text.match_indices(shown).take(MOST_PLACES_TRIED).find_map(|(start, _)| {
                let after_label = text[start + 1..].trim_start_matches(MARKS_AFTER_A_LABEL);
                let allowed = own.iter().filter(|(letter, _)| may_stand_for(shown, *letter) && is_free(*letter));
                let fitting = allowed.filter_map(|(letter, option)| Some((*letter, after_label.strip_prefix(option)?)));
                fitting.min_by_key(|(_, after_option)| after_option.len())
            })?;
        pairs.push(LetterPair { shown, in_the_data });
        rest = after_option;
    }
    Lettering::new(pairs)
}
