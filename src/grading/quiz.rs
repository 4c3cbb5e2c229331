//! How a keyed case is put to a model: worked examples, votes, and shuffled options.

use serde_json::json;

use super::answer::{self, Reading};
use super::prompt::Prompt;
use crate::domain::asking::Asking;
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::case::Case;
use crate::domain::chat::{Message, Role};
use crate::domain::key::{Key, Letters, Options};
use crate::domain::notice::Result;
use crate::domain::plan::{Job, Plan};
use crate::domain::task::Task;
use crate::stats::{draw, seeded_by};
use crate::text::characters::{half_width, is_han};

/// An option that starts with one of the first, or holds one of the second, speaks of the options above it.
const PINNING_STARTS: [&str; 9] = ["以上", "上述", "前述", "两者", "二者", "三者", "都不是", "均不是", "全部"];
const PINNING_PHRASES: [&str; 2] = ["of the above", "of these"];

/// These can stand between the letters of an option such as `Both A and B`.
const JOINING_WORDS: [&str; 6] = ["Both", "both", "and", "or", "选项", "正确"];
const JOINING_CHARACTERS: &str = " +、,和与及或均都是对项";

pub fn call(job: Job, order: u32, vote: u32) -> CallId {
    let kind = CallKind::Answer { candidate: job.model.into() };
    CallId { repeat: job.repeat, ask: vote, order, ..CallId::new(kind, job.task, &job.case.id, 1) }
}

/// The options in one order, and for each the letter that it has in the data.
pub struct Arrangement {
    pub options: Options,
    original_letters: Vec<char>,
}

impl Arrangement {
    /// Order 0 is the data's own. In any other, every option that may move does.
    pub fn new(case: &Case, options: &Options, order: u32, seed: u64) -> Self {
        let entries: Vec<(char, &str)> = options.iter().collect();
        // For each place, this is the position in the data of the option that stands there.
        let mut sources: Vec<usize> = (0..entries.len()).collect();
        if order > 0 && !entries.iter().any(|(_, text)| names_other_options(text)) {
            let mut random = seeded_by(seed, &format!("{}/{order}", case.id));
            // "None of the above" must keep what is above it, so options move only between such ones.
            let stays = |&source: &usize| {
                let (_, text) = entries[source];
                is_pinned(text)
            };
            for stretch in sources.split_mut(stays) {
                // This is Sattolo's shuffle, which leaves nothing in its place.
                for last in (1..stretch.len()).rev() {
                    stretch.swap(last, draw(&mut random, last));
                }
            }
        }

        let mut arrangement = Self { options: Options::default(), original_letters: Vec::with_capacity(entries.len()) };
        for (&(shown_letter, _), source) in entries.iter().zip(sources) {
            let (original_letter, text) = entries[source];
            arrangement.options.push(shown_letter, text);
            arrangement.original_letters.push(original_letter);
        }
        arrangement
    }

    /// The letters that the chosen options have in the data.
    pub fn to_original(&self, chosen: Letters) -> Letters {
        chosen.iter().map(|letter| self.original_letter(letter)).collect()
    }

    /// A letter that was not on offer stays as it is.
    fn original_letter(&self, shown: char) -> char {
        match self.options.iter().position(|(letter, _)| letter == shown) {
            Some(place) => self.original_letters[place],
            None => shown,
        }
    }
}

fn is_pinned(text: &str) -> bool {
    let lower_case = text.to_lowercase();
    PINNING_STARTS.iter().any(|start| text.starts_with(start))
        || PINNING_PHRASES.iter().any(|phrase| lower_case.contains(phrase))
}

/// Whether it is an option such as `A+B` or `A和C`, which any reordering would falsify.
fn names_other_options(text: &str) -> bool {
    let mut plain: String = text.chars().map(half_width).collect();
    for word in JOINING_WORDS {
        plain = plain.replace(word, "+");
    }
    let mut letters = 0;
    let mut has_a_joiner = false;
    for character in plain.chars() {
        if ('A'..='F').contains(&character) {
            letters += 1;
        } else if JOINING_CHARACTERS.contains(character) {
            has_a_joiner = true;
        } else {
            return false;
        }
    }
    letters >= 2 && has_a_joiner
}

/// The worked examples, and then the job's question with its options in this order.
pub fn messages(plan: &Plan, job: Job, system: Option<&str>, prompt: &Prompt, order: u32) -> Result<Vec<Message>> {
    let mut messages = Vec::new();
    if let Some(system) = system {
        messages.push(Message::new(Role::System, system));
    }
    let Some(key) = &job.case.key else { return Ok(messages) };

    let quiz = Quiz { task: &plan.manifest.tasks[job.case.task].task, asking: plan.manifest.asking, prompt };
    for &position in &key.shots {
        let example = &plan.examples[position as usize];
        let Some(example_key) = &example.key else { continue };
        messages.push(Message::new(Role::User, quiz.question(example, example_key, &example_key.options)?));
        messages.push(Message::new(Role::Assistant, quiz.worked_answer(example, example_key)));
    }
    let arrangement = Arrangement::new(job.case, &key.options, order, plan.manifest.seed);
    messages.push(Message::new(Role::User, quiz.question(job.case, key, &arrangement.options)?));
    Ok(messages)
}

/// Words the questions and the worked answers of one task. All that it writes is part of cache keys.
struct Quiz<'a> {
    task: &'a Task,
    asking: Asking,
    prompt: &'a Prompt,
}

impl Quiz<'_> {
    fn question(&self, case: &Case, key: &Key, options: &Options) -> Result<String> {
        let labels: Vec<&String> =
            if key.choices.is_empty() { self.task.labels.values().collect() } else { key.choices.iter().collect() };
        let kind = match key.multiple {
            Some(true) => "multiple",
            Some(false) => "single",
            None => "unknown",
        };
        self.prompt.render(&json!({
            "instruction": self.task.instruction,
            "description": case.description,
            "question": case.question(),
            "options": options.to_string(),
            "labels": labels,
            "kind": kind,
            "cot": self.asking.cot,
            "explain": self.asking.explain,
            "chinese": self.is_chinese(case),
        }))
    }

    /// The gold in the form that the prompt asks for.
    fn worked_answer(&self, case: &Case, key: &Key) -> String {
        let gold = answer::gold_reply(Reading::new(self.task, case, key));
        if key.options.is_empty() {
            return gold;
        }
        let is_chinese = self.is_chinese(case);
        let answer_cue = if is_chinese { "答案：" } else { "Answer: " };
        let explanation_cue = if is_chinese { "解析：" } else { "Explanation: " };
        match &case.turns[0].reference {
            Some(explanation) if self.asking.cot => format!("{explanation}\n{answer_cue}{gold}"),
            Some(explanation) if self.asking.explain => format!("{answer_cue}{gold}\n{explanation_cue}{explanation}"),
            _ => format!("{answer_cue}{gold}"),
        }
    }

    fn is_chinese(&self, case: &Case) -> bool {
        self.task.instruction.chars().chain(case.question().chars()).any(is_han)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shuffled(texts: [&str; 5], seed: u64) -> Arrangement {
        let options: Options = ('A'..).zip(texts).collect();
        Arrangement::new(&Case::default(), &options, 1, seed)
    }

    fn texts_of(arrangement: &Arrangement) -> Vec<&str> {
        arrangement.options.iter().map(|(_, text)| text).collect()
    }

    #[test]
    fn every_option_moves_except_those_that_speak_of_the_others() {
        let texts = ["甲", "乙", "60Gy以上", "丁", "以上都不是"];
        for seed in 0..20 {
            let arrangement = shuffled(texts, seed);
            let shown = texts_of(&arrangement);
            for place in 0..4 {
                assert_ne!(shown[place], texts[place]);
            }
            assert_eq!(shown[4], texts[4]);
            let (letter, _) = arrangement.options.iter().find(|&(_, text)| text == "甲").unwrap();
            assert_eq!(arrangement.to_original(Letters::default().with(letter)).to_string(), "A");
        }
    }

    #[test]
    fn nothing_moves_if_an_option_names_others_by_their_letters() {
        let texts = ["甲", "乙", "丙", "A+B", "A和C"];
        assert_eq!(texts_of(&shuffled(texts, 0)), texts);
    }
}
