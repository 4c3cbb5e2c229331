//! Decides whether a run may go on in a folder, and names what differs if it may not.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::request::CallChoices;
use crate::domain::call_id::CallKind;
use crate::domain::manifest::{Consulting, Extraction, JudgeOptions, Judging, Manifest};
use crate::domain::model::Model;
use crate::domain::notice::{Listed, Notice, Setting, Verbatim, Wording, Words, kinds};
use crate::domain::record::{Record, Records};
use crate::text::digest;
use crate::text::excerpt::excerpt;

const IDENTITY_CHARACTERS: usize = 8;
const LONGEST_VALUE_SHOWN: usize = 60;

/// Tells runs apart for the default folder's name, so that the same command finds its folder again.
/// Released runs are found by it, so what is hashed, and its order, must not change.
pub fn identity(manifest: &Manifest) -> String {
    let sampling: Vec<_> = manifest.models.iter().map(|(name, model)| (name, &model.sampling)).collect();
    let prompts: Vec<_> = manifest.tasks.iter().map(|task| &task.prompt).collect();
    let mut hashed = json!([
        manifest.seed,
        manifest.repeats,
        manifest.candidates,
        manifest.cases_hash,
        manifest.answers_hash,
        sampling,
        prompts,
        manifest.examples_hash,
        manifest.asking,
        manifest.protocol(0)
    ]);
    if let (Value::Array(parts), Some(passages)) = (&mut hashed, manifest.graded_passages_hash()) {
        parts.push(json!(passages));
    }
    if let Some(masking) = &manifest.privacy.masking {
        hashed = json!([hashed, masking]);
    }
    digest::of_json(&hashed)[..IDENTITY_CHARACTERS].to_owned()
}

/// The changes that would mix results of two kinds in one folder.
#[derive(Debug, Clone, Default)]
pub struct Differences(Vec<Difference>);

pub fn differences(old: &Manifest, new: &Manifest, records: &Records, calling: &CallChoices) -> Differences {
    let mut found = Differences::default();
    found.add_names(old, new);
    found.add_settings(old, new);
    // Other masking changes the cases too, and is the cause to name.
    if old.privacy.masking == new.privacy.masking {
        found.add_contents(old, new);
    } else {
        found.0.push(Difference::Masking);
    }
    found.add_extractor(old, new, records);
    if let (Some(old), Some(new)) = (&old.judging, &new.judging) {
        found.add_judging(old, new);
    }
    if let (Some(old), Some(new)) = (&old.safety, &new.safety)
        && (old.prompt != new.prompt || old.rubric.substance() != new.rubric.substance())
    {
        found.0.push(Difference::SafetyCheck);
    }
    if let (Some(old), Some(new)) = (&old.consulting, &new.consulting) {
        found.add_consulting(old, new);
    }
    for (name, new_model) in &new.models {
        // A model that has not answered yet can be corrected freely: that is how a wrong address or name gets mended.
        let has_answered = records.all().iter().any(|record| record.call.callee() == name && record.is_final());
        if has_answered && let Some(old_model) = old.models.get(name) {
            found.add_sampling(name, old_model, new_model);
            if old_model.endpoint != new_model.endpoint && !calling.endpoint_moved {
                let (old, new) = (old_model.endpoint.clone(), new_model.endpoint.clone());
                found.0.push(Difference::Address { model: name.clone(), old, new });
            }
        }
    }
    found
}

impl Differences {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn add_names(&mut self, old: &Manifest, new: &Manifest) {
        if command(old) != command(new) {
            self.0.push(Difference::Command { old: command(old), new: command(new) });
        }
        if task_names(old) != task_names(new) {
            self.0.push(Difference::Task { old: listed(task_names(old)), new: listed(task_names(new)) });
        }
        if candidate_names(old) != candidate_names(new) {
            self.0.push(Difference::Models { old: listed(candidate_names(old)), new: listed(candidate_names(new)) });
        }
        if judge_names(old) != judge_names(new) {
            self.0.push(Difference::Judges { old: listed(judge_names(old)), new: listed(judge_names(new)) });
        }
    }

    fn add_settings(&mut self, old: &Manifest, new: &Manifest) {
        self.add_setting(Setting::History, old.history, new.history);
        self.add_setting(Setting::Repeats, old.repeats, new.repeats);
        self.add_setting(Setting::Seed, old.seed, new.seed);
        self.add_setting(Setting::Cot, old.asking.cot, new.asking.cot);
        self.add_setting(Setting::Explain, old.asking.explain, new.asking.explain);
        self.add_setting(Setting::Shots, old.asking.shots, new.asking.shots);
        self.add_setting(Setting::Votes, old.asking.votes, new.asking.votes);
        self.add_setting(Setting::ShuffleOptions, old.asking.shuffles, new.asking.shuffles);
    }

    fn add_setting<T: PartialEq + Serialize>(&mut self, setting: Setting, old: T, new: T) {
        let as_typed = |value: T| match json!(value) {
            Value::String(text) => text,
            other => other.to_string(),
        };
        if old != new {
            self.0.push(Difference::Setting { setting, old: as_typed(old), new: as_typed(new) });
        }
    }

    fn add_contents(&mut self, old: &Manifest, new: &Manifest) {
        if old.examples_hash != new.examples_hash {
            self.0.push(Difference::Examples);
        }
        if old.cases_hash != new.cases_hash {
            self.0.push(Difference::Data);
        } else if old.answers_hash != new.answers_hash {
            self.0.push(Difference::Answers);
        } else if old.checks_claims() && old.passages_hash != new.passages_hash {
            self.0.push(Difference::Passages);
        }
        if !new.kind.has_supplied_answers() && !asks_alike(old, new) {
            self.0.push(Difference::CandidatesPrompt);
        }
    }

    fn add_judging(&mut self, old: &Judging, new: &Judging) {
        if old.rubric.substance() != new.rubric.substance() {
            self.0.push(Difference::Rubric);
        }
        if old.prompt != new.prompt || old.split_prompt != new.split_prompt {
            self.0.push(Difference::JudgePrompt);
        }
        // The calibration may change, since no verdict rests on it.
        if old.examples() != new.examples() {
            self.0.push(Difference::RatedExamples);
        }
        if old.split_prompt.is_some() && old.judges.first() != new.judges.first() {
            self.0.push(Difference::FirstJudge);
        }
        // The jury may change, since it only combines verdicts that exist.
        let old_options = JudgeOptions { jury: new.options.jury, ..old.options };
        if old_options != new.options {
            self.0.push(Difference::JudgeOptions);
        }
    }

    fn add_consulting(&mut self, old: &Consulting, new: &Consulting) {
        self.add_setting(Setting::Patient, &old.patient, &new.patient);
        self.add_setting(Setting::Examiner, &old.examiner, &new.examiner);
        self.add_setting(Setting::MaxTurns, old.max_turns, new.max_turns);
        if old.history.judges != new.history.judges {
            self.0.push(Difference::FirstJudge);
        }
        let simulates_alike = old.patient_prompt == new.patient_prompt && old.examiner_prompt == new.examiner_prompt;
        if !simulates_alike || old.judged_by() != new.judged_by() {
            self.0.push(Difference::ConsultationPrompts);
        }
    }

    /// An extractor can be added at any time. One that has been called stays, so that its calls keep their price.
    fn add_extractor(&mut self, old: &Manifest, new: &Manifest, records: &Records) {
        let Some(Extraction { extractor, .. }) = &old.extraction else { return };
        let stays = new.extraction.as_ref().is_some_and(|new| new.extractor == *extractor);
        let is_an_extraction = |record: &Record| matches!(record.call.kind, CallKind::Extraction { .. });
        if !stays && records.all().iter().any(|record| is_an_extraction(record) && record.is_final()) {
            self.0.push(Difference::Extractor { old: extractor.clone() });
        }
    }

    fn add_sampling(&mut self, name: &str, old: &Model, new: &Model) {
        let before = json!(old.sampling);
        let after = json!(new.sampling);
        let objects = [&before, &after].into_iter().filter_map(Value::as_object);
        let keys: BTreeSet<&String> = objects.flat_map(|object| object.keys()).collect();
        for key in keys {
            if before[key] == after[key] {
                continue;
            }
            let model = name.to_owned();
            // Only a hash of an application's description is kept, which would tell the user nothing.
            self.0.push(if key == "application" {
                Difference::Application { model }
            } else {
                Difference::Sampling { model, key: key.clone(), old: shown(&before[key]), new: shown(&after[key]) }
            });
        }
    }
}

impl Words for Differences {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        let sentences: Vec<String> = self.0.iter().map(|difference| difference.words(wording)).collect();
        out.write_str(&sentences.join(wording.choose("; ", "；")))
    }
}

fn command(manifest: &Manifest) -> &'static str {
    if manifest.kind.has_supplied_answers() { "grade" } else { "run" }
}

fn task_names(manifest: &Manifest) -> Vec<&String> {
    manifest.tasks.iter().map(|planned| &planned.task.name).collect()
}

fn candidate_names(manifest: &Manifest) -> BTreeSet<&String> {
    manifest.candidates.iter().collect()
}

fn judge_names(manifest: &Manifest) -> BTreeSet<&String> {
    manifest.judging.iter().flat_map(|judging| &judging.judges).collect()
}

fn asks_alike(old: &Manifest, new: &Manifest) -> bool {
    old.tasks.len() == new.tasks.len()
        && old.tasks.iter().zip(&new.tasks).all(|(old, new)| {
            old.prompt == new.prompt
                && old.task.instruction == new.task.instruction
                && old.task.labels == new.task.labels
        })
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> Listed {
    Listed::all(names)
}

fn shown(value: &Value) -> Notice {
    if value.is_null() {
        return NoValue::Unset.into();
    }
    Verbatim(excerpt(&value.to_string(), LONGEST_VALUE_SHOWN)).into()
}

kinds! {
    enum NoValue {
        Unset => {
            en: "unset",
            zh: "未设置",
        }
    }
}

kinds! {
    enum Difference {
        Command { old: &'static str, new: &'static str } => {
            en: "the command was \"{old}\" and is now \"{new}\"",
            zh: "命令原为 {old}，现为 {new}",
        }
        Task { old: Listed, new: Listed } => {
            en: "the task was [{old}] and is now [{new}]",
            zh: "任务原为 [{old}]，现为 [{new}]",
        }
        Models { old: Listed, new: Listed } => {
            en: "the list of models was [{old}] and is now [{new}]",
            zh: "模型列表原为 [{old}]，现为 [{new}]",
        }
        Judges { old: Listed, new: Listed } => {
            en: "the list of judges was [{old}] and is now [{new}]",
            zh: "评审列表原为 [{old}]，现为 [{new}]",
        }
        Setting { setting: Setting, old: String, new: String } => {
            en: "{setting} was {old} and is now {new}",
            zh: "{setting} 原为 {old}，现为 {new}",
        }
        Masking => {
            settings: [MaskIdentifiers, ReplaceIds],
            en: "{MaskIdentifiers}, {ReplaceIds}, the known identifiers or the rules that mask have changed",
            zh: "{MaskIdentifiers}、{ReplaceIds}、已知的身份信息或遮蔽规则已改变",
        }
        Examples => {
            en: "the file of examples has changed",
            zh: "示例文件已改变",
        }
        Data => {
            settings: [Limit, Sample],
            en: "the data, its key, or the part of it chosen by {Limit} or {Sample}, has changed",
            zh: "数据、其答案，或由 {Limit}、{Sample} 选出的部分已改变",
            service: {
                en: "the data, its key, or the way that they are read has changed",
                zh: "数据、其答案或读取方式已改变",
            },
        }
        Answers => {
            en: "the file of answers has changed",
            zh: "回答文件已改变",
        }
        Passages => {
            en: "the answers' passages have changed",
            zh: "回答的检索片段已改变",
        }
        CandidatesPrompt => {
            en: "the candidates' prompt has changed",
            zh: "候选模型的提示词已改变",
        }
        Rubric => {
            en: "the rubric has changed",
            zh: "评分标准已改变",
        }
        JudgePrompt => {
            en: "the judge's prompt has changed",
            zh: "评审的提示词已改变",
        }
        RatedExamples => {
            settings: [JudgeProfile],
            en: "the examples that {JudgeProfile} shows the judge have changed",
            zh: "{JudgeProfile} 给评审看的示例已改变",
        }
        SafetyCheck => {
            en: "the rubric or the prompt of the check for harm has changed",
            zh: "检查是否有害所用的评分标准或提示词已改变",
        }
        ConsultationPrompts => {
            en: "a prompt or a rubric of the consultation has changed",
            zh: "问诊所用的提示词或评分标准已改变",
        }
        FirstJudge => {
            en: "the first judge, which splits the references or the answers, has changed",
            zh: "负责拆分参考答案或回答的第一个评审已改变",
        }
        JudgeOptions => {
            settings: [JudgeSamples, ByProbability],
            en: "{JudgeSamples} or {ByProbability} has changed",
            zh: "{JudgeSamples} 或 {ByProbability} 已改变",
        }
        Extractor { old: String } => {
            settings: [Extractor],
            en: "{Extractor} was {old}, and is now another model or none",
            zh: "{Extractor} 原为 {old}，现为其他模型或未指定",
        }
        Sampling { model: String, key: String, old: Notice, new: Notice } => {
            en: "`{key}` of {model} was {old} and is now {new}",
            zh: "{model} 的 `{key}` 原为 {old}，现为 {new}",
        }
        Application { model: String } => {
            en: "the `api`, the `body` or a pointer of {model}'s endpoint has changed",
            zh: "{model} 所用端点的 `api`、`body` 或某个 JSON Pointer 已改变",
        }
        Address { model: String, old: String, new: String } => {
            en: "the base_url of {model} was {old} and is now {new} (if the same model has only moved, add \
                 --endpoint-moved)",
            zh: "{model} 的 base_url 原为 {old}，现为 {new}（若只是同一模型换了地址，请加上 --endpoint-moved）",
            service: {
                en: "the base_url of {model} was {old} and is now {new}",
                zh: "{model} 的 base_url 原为 {old}，现为 {new}",
            },
        }
    }
}
