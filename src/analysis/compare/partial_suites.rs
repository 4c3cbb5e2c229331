//! The tasks of a suite that a compared run was asked for, and does not have.

use indexmap::{IndexMap, IndexSet};

use super::entrant::Entrant;
use crate::analysis::gate::MissingTasks;

/// By run, the tasks that one of its models lacks. A run of that model on only other tasks can make up for them.
pub fn missing_tasks<'a>(entrants: &[&Entrant<'a>]) -> IndexMap<&'a str, MissingTasks> {
    let tasks_of = |entrant: &Entrant<'a>| -> IndexSet<&'a str> {
        entrant.run.plan.manifest.tasks.iter().map(|planned| planned.task.name.as_str()).collect()
    };
    let mut by_run = IndexMap::new();
    for entrant in entrants {
        let manifest = &entrant.run.plan.manifest;
        if manifest.missing_tasks.is_empty() || by_run.contains_key(entrant.run.name) {
            continue;
        }
        let own_tasks = tasks_of(entrant);
        let is_made_up_for = |task: &String| {
            entrants.iter().any(|other| {
                other.result.model == entrant.result.model
                    && other.result.task == *task
                    && tasks_of(other).is_disjoint(&own_tasks)
            })
        };
        let lacking = manifest.missing_tasks.iter().filter(|task| !is_made_up_for(task));
        if let Some(missing) = MissingTasks::among(manifest, lacking) {
            by_run.insert(entrant.run.name, missing);
        }
    }
    by_run
}
