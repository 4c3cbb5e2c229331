//! Decides whether a run may go on in a folder, and names what differs if it may not.

use std::collections::BTreeSet;
use std::fmt::Debug;

use serde_json::json;

use crate::domain::manifest::{JudgeOptions, Manifest};
use crate::domain::model::Model;
use crate::domain::record::Records;
use crate::text::digest;

/// Tells runs apart for the default folder's name, so that the same command finds its folder again.
pub fn identity(manifest: &Manifest) -> String {
    let Manifest { seed, repeats, candidates, cases_hash, answers_hash, examples_hash, asking, .. } = manifest;
    let sampling: Vec<_> = manifest.models.iter().map(|(name, model)| (name, &model.sampling)).collect();
    let prompts: Vec<_> = manifest.tasks.iter().map(|task| &task.prompt).collect();
    let all = json!([
        seed,
        repeats,
        candidates,
        cases_hash,
        answers_hash,
        sampling,
        prompts,
        examples_hash,
        asking,
        manifest.protocol(0)
    ]);
    digest::of_json(&all)[..8].to_owned()
}

/// Every change that would mix results of two kinds in one folder.
pub fn differences(old: &Manifest, new: &Manifest, records: &Records, endpoint_moved: bool) -> Vec<String> {
    let mut found = Vec::new();
    let mut compare = |what: &str, old: &dyn Debug, new: &dyn Debug| {
        let (old, new) = (format!("{old:?}"), format!("{new:?}"));
        if old != new {
            found.push(format!("{what} was {} and is now {}", old.to_lowercase(), new.to_lowercase()));
        }
    };
    let tasks = |manifest: &Manifest| manifest.tasks.iter().map(|it| it.task.name.clone()).collect::<Vec<_>>();
    let set = |names: &[String]| names.iter().cloned().collect::<BTreeSet<_>>();
    let judges = |manifest: &Manifest| set(manifest.judging.as_ref().map_or(&[], |judging| &judging.judges));
    let command = |manifest: &Manifest| if manifest.kind.has_supplied_answers() { "grade" } else { "run" };
    compare("the command", &command(old), &command(new));
    compare("the task", &tasks(old), &tasks(new));
    compare("the list of models", &set(&old.candidates), &set(&new.candidates));
    compare("the list of judges", &judges(old), &judges(new));
    compare("--history", &old.history, &new.history);
    compare("--repeats", &old.repeats, &new.repeats);
    compare("--seed", &old.seed, &new.seed);
    compare("--cot", &old.asking.cot, &new.asking.cot);
    compare("--explain", &old.asking.explain, &new.asking.explain);
    compare("--shots", &old.asking.shots, &new.asking.shots);
    compare("--votes", &old.asking.votes, &new.asking.votes);
    compare("--shuffle-options", &old.asking.shuffles, &new.asking.shuffles);

    let prompts = |manifest: &Manifest| {
        manifest
            .tasks
            .iter()
            .map(|it| (it.prompt.clone(), it.task.instruction.clone(), it.task.labels.clone()))
            .collect::<Vec<_>>()
    };
    let judging = old.judging.as_ref().zip(new.judging.as_ref());
    let changes = [
        ("the file of examples", old.examples_hash != new.examples_hash),
        ("the data, its key, or the part of it chosen by --limit or --sample,", old.cases_hash != new.cases_hash),
        ("the file of answers", old.cases_hash == new.cases_hash && old.answers_hash != new.answers_hash),
        ("the candidates' prompt", !new.kind.has_supplied_answers() && prompts(old) != prompts(new)),
        ("the rubric", judging.is_some_and(|(old, new)| old.rubric.substance() != new.rubric.substance())),
        (
            "the judge's prompt",
            judging.is_some_and(|(old, new)| (&old.prompt, &old.split_prompt) != (&new.prompt, &new.split_prompt)),
        ),
        (
            "the first judge, which splits the references,",
            judging.is_some_and(|(old, new)| old.split_prompt.is_some() && old.judges.first() != new.judges.first()),
        ),
        (
            "--judge-samples or --by-probability",
            judging.is_some_and(|(old, new)| JudgeOptions { jury: new.options.jury, ..old.options } != new.options),
        ),
    ];
    found.extend(changes.iter().filter(|(_, changed)| *changed).map(|(what, _)| format!("{what} has changed")));

    // A model that has not answered yet can be corrected freely: that is how a wrong address or name gets mended.
    let has_answered =
        |name: &str| records.all().iter().any(|record| record.call.callee() == name && record.is_final());
    for (name, model) in new.models.iter().filter(|(name, _)| has_answered(name)) {
        found.extend(
            old.models.get(name).into_iter().flat_map(|old| model_differences(name, old, model, endpoint_moved)),
        );
    }
    found
}

fn model_differences(name: &str, old: &Model, new: &Model, endpoint_moved: bool) -> Vec<String> {
    let (before, after) = (json!(old.sampling), json!(new.sampling));
    let keys: BTreeSet<&String> =
        [&before, &after].into_iter().filter_map(|it| it.as_object()).flat_map(|it| it.keys()).collect();
    let show = |value: &serde_json::Value| match value.is_null() {
        true => "unset".to_owned(),
        false => crate::text::excerpt::excerpt(&value.to_string(), 60),
    };
    let changed = keys.into_iter().filter(|key| before[key] != after[key]);
    let mut found: Vec<String> = changed
        .map(|key| format!("`{key}` of {name} was {} and is now {}", show(&before[key]), show(&after[key])))
        .collect();
    if old.endpoint != new.endpoint && !endpoint_moved {
        found.push(format!(
            "the base_url of {name} was {} and is now {} (if the same model has only moved, add --endpoint-moved)",
            old.endpoint, new.endpoint
        ));
    }
    found
}
