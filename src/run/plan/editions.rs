//! Notices data of another edition than its task's, as when CMeEE-V2's file is given to `cblue/cmeee`.

use crate::client::event::{Event, Listener};
use crate::domain::case::Case;
use crate::domain::manifest::Source;
use crate::domain::notice::kinds;
use crate::domain::task::{Parser, SpanEnd, Task};
use crate::grading::answer::{self, Reading};

/// This many cases are enough to see how offsets are counted.
const SAMPLE: usize = 200;

/// Makes each task count the ends of spans as its data does. Otherwise every span in a reply would be wrong.
pub fn follow_the_data(tasks: &mut [Task], cases: &[Case], sources: &[Source], listener: &Listener) {
    if let [task] = &*tasks
        && let Some(warning) = file_of_the_next_edition(task, sources)
    {
        listener(Event::Warning(warning.into()));
    }
    for (position, task) in tasks.iter_mut().enumerate() {
        if task.parser() != Some(Parser::Spans) {
            continue;
        }
        let sample = cases.iter().filter(|case| case.task == position).take(SAMPLE);
        let Some(span_end) = other_span_end(task, sample) else { continue };
        task.end_idx = span_end;
        let task = task.name.clone();
        let warning = match span_end {
            SpanEnd::Exclusive => EditionWarning::ExclusiveEndsInTheData { task },
            SpanEnd::Inclusive => EditionWarning::InclusiveEndsInTheData { task },
        };
        listener(Event::Warning(warning.into()));
    }
}

/// A test set has no spans to tell its edition by, but its name says it.
fn file_of_the_next_edition(task: &Task, sources: &[Source]) -> Option<EditionWarning> {
    let edition = task.next_edition.as_ref()?;
    let short_name = edition.rsplit('/').next()?;
    let source = sources.iter().find(|source| source.name.to_lowercase().starts_with(short_name))?;
    Some(EditionWarning::FileOfTheNextEdition {
        file: source.name.clone(),
        task: task.name.clone(),
        edition: edition.clone(),
    })
}

/// The other way to count, if most of the gold's entities have the length that it gives their spans.
fn other_span_end<'a>(task: &Task, cases: impl Iterator<Item = &'a Case>) -> Option<SpanEnd> {
    let mut spans = 0;
    let mut counted_the_other_way = 0;
    for case in cases {
        let Some(key) = &case.key else { continue };
        let Some(gold) = answer::gold(Reading::new(task, case, key)) else { continue };
        for instance in gold.as_instances() {
            let Some((first, last)) = instance.span else { continue };
            let length = instance.parts[0].chars().count();
            let past_the_entity = first.saturating_add(length);
            let fits_the_other_way = match task.end_idx {
                SpanEnd::Inclusive => last == past_the_entity,
                SpanEnd::Exclusive => last.saturating_add(2) == past_the_entity,
            };
            spans += 1;
            if length > 0 && fits_the_other_way {
                counted_the_other_way += 1;
            }
        }
    }
    if 2 * counted_the_other_way <= spans {
        return None;
    }
    Some(if task.end_idx.is_inclusive() { SpanEnd::Exclusive } else { SpanEnd::Inclusive })
}

kinds! {
    enum EditionWarning {
        FileOfTheNextEdition { file: String, task: String, edition: String } => {
            en: "{file} is named like the data of {edition}, but the task is {task}. For a submission that the \
                 leaderboard takes, use {edition}",
            zh: "从文件名看，{file} 是 {edition} 的数据，而当前任务是 {task}。要得到榜单接受的提交文件，请改用 {edition}",
        }
        ExclusiveEndsInTheData { task: String } => {
            en: "`end_idx` is exclusive in the data of {task}, as in CMeEE-V2, so predictions and the submission are \
                 counted that way too",
            zh: "{task} 的数据中，`end_idx` 指向实体之后的字符（与 CMeEE-V2 相同），因此预测结果和提交文件也按此计数",
        }
        InclusiveEndsInTheData { task: String } => {
            en: "`end_idx` is inclusive in the data of {task}, as in the first CMeEE, so predictions and the \
                 submission are counted that way too",
            zh: "{task} 的数据中，`end_idx` 指向实体的最后一个字符（与初版 CMeEE 相同），因此预测结果和提交文件也按此计数",
        }
    }
}
