//! Counts what a leaderboard's file holds in place of a model's own answers.

use super::item::Item;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Notice, kinds};
use crate::domain::record::Reason;
use crate::domain::task::{Submission, SubmissionForm, Task};
use crate::grading::answer::{self, Parsed, Reading};

/// The gaps in one model's file.
#[derive(Default)]
struct Gaps {
    rows: usize,
    /// The run stopped before these rows.
    not_asked: usize,
    /// Their call failed, or the file of answers lacks them.
    without_a_reply: usize,
    /// Their reply holds no answer, or a label that the leaderboard does not take.
    unreadable: usize,
    instances_left_out: usize,
}

pub fn warnings(manifest: &Manifest, items_by_task_and_model: &[Vec<Vec<&Item>>]) -> Vec<Notice> {
    let mut warnings = Vec::new();
    for (planned, items_by_model) in manifest.tasks.iter().zip(items_by_task_and_model) {
        let task = &planned.task;
        let Some(submission) = task.submission_in(&manifest.kind) else { continue };
        for (model, items) in manifest.candidates.iter().zip(items_by_model) {
            let file = SubmittedFile::of(task, submission, model);
            warnings.extend(Gaps::of(task, submission, items).warnings(&file, submission));
        }
    }
    warnings.into_iter().map(Notice::from).collect()
}

impl Gaps {
    fn of(task: &Task, submission: &Submission, items: &[&Item]) -> Self {
        // These publishers read the replies themselves, and their files hold what their own scripts would write.
        let is_read_by_the_publisher = matches!(submission.form, SubmissionForm::Cmb | SubmissionForm::Promptcblue);
        let mut gaps = Self::default();
        for item in items.iter().filter(|item| item.job.repeat == 0) {
            let (Some(key), Some(mark)) = (&item.job.case.key, &item.mark) else { continue };
            let reading = Reading::new(task, item.job.case, key);
            let parsed = &mark.own.parsed;
            gaps.rows += 1;
            if item.unscored_because() == Some(Reason::NotRun) {
                gaps.not_asked += 1;
            } else if item.answer.is_none() {
                gaps.without_a_reply += 1;
            } else if is_read_by_the_publisher {
                continue;
            } else if *parsed == Parsed::Nothing || answer::label_in_place_of(reading, parsed).is_some() {
                gaps.unreadable += 1;
            }
            let instances = parsed.as_instances().iter();
            gaps.instances_left_out +=
                instances.filter(|instance| !answer::can_be_submitted(reading, instance)).count();
        }
        gaps
    }

    fn warnings(&self, file: &SubmittedFile, submission: &Submission) -> Vec<SubmissionWarning> {
        let Self { rows, not_asked, without_a_reply, unreadable, instances_left_out } = *self;
        let mut warnings = Vec::new();
        if not_asked > 0 {
            warnings.push(SubmissionWarning::Unfinished { file: file.clone(), not_asked, rows });
        }
        let unanswered = not_asked + without_a_reply;
        let count = unanswered + unreadable;
        if count > 0 {
            let causes = Causes::Counted { unreadable, unanswered };
            let file = file.clone();
            warnings.push(match submission.default_label.clone() {
                Some(label) => SubmissionWarning::DefaultLabels { file, count, rows, label, causes },
                None => SubmissionWarning::EmptyAnswers { file, count, rows, causes },
            });
        }
        if instances_left_out > 0 {
            warnings.push(SubmissionWarning::InstancesLeftOut { file: file.clone(), count: instances_left_out });
        }
        warnings
    }
}

impl SubmittedFile {
    fn of(task: &Task, submission: &Submission, model: &str) -> Self {
        let model = model.to_owned();
        match submission.form {
            SubmissionForm::Promptcblue => Self::PartOfAFile { model, task: task.name.clone() },
            _ => Self::WholeFile { model, file: submission.file.clone() },
        }
    }
}

kinds! {
    enum SubmittedFile {
        WholeFile { model: String, file: String } => {
            en: "{model}'s submission {file}",
            zh: "{model} 的提交文件 {file}",
        }
        PartOfAFile { model: String, task: String } => {
            en: "{model}'s submission for {task}",
            zh: "{model} 在 {task} 上的提交文件",
        }
    }
}

kinds! {
    enum Causes {
        Counted { unreadable: usize, unanswered: usize } => {
            en: "{unreadable} unreadable, {unanswered} without a reply",
            zh: "{unreadable} 行读不出有效答案，{unanswered} 行没有回复",
        }
    }
}

kinds! {
    enum SubmissionWarning {
        Unfinished { file: SubmittedFile, not_asked: usize, rows: usize } => {
            en: "{file} is partial: the run stopped before {not_asked} of its {rows} rows. Resume the run before you \
                 send it in.",
            zh: "{file} 不完整：评测提前停止，{rows} 行中有 {not_asked} 行尚未提问。请先继续完成评测再提交。",
        }
        DefaultLabels { file: SubmittedFile, count: usize, rows: usize, label: String, causes: Causes } => {
            en: "{file} has the default label `{label}` in {count} of {rows} rows ({causes}), because the leaderboard \
                 takes no blank. It may count some of them as right; the scores here do not.",
            zh: "{file} 的 {rows} 行中有 {count} 行填入了默认标签 `{label}`（{causes}），因为榜单不接受空标签。\
                 榜单可能把其中一些算作答对；这里的分数不会。",
        }
        EmptyAnswers { file: SubmittedFile, count: usize, rows: usize, causes: Causes } => {
            en: "{file} has an empty answer by default in {count} of {rows} rows ({causes}).",
            zh: "{file} 的 {rows} 行中有 {count} 行默认填入了空答案（{causes}）。",
        }
        InstancesLeftOut { file: SubmittedFile, count: usize } => {
            en: "{file} leaves out {count} entities or relations that the leaderboard would reject: their type or \
                 predicate is not the task's, or they stand nowhere in the text. The scores here count them as wrong.",
            en_if_one: (
                count,
                "{file} leaves out {count} entity or relation that the leaderboard would reject: its type or \
                 predicate is not the task's, or it stands nowhere in the text. The scores here count it as wrong."
            ),
            zh: "{file} 略去了 {count} 个榜单不接受的实体或关系：它们的类型或关系名不属于该任务，或在原文中找不到。\
                 这里的分数把它们按答错计。",
        }
    }
}
