//! Lets a run of a suite go on with the tasks that it began with, although more of its data can be read by now.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::client::event::{Event, Listener};
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Listed, Result, kinds};
use crate::domain::plan::Plan;
use crate::domain::task::Task;
use crate::run::request::Request;
use crate::run::start;

/// Each task with the start of a file's name, in lower case, that the first release passed over.
const FILES_READ_SINCE: [(&str, &str); 4] = [
    ("cblue/cmeee-v2", "cmeee-v2_"),
    ("cblue/cmeie-v2", "cmeie-v2_"),
    ("clue/c3", "test1.1."),
    ("clue/chid", "test1.1."),
];

/// The plan of all the `tasks` that the data holds, unless the request was begun without those that are new.
pub fn plan_to_go_on_with(
    request: &Request,
    tasks: &[Task],
    plan_of: impl Fn(&[Task], &Listener) -> Result<Plan>,
    listener: &Listener,
) -> Result<Plan> {
    if tasks.len() == 1 {
        return plan_of(tasks, listener);
    }
    // What is said about a plan is held back until it is known to be the one that runs.
    let whole = HeldPlan::new(|listener| plan_of(tasks, listener));
    let Ok(whole_plan) = &whole.plan else { return whole.release(listener) };
    let new_tasks = new_tasks(&whole_plan.manifest);
    if new_tasks.is_empty() || was_begun(request, &whole_plan.manifest) {
        return whole.release(listener);
    }

    let earlier_tasks: Vec<Task> = tasks.iter().filter(|task| !new_tasks.contains(&task.name)).cloned().collect();
    let earlier = HeldPlan::new(|listener| plan_of(&earlier_tasks, listener));
    if !earlier.plan.as_ref().is_ok_and(|plan| was_begun(request, &plan.manifest)) {
        return whole.release(listener);
    }
    listener(Event::Warning(SuiteWarning::BegunWithout { tasks: Listed::all(new_tasks) }.into()));
    earlier.release(listener)
}

fn new_tasks(manifest: &Manifest) -> Vec<String> {
    let was_read = |start: &str| manifest.sources.iter().any(|source| source.name.to_lowercase().starts_with(start));
    let is_new = |name: &&String| FILES_READ_SINCE.iter().any(|(task, start)| task == *name && was_read(start));
    manifest.tasks.iter().map(|planned| &planned.task.name).filter(is_new).cloned().collect()
}

/// Whether the folder that the run would use holds these very cases.
pub fn was_begun(request: &Request, manifest: &Manifest) -> bool {
    matches!(start::folder_for(request, manifest).manifest(), Ok(Some(old)) if old.cases_hash == manifest.cases_hash)
}

pub struct HeldPlan {
    pub plan: Result<Plan>,
    events: Arc<Mutex<Vec<Event>>>,
}

impl HeldPlan {
    pub fn new(make: impl FnOnce(&Listener) -> Result<Plan>) -> Self {
        let events: Arc<Mutex<Vec<Event>>> = Arc::default();
        let held = events.clone();
        let listener: Listener = Arc::new(move |event| held.lock().push(event));
        Self { plan: make(&listener), events }
    }

    pub fn release(self, listener: &Listener) -> Result<Plan> {
        for event in self.events.lock().drain(..) {
            listener(event);
        }
        self.plan
    }
}

kinds! {
    enum SuiteWarning {
        BegunWithout { tasks: Listed } => {
            en: "This run was begun by a release that could not read the data of {tasks}, and goes on without them. \
                 To include them, choose another --out; the cache keeps every reply",
            zh: "此评测由无法读取 {tasks} 数据的旧版本开始，现仍不含这些任务。如需包含，请用 --out 另选一个文件夹；已有的回复都保留在缓存中",
            service: {
                en: "This run was begun by a release that could not read the data of {tasks}, and goes on without \
                     them. To include them, start a new run; the cache keeps every reply",
                zh: "此评测由无法读取 {tasks} 数据的旧版本开始，现仍不含这些任务。如需包含，请新建一个评测；\
                     已有的回复都保留在缓存中",
            },
        }
    }
}
