//! How a keyed case is put to a model: worked examples, votes, and shuffled options.

use serde_json::json;

use super::answer::{self, Reading};
use super::prompt::Prompt;
use crate::domain::asking::Asking;
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::case::Case;
use crate::domain::chat::{Message, Role};
use crate::domain::key::{Key, Letters, Options};
use crate::domain::manifest::TaskPlan;
use crate::domain::notice::Result;
use crate::domain::plan::{Job, Plan};
use crate::stats::{draw, seeded_by};
use crate::text::characters::is_han;

/// The options in one order, and for each the letter that it has in the data.
pub struct Arrangement {
    pub options: Options,
    original: Vec<char>,
}

pub fn call(job: Job, order: u32, vote: u32) -> CallId {
    let kind = CallKind::Answer { candidate: job.model.to_owned() };
    CallId { repeat: job.repeat, ask: vote, order, ..CallId::new(kind, job.task, &job.case.id, 1) }
}

impl Arrangement {
    /// Order 0 is the data's own. In any other, every option that may move does.
    pub fn new(case: &Case, options: &Options, order: u32, seed: u64) -> Self {
        let entries: Vec<(char, &str)> = options.iter().collect();
        let mut sources: Vec<usize> = (0..entries.len()).collect();
        if order > 0 && !entries.iter().any(|(_, text)| names_other_options(text)) {
            // "None of the above" must keep what is above it, so options move only between such ones.
            let free: Vec<usize> = sources.iter().copied().filter(|&at| !is_pinned(entries[at].1)).collect();
            let random = &mut seeded_by(seed, &format!("{}/{order}", case.id));
            for stretch in free.chunk_by(|a, b| a + 1 == *b) {
                // Sattolo's shuffle, which leaves nothing in its place.
                (1..stretch.len()).rev().for_each(|last| sources.swap(stretch[last], stretch[draw(random, last)]));
            }
        }
        Self {
            options: entries.iter().zip(&sources).map(|(place, &source)| (place.0, entries[source].1)).collect(),
            original: sources.iter().map(|&source| entries[source].0).collect(),
        }
    }

    pub fn to_original(&self, chosen: Letters) -> Letters {
        let original =
            |letter| self.options.iter().position(|option| option.0 == letter).map_or(letter, |at| self.original[at]);
        chosen.iter().map(original).collect()
    }
}

fn is_pinned(text: &str) -> bool {
    let lower = text.to_lowercase();
    ["以上", "上述", "前述", "两者", "二者", "三者", "都不是", "均不是", "全部"]
        .iter()
        .any(|start| text.starts_with(start))
        || ["of the above", "of these"].iter().any(|words| lower.contains(words))
}

/// An option such as `A+B` or `A和C`, which any reordering would falsify.
fn names_other_options(text: &str) -> bool {
    let plain: String = text.chars().map(crate::text::characters::half_width).collect();
    let plain = ["Both", "both", "and", "or", "选项", "正确"].iter().fold(plain, |text, word| text.replace(word, "+"));
    let letters = plain.chars().filter(|c| ('A'..='F').contains(c)).count();
    letters >= 2
        && letters < plain.len()
        && plain.chars().all(|c| ('A'..='F').contains(&c) || " +、,和与及或均都是对项".contains(c))
}

pub fn messages(plan: &Plan, job: Job, system: Option<&str>, prompt: &Prompt, order: u32) -> Result<Vec<Message>> {
    let (task, asking) = (&plan.manifest.tasks[job.case.task], plan.manifest.asking);
    let mut messages: Vec<Message> = system.map(|text| Message::new(Role::System, text)).into_iter().collect();
    let Some(key) = &job.case.key else { return Ok(messages) };
    for example in key.shots.iter().map(|&at| &plan.examples[at as usize]) {
        let Some(key) = &example.key else { continue };
        messages.push(Message::new(Role::User, question(task, example, key, &key.options, asking, prompt)?));
        messages.push(Message::new(Role::Assistant, worked_answer(task, example, key, asking)));
    }
    let options = Arrangement::new(job.case, &key.options, order, plan.manifest.seed).options;
    messages.push(Message::new(Role::User, question(task, job.case, key, &options, asking, prompt)?));
    Ok(messages)
}

fn is_chinese(task: &TaskPlan, case: &Case) -> bool {
    task.task.instruction.chars().chain(case.question().chars()).any(is_han)
}

fn question(
    task: &TaskPlan,
    case: &Case,
    key: &Key,
    options: &Options,
    asking: Asking,
    prompt: &Prompt,
) -> Result<String> {
    let labels: Vec<&String> =
        if key.choices.is_empty() { task.task.labels.values().collect() } else { key.choices.iter().collect() };
    prompt.render(&json!({
        "instruction": task.task.instruction,
        "description": case.description,
        "question": case.question(),
        "options": options.to_string(),
        "labels": labels,
        "kind": key.multiple.map_or("unknown", |multiple| if multiple { "multiple" } else { "single" }),
        "cot": asking.cot,
        "explain": asking.explain,
        "chinese": is_chinese(task, case),
    }))
}

/// The gold in the form that the prompt asks for.
fn worked_answer(task: &TaskPlan, case: &Case, key: &Key, asking: Asking) -> String {
    let reply = answer::gold_reply(Reading::new(&task.task, case, key));
    if key.options.is_empty() {
        return reply;
    }
    let (answer, why) = if is_chinese(task, case) { ("答案：", "解析：") } else { ("Answer: ", "Explanation: ") };
    match &case.turns[0].reference {
        Some(explanation) if asking.cot => format!("{explanation}\n{answer}{reply}"),
        Some(explanation) if asking.explain => format!("{answer}{reply}\n{why}{explanation}"),
        _ => format!("{answer}{reply}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shuffled(texts: [&str; 5], seed: u64) -> (Vec<String>, Arrangement) {
        let arrangement = Arrangement::new(&Case::default(), &('A'..).zip(texts).collect(), 1, seed);
        (arrangement.options.iter().map(|(_, text)| text.to_owned()).collect(), arrangement)
    }

    #[test]
    fn every_option_moves_except_those_that_speak_of_the_others() {
        let texts = ["甲", "乙", "60Gy以上", "丁", "以上都不是"];
        for seed in 0..20 {
            let (now, arrangement) = shuffled(texts, seed);
            assert!(now[4] == texts[4] && (0..4).all(|at| now[at] != texts[at]));
            let first = arrangement.options.iter().find(|option| option.1 == "甲").unwrap().0;
            assert_eq!(arrangement.to_original(Letters::default().with(first)).to_string(), "A");
        }
        let referring = ["甲", "乙", "丙", "A+B", "A和C"];
        assert_eq!(shuffled(referring, 0).0, referring);
    }
}
