//! A gate on a suite has not tested the tasks that the data lacks.

use crate::domain::manifest::Manifest;
use crate::domain::notice::{Listed, Notice, kinds};

/// The tasks of a suite that a run was asked for, and for which it found no data.
#[derive(Debug, Clone)]
pub struct MissingTasks {
    missing: Listed,
    at_hand: Listed,
}

impl MissingTasks {
    pub fn of(manifest: &Manifest) -> Option<Self> {
        Self::among(manifest, manifest.missing_tasks.iter())
    }

    /// Returns `None` if `missing` is empty.
    pub fn among<'a>(manifest: &Manifest, missing: impl Iterator<Item = &'a String>) -> Option<Self> {
        let mut missing = missing.peekable();
        missing.peek()?;
        let at_hand = Listed::all(manifest.tasks.iter().map(|planned| &planned.task.name));
        Some(Self { missing: Listed::all(missing), at_hand })
    }

    pub fn warning(self) -> Notice {
        SuiteGap::Partial { missing: self.missing }.into()
    }

    pub fn for_a_gate(self) -> Notice {
        SuiteGap::Untested { missing: self.missing, at_hand: self.at_hand }.into()
    }
}

kinds! {
    enum SuiteGap {
        Partial { missing: Listed } => {
            en: "The suite's results are partial: no data was found for {missing}.",
            zh: "任务集的结果不完整：未找到 {missing} 的数据。",
        }
        Untested { missing: Listed, at_hand: Listed } => {
            en: "the suite's tasks {missing}, for which no data was found. Add their data; or, to gate only the tasks \
                 at hand, run each by its own name in place of the suite's: {at_hand}",
            zh: "任务集中的 {missing}，因为未找到其数据。请补齐数据；如果只想检验现有的任务，\
                 请用任务名代替任务集名逐个运行：{at_hand}",
        }
    }
}
