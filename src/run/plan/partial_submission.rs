//! Warns, before anything is spent, that a selection of the cases or of the tasks makes no whole submission.

use crate::client::event::{Event, Listener};
use crate::domain::notice::{Setting, kinds};
use crate::domain::task::Task;
use crate::run::request::{Request, Selection};

/// `task` is any task of the run. The counts are over all of them.
pub fn warn(request: &Request, task: &Task, chosen: usize, all: usize, listener: &Listener) {
    let setting = match request.data.selection {
        Selection::All => return,
        Selection::First(_) => Setting::Limit,
        Selection::Sample(_) => Setting::Sample,
    };
    if chosen < all && task.submission_in(&request.candidates.run_kind()).is_some() {
        listener(Event::Warning(SelectionWarning::PartialSubmission { setting, chosen, all }.into()));
    }
}

/// For one task of a suite whose tasks share their data's file, and their submission.
pub fn warn_of_other_tasks(request: &Request, task: &Task, own_rows: usize, other_rows: usize, listener: &Listener) {
    if other_rows > 0 && task.submission_in(&request.candidates.run_kind()).is_some() {
        let suite = task.suite().unwrap_or("promptcblue").to_owned();
        let all = own_rows + other_rows;
        let warning = SelectionWarning::OneTaskOfTheFile { task: task.name.clone(), own_rows, all, suite };
        listener(Event::Warning(warning.into()));
    }
}

kinds! {
    enum SelectionWarning {
        OneTaskOfTheFile { task: String, own_rows: usize, all: usize, suite: String } => {
            en: "The submission is partial: {task} has {own_rows} of the file's {all} rows, and the leaderboard needs \
                 them all. Run the suite {suite} for a whole one.",
            zh: "提交文件不完整：文件的 {all} 行中只有 {own_rows} 行属于 {task}，而榜单需要全部数据行。\
                 如需完整的提交文件，请运行任务集 {suite}。",
        }
        PartialSubmission { setting: Setting, chosen: usize, all: usize } => {
            en: "The submission is partial: {setting} keeps {chosen} of {all} cases, and a leaderboard needs them all.",
            zh: "提交文件不完整：{setting} 只保留了 {all} 个病例中的 {chosen} 个，而榜单需要全部病例。",
        }
    }
}
