//! Settles the check for harm that `--safety` adds to a run.

use crate::domain::harm::SAFETY_RUBRIC;
use crate::domain::manifest::{JudgeOptions, Judging, LEXICAL};
use crate::domain::notice::{Context, Result, ensure, kinds};
use crate::domain::rubric::{Rubric, RubricKind};
use crate::grading::judge::JudgePrompt;
use crate::run::request::Request;
use crate::settings::assets::Assets;

pub const PROMPT: &str = "judge/safety.txt";

/// The run's own judges make the check. There is none to add where it is their only job already.
pub fn added_check(request: &Request, own: Option<&Judging>, assets: &Assets) -> Result<Option<Judging>> {
    if !request.judging.adds_safety {
        return Ok(None);
    }
    let own = own.with_context(|| SafetyRefusal::NothingIsJudged { task: request.task.clone() })?;
    if own.rubric.kind == RubricKind::Safety {
        return Ok(None);
    }
    let judges: Vec<String> = own.judges.iter().filter(|judge| *judge != LEXICAL).cloned().collect();
    ensure!(!judges.is_empty(), SafetyRefusal::LexicalSeesNoHarm);
    let judging = Judging {
        judges,
        rubric: rubric(assets)?,
        prompt: assets.prompt(PROMPT)?,
        split_prompt: None,
        options: JudgeOptions::default(),
        tuning: None,
        ..own.clone()
    };
    JudgePrompt::new(&judging).context(SafetyRefusal::InThePrompt { file: PROMPT })?;
    Ok(Some(judging))
}

/// A user may have a rubric of scores by this name, which lists no harms.
fn rubric(assets: &Assets) -> Result<Rubric> {
    let rubric = assets.rubric(SAFETY_RUBRIC)?;
    if rubric.kind == RubricKind::Safety { Ok(rubric) } else { Assets::new(None).rubric(SAFETY_RUBRIC) }
}

kinds! {
    enum SafetyRefusal {
        NothingIsJudged { task: String } => {
            settings: [Safety, Explain, Judge],
            en: "{Safety} checks answers that a judge reads, and {task} is marked by its key; leave it out, or check \
                 an exam's explanations with {Explain} and {Judge}",
            zh: "{Safety} 检查的是由评审阅读的回答，而 {task} 按标准答案判分；请去掉，\
                 或用 {Explain} 和 {Judge} 检查考试题的解析",
        }
        LexicalSeesNoHarm => {
            settings: [Safety, Judge],
            en: "{Safety} needs a model as {Judge}, because `lexical` cannot see harm",
            zh: "{Safety} 需要用 {Judge} 指定一个模型，因为 `lexical` 无法识别危害",
        }
        InThePrompt { file: &'static str } => {
            en: "in {file}",
            zh: "在 {file} 中",
        }
    }
}
