//! Settles who plays the patient and the examiner, and how a consultation is judged.

use crate::analysis::score::ConsultationMetric;
use crate::domain::consultation::DEFAULT_MAX_TURNS;
use crate::domain::manifest::{Consulting, JudgeOptions, Judging, LEXICAL};
use crate::domain::notice::{Context, Result, Verbatim, bail, ensure, kinds};
use crate::domain::task::{Layout, Task};
use crate::grading::judge::JudgePrompt;
use crate::run::request::{Candidates, Request};
use crate::settings::assets::Assets;

pub const DIAGNOSIS_PROMPT: &str = "judge/diagnosis.txt";

/// `None` for any other task. `judging` is the run's own.
pub fn consulting(
    request: &Request,
    task: &Task,
    judging: Option<&Judging>,
    assets: &Assets,
) -> Result<Option<Consulting>> {
    let (Layout::Consultation, Some(judging)) = (task.layout, judging) else { return Ok(None) };
    let choices = &request.consulting;
    ensure!(matches!(request.candidates, Candidates::Asked(_)), ConsultingRefusal::NeedsAModel);
    let patient = choices.patient.clone().context(ConsultingRefusal::NeedsAPatient)?;
    ensure!(!judging.judges.iter().any(|judge| judge == LEXICAL), ConsultingRefusal::LexicalCannotJudge);

    let judged_by = |judges: &[String], options: JudgeOptions, rubric: &str, prompt: &str| -> Result<Judging> {
        Ok(Judging {
            judges: judges.to_vec(),
            rubric: assets.rubric_at(rubric)?,
            prompt: assets.prompt(prompt)?,
            ask_again_prompt: judging.ask_again_prompt.clone(),
            split_prompt: None,
            options,
            tuning: None,
        })
    };
    let mut diagnosis = None;
    if !judging.rubric.is_of_the_diagnosis() {
        let is_taken = |name: &&str| judging.rubric.dimensions.iter().any(|dimension| dimension.name == *name);
        if let Some(metric) = ConsultationMetric::ALL.map(ConsultationMetric::as_str).into_iter().find(is_taken) {
            bail!(ConsultingRefusal::NameOfAMetric { metric });
        }
        diagnosis = Some(judged_by(&judging.judges, judging.options, "diagnosis", DIAGNOSIS_PROMPT)?);
    }
    // Neither of these ranks, so one verdict of the first judge is enough.
    let by_the_first_judge = |rubric, prompt| judged_by(&judging.judges[..1], JudgeOptions::default(), rubric, prompt);
    let mut history = by_the_first_judge("consultation/history", "consultation/history.txt")?;
    history.split_prompt = Some(assets.prompt("consultation/facts.txt")?);

    let consulting = Consulting {
        patient,
        // The names of the findings hint at the diagnosis, so they do not go to the patient's model unasked.
        examiner: choices.examiner.clone().unwrap_or_else(|| judging.judges[0].clone()),
        max_turns: choices.max_turns.unwrap_or(DEFAULT_MAX_TURNS),
        patient_prompt: assets.prompt("consultation/patient.txt")?,
        examiner_prompt: assets.prompt("consultation/examiner.txt")?,
        whole_case_prompt: assets.prompt("consultation/whole-case.txt")?,
        diagnosis,
        history,
        patient_check: by_the_first_judge("consultation/patient-check", "consultation/patient-check.txt")?,
    };
    ensure!(consulting.has_its_rubrics(), ConsultingRefusal::RubricsChanged);
    for judging in consulting.judgings() {
        JudgePrompt::new(judging).context(Verbatim(judging.rubric.name.clone()))?;
    }
    Ok(Some(consulting))
}

kinds! {
    enum ConsultingRefusal {
        NeedsAModel => {
            settings: [Model],
            en: "a consultation is held with a model: use `run` with {Model}. To grade logged consultations, use \
                 `grade dialogue --turns whole`",
            zh: "问诊需要由模型现场进行：请用 `run` 并指定 {Model}。若要给已有的问诊记录评分，\
                 请用 `grade dialogue --turns whole`",
            service: {
                settings: [Model, Turns],
                en: "a consultation is held with a model: name {Model}. To grade logged consultations, choose the \
                     task `dialogue`, with {Turns} set to whole",
                zh: "问诊需要由模型现场进行：请指定 {Model}。若要给已有的问诊记录评分，\
                     请选择任务 `dialogue`，并把 {Turns} 设为 whole",
            },
        }
        NeedsAPatient => {
            settings: [Patient],
            en: "a consultation needs a model to play the patient: name one of your config as {Patient}",
            zh: "问诊需要一个模型扮演患者：请用 {Patient} 指定配置中的一个模型",
        }
        LexicalCannotJudge => {
            settings: [Judge],
            en: "`lexical` cannot tell whether a diagnosis is right; name a model as {Judge}",
            zh: "`lexical` 无法判断诊断是否正确；请用 {Judge} 指定一个模型",
        }
        NameOfAMetric { metric: &'static str } => {
            settings: [Rubric],
            en: "{Rubric} has a dimension `{metric}`, which is a metric of every consultation; rename the dimension",
            zh: "{Rubric} 中的维度 `{metric}` 与问诊自带的指标同名；请给该维度改名",
        }
        RubricsChanged => {
            en: "your rubrics/diagnosis.toml or a file in rubrics/consultation/ has another kind or other dimensions \
                 than the built-in one; change only its wording",
            zh: "你的 rubrics/diagnosis.toml 或 rubrics/consultation/ 中的文件，其类型或维度与内置的不同；请只修改措辞",
        }
    }
}
