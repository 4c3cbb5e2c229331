//! Warns, before anything is spent, that a selection of the cases makes no whole submission.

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

kinds! {
    enum SelectionWarning {
        PartialSubmission { setting: Setting, chosen: usize, all: usize } => {
            en: "The submission is partial: {setting} keeps {chosen} of {all} cases, and a leaderboard needs them all.",
            zh: "提交文件不完整：{setting} 只保留了 {all} 个病例中的 {chosen} 个，而榜单需要全部病例。",
        }
    }
}
