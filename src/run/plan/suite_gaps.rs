//! Tells of the parts of a suite or a split that the data does not hold.

use indexmap::IndexMap;

use super::task_cases::{FoundSplit, TaskCases};
use crate::client::event::{Event, Listener};
use crate::domain::notice::{Listed, kinds};
use crate::domain::task::Task;

/// The tasks that were `asked` for and have no cases. Two editions of a task count as one, under the first one's name.
pub fn missing_tasks(asked: &[Task], found: &[TaskCases]) -> Vec<String> {
    let is_found = |task: &Task| {
        found.iter().any(|found| found.task.name == task.name || task.next_edition.as_ref() == Some(&found.task.name))
    };
    let is_a_later_edition = |task: &Task| asked.iter().any(|other| other.next_edition.as_ref() == Some(&task.name));
    asked.iter().filter(|task| !is_found(task) && !is_a_later_edition(task)).map(|task| task.name.clone()).collect()
}

/// `suite` is what the user called the tasks.
pub fn warn(suite: &str, missing: &[String], found: &[TaskCases], listener: &Listener) {
    let warn = |gap: SuiteGap| listener(Event::Warning(gap.into()));
    if !missing.is_empty() {
        warn(SuiteGap::MissingTasks {
            suite: suite.to_owned(),
            found: found.len(),
            all: found.len() + missing.len(),
            missing: Listed::all(missing),
        });
    }

    let mut tasks_by_split: IndexMap<&str, Vec<&String>> = IndexMap::new();
    for TaskCases { task, in_a_folder, .. } in found {
        let Some(FoundSplit { name, files }) = in_a_folder else { continue };
        let expected = &task.files[name];
        if *files < expected.len() {
            warn(SuiteGap::MissingFiles { task: task.name.clone(), found: *files, expected: Listed::all(expected) });
        }
        // A task with only one split has not fallen back on it.
        if task.files.len() > 1 {
            tasks_by_split.entry(name).or_default().push(&task.name);
        }
    }
    if tasks_by_split.len() > 1 {
        let as_words = |(split, tasks): (&str, Vec<&String>)| SplitOf::Tasks {
            split: split.to_owned(),
            tasks: Listed::all(tasks),
        };
        warn(SuiteGap::MixedSplits { splits: Listed::all(tasks_by_split.into_iter().map(as_words)) });
    }
}

kinds! {
    enum SplitOf {
        Tasks { split: String, tasks: Listed } => {
            en: "{split} ({tasks})",
            zh: "{split}（{tasks}）",
        }
    }
}

kinds! {
    enum SuiteGap {
        MissingTasks { suite: String, found: usize, all: usize, missing: Listed } => {
            en: "the data holds only {found} of the {all} tasks of {suite}, so the suite's results are partial. \
                 No data was found for {missing}",
            zh: "数据中只有 {suite} 的 {all} 项任务中的 {found} 项，因此该任务集的结果不完整。未找到数据的任务：{missing}",
        }
        MissingFiles { task: String, found: usize, expected: Listed } => {
            en: "only {found} of the files of {task} ({expected}) were found, so its results are partial",
            zh: "{task} 的文件（{expected}）只找到 {found} 个，因此它的结果不完整",
        }
        MixedSplits { splits: Listed<SplitOf> } => {
            settings: [Split],
            en: "the tasks' files are of different splits: {splits}. {Split} takes one for all",
            zh: "各任务的文件属于不同的划分：{splits}。可用 {Split} 统一指定",
            service: {
                en: "the tasks' files are of different splits: {splits}. Upload an archive that holds only one split",
                zh: "各任务的文件属于不同的划分：{splits}。请上传只含同一种划分的压缩包",
            },
        }
    }
}
