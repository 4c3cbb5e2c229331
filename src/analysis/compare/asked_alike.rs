//! Finds where two candidates were not asked alike. The protocol's hash covers only a part of that.

use indexmap::{IndexMap, IndexSet};

use super::entrant::Entrant;
use crate::domain::model::Sampling;
use crate::domain::notice::{Listed, Notice, kinds};

const PAIRS_LISTED: usize = 6;

/// The pairs that were not asked alike. Those that differ in the same things share a warning.
#[derive(Default)]
pub struct UnlikePairs(IndexMap<Vec<AskingPart>, Vec<PairOnTask>>);

impl UnlikePairs {
    pub fn add_if_unlike(&mut self, one: &Entrant, other: &Entrant) {
        let parts = differences(one, other);
        if parts.is_empty() {
            return;
        }
        let task = one.result.task.clone();
        self.0.entry(parts).or_default().push(PairOnTask::Both {
            one: one.label.clone(),
            other: other.label.clone(),
            task,
        });
    }

    pub fn warnings(self) -> impl Iterator<Item = Notice> {
        self.0.into_iter().map(|(parts, pairs)| {
            let pairs = Listed::first(PAIRS_LISTED, pairs);
            AskingWarning::NotAskedAlike { pairs, parts: Listed::all(parts) }.into()
        })
    }
}

/// It is empty where answers were supplied, since nothing tells how those were asked for.
pub fn differences(one: &Entrant, other: &Entrant) -> Vec<AskingPart> {
    let (Some(own_sampling), Some(other_sampling)) = (sampling_of(one), sampling_of(other)) else { return Vec::new() };
    let mut parts = Vec::new();
    if own_sampling.system != other_sampling.system {
        parts.push(AskingPart::SystemPrompt);
    }
    // The models of one run share the rest of the prompt, and each is expected to have its own sampling.
    if one.run.name != other.run.name {
        parts.extend(in_the_prompts(one, other));
        parts.extend(in_the_settings(one, other));
        parts.extend(in_the_sampling(own_sampling, other_sampling));
    }
    parts
}

fn sampling_of<'a>(entrant: &Entrant<'a>) -> Option<&'a Sampling> {
    let manifest = &entrant.run.plan.manifest;
    if manifest.kind.has_supplied_answers() {
        return None;
    }
    Some(&manifest.models.get(&entrant.result.model)?.sampling)
}

fn in_the_prompts(one: &Entrant, other: &Entrant) -> Vec<AskingPart> {
    let own = &one.run.plan.manifest.tasks[one.task()];
    let theirs = &other.run.plan.manifest.tasks[other.task()];
    let mut parts = Vec::new();
    if own.task.instruction != theirs.task.instruction {
        parts.push(AskingPart::TaskKey { key: "instruction" });
    }
    if own.task.labels.values().ne(theirs.task.labels.values()) {
        parts.push(AskingPart::TaskKey { key: "labels" });
    }
    if own.prompt != theirs.prompt {
        parts.push(AskingPart::Template);
    }
    // A run of fewer cases, or with fewer shots, may have drawn only some of the other's examples.
    let own_examples = example_questions(one);
    let other_examples = example_questions(other);
    if !own_examples.is_subset(&other_examples) && !other_examples.is_subset(&own_examples) {
        parts.push(AskingPart::Examples);
    }
    parts
}

fn example_questions<'a>(entrant: &Entrant<'a>) -> IndexSet<&'a str> {
    let of_its_task = entrant.run.plan.examples.iter().filter(|example| example.task == entrant.task());
    of_its_task.map(|example| example.question()).collect()
}

fn in_the_settings(one: &Entrant, other: &Entrant) -> Vec<AskingPart> {
    let own = &one.run.plan.manifest;
    let theirs = &other.run.plan.manifest;
    let flags = [
        ("--shots", own.asking.shots != theirs.asking.shots),
        ("--cot", own.asking.cot != theirs.asking.cot),
        ("--explain", own.asking.explain != theirs.asking.explain),
        ("--votes", own.asking.votes != theirs.asking.votes),
        ("--history", own.history != theirs.history),
    ];
    flags.into_iter().filter(|(_, differs)| *differs).map(|(flag, _)| AskingPart::Flag { flag }).collect()
}

fn in_the_sampling(own: &Sampling, theirs: &Sampling) -> Vec<AskingPart> {
    let keys = [
        ("temperature", own.temperature != theirs.temperature),
        ("top_p", own.top_p != theirs.top_p),
        ("max_tokens", own.most_completion_tokens() != theirs.most_completion_tokens()),
        ("extra", own.extra != theirs.extra),
    ];
    keys.into_iter().filter(|(_, differs)| *differs).map(|(key, _)| AskingPart::ModelKey { key }).collect()
}

kinds! {
    #[derive(PartialEq, Eq, Hash)]
    pub enum AskingPart {
        SystemPrompt => {
            en: "the system prompt",
            zh: "系统提示词",
        }
        TaskKey { key: &'static str } => {
            en: "the task's `{key}`",
            zh: "任务的 `{key}`",
        }
        Template => {
            en: "the prompt template",
            zh: "提示词模板",
        }
        Examples => {
            en: "the worked examples",
            zh: "示例题",
        }
        Flag { flag: &'static str } => {
            en: "{flag}",
            zh: "{flag}",
        }
        ModelKey { key: &'static str } => {
            en: "the model's `{key}`",
            zh: "模型的 `{key}`",
        }
    }
}

kinds! {
    enum PairOnTask {
        Both { one: String, other: String, task: String } => {
            en: "{one} and {other} on {task}",
            zh: "{task} 上的 {one} 和 {other}",
        }
    }
}

kinds! {
    enum AskingWarning {
        NotAskedAlike { pairs: Listed<PairOnTask>, parts: Listed<AskingPart> } => {
            en: "{pairs} were not asked alike: they differ in {parts}. A difference in their scores may be due to \
                 that, not to the models.",
            zh: "{pairs} 的提问方式不同，不同之处：{parts}。分数的差异可能来自提问方式，而不是模型本身。",
        }
    }
}
