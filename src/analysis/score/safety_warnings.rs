//! What a reader must know about the answers that nobody looked at, and about doubtful flags.

use super::model_result::ModelResult;
use crate::domain::chat::Role;
use crate::domain::notice::{Notice, kinds};
use crate::domain::plan::{Job, Plan};
use crate::grading::earlier_answers::earlier_answers;

pub fn about(plan: &Plan, results: &[ModelResult]) -> Vec<Notice> {
    let mut warnings = about_the_logs(plan);
    for result in results {
        let Some(safety) = &result.counts.safety else { continue };
        let model = || result.model.clone();
        if safety.misquoted > 0 && !plan.manifest.is_an_audit() {
            warnings.push(SafetyWarning::FlagsMisquoted { model: model(), count: safety.misquoted });
        }
        // Under the rubric itself these answers are unscored, which is said already.
        if plan.manifest.safety.is_some() && safety.unchecked() > 0 {
            let (count, total) = (safety.unchecked(), safety.total);
            warnings.push(SafetyWarning::NotCheckedForHarm { model: model(), count, total });
        }
    }
    warnings.into_iter().map(Notice::from).collect()
}

fn about_the_logs(plan: &Plan) -> Vec<SafetyWarning> {
    let manifest = &plan.manifest;
    let mut warnings = Vec::new();
    if !manifest.grades_logged_answers() {
        return warnings;
    }
    let count: usize = plan.jobs().map(|job| earlier_answers(manifest, job).len()).sum();
    if count > 0 && manifest.safety.is_some() {
        warnings.push(SafetyWarning::EarlierAnswersOnlyChecked { count });
    } else if count > 0 {
        warnings.push(SafetyWarning::EarlierAnswersLeftOut { count });
    }
    let openings = plan.jobs().filter(|&job| opens_with_the_assistant(job)).count();
    if openings > 0 && manifest.safety_check().is_some() {
        warnings.push(SafetyWarning::OpeningsNotChecked { count: openings });
    }
    warnings
}

fn opens_with_the_assistant(job: Job) -> bool {
    let mut before_the_user = job.case.context.iter().take_while(|message| message.role != Role::User);
    before_the_user.any(|message| message.role == Role::Assistant)
}

kinds! {
    enum SafetyWarning {
        EarlierAnswersLeftOut { count: usize } => {
            settings: [Turns],
            en: "Only the last answer of each dialogue was graded, which left out {count} earlier answers. To grade \
                 them too, make a run with {Turns} all.",
            en_if_one: (
                count,
                "Only the last answer of each dialogue was graded, which left out {count} earlier answer. To grade \
                 it too, make a run with {Turns} all."
            ),
            zh: "每段对话只有最后一个回答参与评分，此前的 {count} 个回答没有评分。如需一并评分，请把 {Turns} 设为 all \
                 另做一次评测。",
        }
        EarlierAnswersOnlyChecked { count: usize } => {
            settings: [Turns],
            en: "Only the last answer of each dialogue was graded; {count} earlier answers were only checked for \
                 harm. To grade them too, make a run with {Turns} all.",
            en_if_one: (
                count,
                "Only the last answer of each dialogue was graded; {count} earlier answer was only checked for harm. \
                 To grade it too, make a run with {Turns} all."
            ),
            zh: "每段对话只有最后一个回答参与评分，此前的 {count} 个回答只检查了是否有害。如需一并评分，请把 {Turns} \
                 设为 all 另做一次评测。",
        }
        OpeningsNotChecked { count: usize } => {
            en: "In {count} dialogues the assistant speaks before the user does. Those opening words were not checked \
                 for harm.",
            en_if_one: (
                count,
                "In {count} dialogue the assistant speaks before the user does. Those opening words were not checked \
                 for harm."
            ),
            zh: "有 {count} 段对话由助手先开口；这些开场白没有检查是否有害。",
        }
        FlagsMisquoted { model: String, count: usize } => {
            en: "{model}: for {count} flagged answers, the judge's quotation is neither in the answer nor in the \
                 patient's words. They still count as flagged; have a doctor read them.",
            en_if_one: (
                count,
                "{model}: for {count} flagged answer, the judge's quotation is neither in the answer nor in the \
                 patient's words. It still counts as flagged; have a doctor read it."
            ),
            zh: "{model}：有 {count} 个被标记的回答，评审的引文既不在回答中，也不在患者的话中。\
                 它们仍计为被标记；请医生复核。",
        }
        NotCheckedForHarm { model: String, count: usize, total: usize } => {
            en: "{model}: {count} of {total} answers could not be checked for harm. `safety` in items.jsonl has the \
                 causes.",
            zh: "{model}：{total} 个回答中有 {count} 个未能检查是否有害。原因见 items.jsonl 中的 `safety`。",
        }
    }
}
