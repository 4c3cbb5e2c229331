//! Draws the worked examples of a few-shot run.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::task_cases::TaskCases;
use crate::client::event::{Event, Listener};
use crate::domain::case::Case;
use crate::domain::notice::{Listed, Result, ensure, kinds};
use crate::domain::task::Task;
use crate::run::request::Request;
use crate::stats::{sample, seeded_by};

/// The cases that get the same examples, such as those of one subcategory of an exam.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Group {
    task: usize,
    /// The name is empty where the task has no groups.
    name: String,
}

impl Group {
    fn of(case: &Case, tasks: &[Task]) -> Self {
        let name = tasks[case.task].examples_by.as_ref().and_then(|field| case.tag(field));
        Self { task: case.task, name: name.unwrap_or_default().to_owned() }
    }
}

/// Gives each case the examples of its group, and returns the examples that are used. All of a group get the same
/// ones, so that providers can reuse the prompt's beginning.
pub fn draw(
    cases: &mut [Case],
    tasks: &[Task],
    offered: Vec<TaskCases>,
    request: &Request,
    listener: &Listener,
) -> Result<Vec<Case>> {
    let wanted = request.answering.asking.shots as usize;
    let usable = usable_by_group(offered, cases, tasks);

    let mut examples: Vec<Case> = Vec::new();
    let mut shots_by_group: IndexMap<Group, Vec<u32>> = IndexMap::new();
    for case in cases {
        let group = Group::of(case, tasks);
        if !shots_by_group.contains_key(&group) {
            let pool = usable.get(&group).map(Vec::as_slice).unwrap_or_default();
            let mut shots = Vec::new();
            for position in sample(&mut seeded_by(request.seed, &group.name), pool.len(), wanted) {
                shots.push(examples.len() as u32);
                examples.push(pool[position].clone());
            }
            shots_by_group.insert(group.clone(), shots);
        }
        if let Some(key) = &mut case.key {
            key.shots = shots_by_group[&group].as_slice().into();
        }
    }
    ensure!(!examples.is_empty(), TooFewExamples::None);

    let mut short_groups = Vec::new();
    for (group, shots) in shots_by_group.iter().filter(|(_, shots)| shots.len() < wanted) {
        let name = if group.name.is_empty() { &tasks[group.task].name } else { &group.name };
        short_groups.push(format!("{name} ({})", shots.len()));
    }
    if !short_groups.is_empty() {
        listener(Event::Warning(TooFewExamples::InGroups { wanted, groups: Listed::first(8, short_groups) }.into()));
    }
    Ok(examples)
}

/// An example needs a sound key, and must not be one of the questions that are scored.
fn usable_by_group(offered: Vec<TaskCases>, scored: &[Case], tasks: &[Task]) -> IndexMap<Group, Vec<Case>> {
    let scored_words: FxHashSet<String> = scored.iter().map(words_of).collect();
    let mut groups: IndexMap<Group, Vec<Case>> = IndexMap::new();
    for of_one_task in offered {
        for mut example in of_one_task.cases {
            let has_a_sound_key = example.key.as_ref().is_some_and(|key| key.gold.is_some() && key.flaw.is_none());
            if has_a_sound_key && !scored_words.contains(&words_of(&example)) {
                example.task = of_one_task.asked_as;
                groups.entry(Group::of(&example, tasks)).or_default().push(example);
            }
        }
    }
    groups
}

/// A question is known by its words alone, since it turns up under other ids and with its options in another order.
fn words_of(case: &Case) -> String {
    let characters = case.description.chars().chain(case.question().chars());
    characters.filter(|character| character.is_alphanumeric()).collect()
}

kinds! {
    enum TooFewExamples {
        None => {
            settings: [Examples],
            en: "{Examples} has no usable example: each needs an answer and the questions' subcategory, and none may \
                 be a question that is scored",
            zh: "{Examples} 中没有可用的示例：每个示例都需要有答案、与题目属于同一子类，且不能是被评分的题目",
        }
        InGroups { wanted: usize, groups: Listed } => {
            settings: [Examples],
            en: "{Examples} has fewer than {wanted} usable examples for: {groups}",
            en_if_one: (wanted, "{Examples} has fewer than {wanted} usable example for: {groups}"),
            zh: "{Examples} 中以下类别的可用示例少于 {wanted} 个：{groups}",
        }
    }
}
