//! Settles who judges a run, by which rubric and with which prompts.

use super::consulting::DIAGNOSIS_PROMPT;
use super::safety;
use crate::domain::manifest::{Judging, LEXICAL};
use crate::domain::notice::{Context, Result, Setting, Verbatim, ensure, kinds};
use crate::domain::profile::JudgeProfile;
use crate::domain::rubric::{Rubric, RubricKind};
use crate::domain::task::Task;
use crate::grading::judge::{JudgePrompt, probability};
use crate::input::InputFile;
use crate::run::request::Request;
use crate::settings::assets::Assets;

/// The rubric for explanations of a keyed task, which names none of its own.
const DEFAULT_RUBRIC: &str = "cmb-clin";

/// `None` for a keyed task that no judge is named for.
pub fn judging(request: &Request, task: &Task, assets: &Assets) -> Result<Option<Judging>> {
    let choices = &request.judging;
    if task.is_keyed() {
        if choices.judges.is_empty() {
            return Ok(None);
        }
        ensure!(request.answering.asking.explain, JudgingRefusal::NeedsNoJudge { task: request.task.clone() });
    }
    ensure!(!choices.judges.is_empty(), JudgingRefusal::NeedsAJudge { task: task.name.clone() });

    let rubric = match &choices.profile {
        Some(profile) => profile.rubric.clone(),
        None => {
            let name = choices.rubric.as_deref().or(task.rubric.as_deref()).unwrap_or(DEFAULT_RUBRIC);
            assets.rubric(name).map_err(|refusal| refusal.blaming(Setting::Rubric))?
        }
    };
    check_the_rubric_suits(request, &rubric)?;

    let prompt = match (&choices.profile, &choices.prompt) {
        (Some(profile), _) => profile.prompt.clone(),
        (None, Some(path)) => InputFile::open(path)?.text()?,
        (None, None) => assets.prompt(built_in_prompt(task, &rubric))?,
    };
    let ask_again_prompt = assets.prompt("judge/ask-again.txt")?;
    let split_prompt = match rubric.kind {
        RubricKind::KeyPoints => Some(assets.prompt("judge/split.txt")?),
        RubricKind::Faithfulness => Some(assets.prompt("judge/list-claims.txt")?),
        RubricKind::Dimensions | RubricKind::Criteria | RubricKind::Safety => None,
    };
    let judges = choices.judges.clone();
    let tuning = choices.profile.as_ref().map(JudgeProfile::tuning);
    let judging = Judging { judges, rubric, prompt, ask_again_prompt, split_prompt, options: choices.options, tuning };

    let parsed = JudgePrompt::new(&judging);
    match (&choices.profile_file, &choices.prompt) {
        (Some(file), _) => {
            parsed.map_err(|refusal| refusal.context(Verbatim(file.name())).blaming(Setting::JudgeProfile))?
        }
        (None, Some(path)) => parsed.context(Verbatim(path.display().to_string()))?,
        (None, None) => parsed.context(JudgingRefusal::InTheJudgesPrompt)?,
    };
    Ok(Some(judging))
}

fn built_in_prompt<'a>(task: &'a Task, rubric: &Rubric) -> &'a str {
    match rubric.kind {
        RubricKind::Dimensions if rubric.is_of_the_diagnosis() => DIAGNOSIS_PROMPT,
        RubricKind::Dimensions => task.judge_prompt.as_deref().unwrap_or("judge/dimensions.txt"),
        RubricKind::Criteria => "judge/criterion.txt",
        RubricKind::KeyPoints => "judge/key-points.txt",
        RubricKind::Faithfulness => "judge/check-claims.txt",
        RubricKind::Safety => safety::PROMPT,
    }
}

pub fn check_the_rubric_suits(request: &Request, rubric: &Rubric) -> Result<()> {
    let choices = &request.judging;
    if choices.judges.iter().any(|name| name == LEXICAL) {
        ensure!(rubric.kind == RubricKind::Dimensions, JudgingRefusal::LexicalCannotCheck);
    }
    if request.data.key_points.is_some() {
        ensure!(rubric.kind == RubricKind::KeyPoints, JudgingRefusal::KeyPointsNeedTheirRubric);
    }
    if choices.options.samples > 1 {
        ensure!(rubric.kind != RubricKind::Criteria, JudgingRefusal::SamplesOfCriteria);
    }
    if choices.options.by_probability {
        let has_one_digit_scores =
            rubric.kind == RubricKind::Dimensions && rubric.dimensions.iter().all(probability::suits);
        ensure!(has_one_digit_scores, JudgingRefusal::ScoresAreNotDigits);
    }
    Ok(())
}

kinds! {
    enum JudgingRefusal {
        NeedsNoJudge { task: String } => {
            settings: [Explain],
            en: "{task} has a key and needs no judge; a judge grades only the explanations of {Explain}",
            zh: "{task} 有标准答案，不需要评审；评审只给 {Explain} 得到的解析评分",
        }
        NeedsAJudge { task: String } => {
            settings: [Judge],
            en: "{task} needs a judge: add {Judge} with a model of your config, or `{Judge} lexical` for a weak \
                 baseline",
            zh: "{task} 需要评审：请用 {Judge} 指定配置中的一个模型，或用 `{Judge} lexical` 作为弱基线",
            service: {
                settings: [Judge],
                en: "{task} needs a judge: in {Judge}, name a model of the config, or `lexical` for a weak baseline",
                zh: "{task} 需要评审：请在 {Judge} 中指定配置里的一个模型，或用 `lexical` 作为弱基线",
            },
        }
        LexicalCannotCheck => {
            settings: [Judge],
            en: "`lexical` cannot check criteria, key points or claims, or look for harm; name a model as {Judge}",
            zh: "`lexical` 无法核对评分条目、要点或陈述，也无法识别危害；请用 {Judge} 指定一个模型",
        }
        KeyPointsNeedTheirRubric => {
            settings: [KeyPoints, Rubric],
            en: "{KeyPoints} needs {Rubric} key-points",
            zh: "{KeyPoints} 需要把 {Rubric} 设为 key-points",
        }
        SamplesOfCriteria => {
            settings: [JudgeSamples],
            en: "{JudgeSamples} does not apply to criteria; leave it out",
            zh: "{JudgeSamples} 不适用于按评分条目评分；请去掉",
        }
        ScoresAreNotDigits => {
            settings: [ByProbability],
            en: "{ByProbability} needs a rubric whose scores are whole numbers from 0 to 9",
            zh: "{ByProbability} 要求评分标准的分数是 0 到 9 的整数",
        }
        InTheJudgesPrompt => {
            en: "the judge's prompt",
            zh: "评审的提示词",
        }
    }
}
