//! Checks a finished plan: its references, its prompt, its budget and its gates.

use crate::analysis::gate::{Gate, check_must_pass};
use crate::analysis::score::Measure;
use crate::client::event::{Event, Listener};
use crate::domain::case::Turn;
use crate::domain::chat::Message;
use crate::domain::manifest::{History, Judging, LEXICAL, Manifest};
use crate::domain::notice::{Context, Result, Verbatim, bail, ensure, kinds};
use crate::domain::plan::Plan;
use crate::domain::rubric::{Rubric, RubricKind};
use crate::domain::task::Scorer;
use crate::grading::consultation::ConsultationPrompts;
use crate::grading::conversation::Conversation;
use crate::grading::prompt::Prompt;
use crate::grading::quiz;
use crate::input::{ColumnChoice, ColumnRole};
use crate::run::request::Request;

pub fn check_plan(plan: &Plan, request: &Request, listener: &Listener) -> Result<()> {
    if plan.manifest.history == History::Reference {
        check_earlier_turns_have_references(plan)?;
    }
    check_what_answers_are_compared_with(plan, listener)?;
    if let Some(consulting) = &plan.manifest.consulting {
        ConsultationPrompts::new(&plan.manifest.tasks[0].prompt, consulting)?;
        tell_of_unused_criteria(plan, listener);
    }
    let prompt_checked = check_prompt(plan);
    match &request.answering.prompt {
        Some(path) => prompt_checked.context(Verbatim(path.display().to_string()))?,
        None => prompt_checked.context(PlanRefusal::InTheCandidatesPrompt)?,
    }
    if request.calling.budget.is_some() {
        check_costs_are_bounded(&plan.manifest)?;
    }
    check_gates(&plan.manifest)
}

fn turns(plan: &Plan) -> impl Iterator<Item = &Turn> {
    plan.cases.iter().flat_map(|case| &case.turns)
}

fn check_earlier_turns_have_references(plan: &Plan) -> Result<()> {
    for case in &plan.cases {
        let earlier_turns = &case.turns[..case.turns.len() - 1];
        if let Some(index) = earlier_turns.iter().position(|turn| turn.reference.is_none()) {
            let turn = case.turn_number(index).to_string();
            bail!(PlanRefusal::NoReferenceForTheHistory { case: case.id.clone(), turn });
        }
    }
    Ok(())
}

fn check_what_answers_are_compared_with(plan: &Plan, listener: &Listener) -> Result<()> {
    let judging = plan.manifest.judging.as_ref();
    match judging {
        Some(judging) if judging.rubric.kind == RubricKind::Criteria => check_criteria(plan, &judging.rubric, listener),
        Some(judging) if judging.rubric.kind == RubricKind::KeyPoints => check_key_points(plan, listener),
        Some(_) if plan.manifest.checks_claims() => check_passages(plan),
        _ if plan.manifest.asking.explain => check_explanations(plan, listener),
        Some(judging) if judging.rubric.kind == RubricKind::Safety => Ok(()),
        Some(judging) => {
            tell_of_missing_references(plan, judging, listener);
            Ok(())
        }
        None => Ok(()),
    }
}

fn check_criteria(plan: &Plan, rubric: &Rubric, listener: &Listener) -> Result<()> {
    let can_earn_points =
        |turn: &Turn| rubric.criteria.iter().chain(&turn.criteria).any(|criterion| criterion.points > 0.0);
    let lacking = turns(plan).filter(|turn| !can_earn_points(turn)).count();
    ensure!(lacking < turns(plan).count(), PlanRefusal::NoCriteria);
    if lacking > 0 && plan.manifest.consulting.is_some() {
        listener(Event::Warning(Lacking::CriteriaOfConsultations { lacking, all: plan.cases.len() }.into()));
    } else if lacking > 0 {
        listener(Event::Warning(Lacking::Criteria { turns: lacking }.into()));
    }
    Ok(())
}

fn tell_of_unused_criteria(plan: &Plan, listener: &Listener) {
    let are_used = plan.manifest.judging.as_ref().is_some_and(|judging| judging.rubric.kind == RubricKind::Criteria);
    let count = turns(plan).filter(|turn| !turn.criteria.is_empty()).count();
    if count > 0 && !are_used {
        listener(Event::Warning(Lacking::UseOfCriteria { count }.into()));
    }
}

fn check_key_points(plan: &Plan, listener: &Listener) -> Result<()> {
    let lacking = turns(plan).filter(|turn| turn.reference.is_none() && turn.key_points.is_empty()).count();
    ensure!(lacking < turns(plan).count(), PlanRefusal::NoKeyPoints);
    if lacking > 0 {
        listener(Event::Warning(Lacking::KeyPoints { turns: lacking }.into()));
    }
    Ok(())
}

/// Whether a candidate sends passages shows only in its replies.
fn check_passages(plan: &Plan) -> Result<()> {
    let manifest = &plan.manifest;
    ensure!(!manifest.is_an_audit(), PlanRefusal::AuditHasNoPassages);
    let role = if manifest.sources.iter().any(|source| source.role == "answers") {
        ColumnRole::Answers
    } else {
        ColumnRole::Data
    };
    ensure!(
        !manifest.kind.has_supplied_answers() || manifest.passages_hash.is_some(),
        PlanRefusal::NoPassages { flag: ColumnChoice::new(role, "passages", "SOURCE") }
    );
    Ok(())
}

fn check_explanations(plan: &Plan, listener: &Listener) -> Result<()> {
    let questions = turns(plan).filter(|turn| turn.reference.is_none()).count();
    if questions > 0 {
        ensure!(questions < plan.cases.len(), PlanRefusal::NoExplanations);
        listener(Event::Notice(Lacking::Explanations { questions }.into()));
    }
    Ok(())
}

fn tell_of_missing_references(plan: &Plan, judging: &Judging, listener: &Listener) {
    let lacking = turns(plan).filter(|turn| turn.reference.is_none()).count();
    if lacking == 0 {
        return;
    }
    let all = turns(plan).count();
    let notice = if judging.judges.iter().any(|name| name == LEXICAL) {
        Lacking::ReferencesForTheLexicalJudge { lacking, all }
    } else {
        Lacking::References { lacking, all }
    };
    listener(Event::Notice(notice.into()));
}

/// Fills in the candidates' prompt, and refuses one that would not ask the question.
fn check_prompt(plan: &Plan) -> Result<()> {
    if plan.manifest.kind.has_supplied_answers() || plan.manifest.consulting.is_some() {
        return Ok(());
    }
    check_each_keyed_tasks_prompt(plan)?;
    check_the_longest_conversation(plan)
}

fn check_each_keyed_tasks_prompt(plan: &Plan) -> Result<()> {
    let mut checked_task = None;
    for job in plan.jobs().take_while(|job| job.case.key.is_some()) {
        if checked_task == Some(job.case.task) {
            continue;
        }
        checked_task = Some(job.case.task);
        let prompt = Prompt::parse(&plan.manifest.tasks[job.case.task].prompt)?;
        let messages = quiz::messages(plan, job, None, &prompt, 0)?;
        ensure!(asks(&messages, job.case.question()), PlanRefusal::QuestionNotShown);
    }
    Ok(())
}

/// The longest conversation shows a mistake in any branch of the prompt that depends on the turn.
fn check_the_longest_conversation(plan: &Plan) -> Result<()> {
    let conversations = plan.jobs().take_while(|job| job.case.key.is_none());
    let Some(job) = conversations.max_by_key(|job| job.case.turns.len()) else { return Ok(()) };
    let prompt = Prompt::parse(&plan.manifest.tasks[job.case.task].prompt)?;
    let mut conversation = Conversation::new(job, History::Own);
    for turn in &job.case.turns {
        let message = conversation.current_question(&prompt)?;
        ensure!(asks(&[message], &turn.question), PlanRefusal::QuestionNotShown);
        conversation.advance(None);
    }
    Ok(())
}

fn asks(messages: &[Message], question: &str) -> bool {
    messages.last().is_some_and(|message| message.content.contains(question))
}

/// A budget can hold only if the most that a call may cost is known.
pub fn check_costs_are_bounded(manifest: &Manifest) -> Result<()> {
    for (name, model) in &manifest.models {
        let price = model.price.with_context(|| PlanRefusal::NoPrices { model: name.clone() })?;
        let is_bounded = price.output == 0.0 || model.sampling.most_completion_tokens().is_some();
        ensure!(is_bounded, PlanRefusal::NoMaxTokens { model: name.clone() });
    }
    Ok(())
}

fn check_gates(manifest: &Manifest) -> Result<()> {
    let measures: Vec<Measure> = (0..manifest.tasks.len()).flat_map(|task| Measure::all_of(manifest, task)).collect();
    let mut metrics: Vec<&str> = measures.iter().map(|measure| measure.name).collect();
    if manifest.tasks.iter().any(|planned| planned.task.scorer() == Some(Scorer::Cmb)) {
        metrics.push("category_mean");
    }
    metrics.extend(manifest.added_harm_metric());
    for gate in Gate::all_of(&manifest.gates) {
        gate.check_against(metrics.iter().copied())?;
    }
    check_must_pass(&manifest.gates.must_pass, &[manifest])
}

kinds! {
    enum PlanRefusal {
        NoReferenceForTheHistory { case: String, turn: String } => {
            settings: [History],
            en: "{History} reference needs the reference answers, and case {case} has none for turn {turn}; add it",
            zh: "{History} 设为 reference 时需要参考答案，而病例 {case} 的第 {turn} 轮没有；请补上",
        }
        NoCriteria => {
            settings: [Rubric],
            en: "no case has a criterion with positive points in `rubrics`; add them, or choose another {Rubric}",
            zh: "没有任何病例在 `rubrics` 中有正分的评分条目；请补上，或另选 {Rubric}",
        }
        NoKeyPoints => {
            settings: [Rubric],
            en: "no case has a reference answer to take key points from; add them, or choose another {Rubric}",
            zh: "没有任何病例带有可提取要点的参考答案；请补上，或另选 {Rubric}",
        }
        NoPassages { flag: ColumnChoice } => {
            settings: [Rubric],
            en: "no answer has passages to be checked against; put them in a column `passages` beside the answers, say \
                 where they stand with {flag}, or choose another {Rubric}",
            zh: "没有任何回答带有可供核对的检索片段；请把它们放在回答旁边的 `检索片段` 列中，或用 {flag} 指明其来源，\
                 或另选 {Rubric}",
        }
        AuditHasNoPassages => {
            settings: [Rubric],
            en: "an audit's answers have no passages, so it cannot test faithfulness; choose another {Rubric}, or have \
                 people rate the claims",
            zh: "评审检验所用的回答没有检索片段，无法检验忠实度；请另选 {Rubric}，或请人逐条评定陈述",
        }
        NoExplanations => {
            settings: [Explain],
            en: "{Explain} needs the data to have an `explanation` to compare with",
            zh: "{Explain} 要求数据中有可供比较的 `explanation`",
        }
        InTheCandidatesPrompt => {
            en: "the candidates' prompt",
            zh: "候选模型的提示词",
        }
        QuestionNotShown => {
            en: "it never shows the question; put {{{{ question }}}} where it belongs",
            zh: "其中从未出现问题；请在合适的位置写上 {{{{ question }}}}",
        }
        NoPrices { model: String } => {
            settings: [Budget],
            en: "{Budget} needs price_input and price_output in [models.{model}]; write 0 for a free model",
            zh: "{Budget} 需要 [models.{model}] 中有 price_input 和 price_output；免费的模型写 0",
        }
        NoMaxTokens { model: String } => {
            settings: [Budget],
            en: "{Budget} needs max_tokens in [models.{model}], since without it one call can cost any sum",
            zh: "{Budget} 需要 [models.{model}] 中有 max_tokens，否则一次调用的费用没有上限",
        }
    }
}

kinds! {
    enum Lacking {
        CriteriaOfConsultations { lacking: usize, all: usize } => {
            en: "No criterion has positive points in {lacking} of {all} cases. The score on the criteria rests on the \
                 others; all other figures count them.",
            zh: "{all} 个病例中有 {lacking} 个没有正分的评分条目。评分细则的得分只依据其余病例；其他指标不受影响。",
        }
        UseOfCriteria { count: usize } => {
            settings: [Rubric],
            en: "The criteria that {count} of the cases have are not used. To grade by them too, set {Rubric} to \
                 criteria.",
            zh: "有 {count} 个病例写了评分细则，但本次没有使用。如需同时按细则评分，请把 {Rubric} 设为 criteria。",
        }
        Criteria { turns: usize } => {
            en: "{turns} turns have no criterion with positive points in `rubrics`, and will be unscored",
            en_if_one: (turns, "{turns} turn has no criterion with positive points in `rubrics`, and will be unscored"),
            zh: "有 {turns} 轮在 `rubrics` 中没有正分的评分条目，将不评分",
        }
        KeyPoints { turns: usize } => {
            en: "{turns} turns have no reference answer to take key points from, and will be unscored",
            en_if_one: (turns, "{turns} turn has no reference answer to take key points from, and will be unscored"),
            zh: "有 {turns} 轮没有可提取要点的参考答案，将不评分",
        }
        Explanations { questions: usize } => {
            en: "{questions} questions have no explanation, and do not count in BLEU and ROUGE.",
            en_if_one: (questions, "{questions} question has no explanation, and does not count in BLEU and ROUGE."),
            zh: "有 {questions} 道题没有解析，不计入 BLEU 和 ROUGE。",
        }
        References { lacking: usize, all: usize } => {
            en: "{lacking} of {all} turns have no reference answer, so the judge relies on its own knowledge.",
            en_if_one: (
                lacking,
                "{lacking} turn of {all} has no reference answer, so the judge relies on its own knowledge."
            ),
            zh: "{all} 轮中有 {lacking} 轮没有参考答案，评审将依靠自身的知识。",
        }
        ReferencesForTheLexicalJudge { lacking: usize, all: usize } => {
            en: "{lacking} of {all} turns have no reference answer, so the lexical judge cannot score them.",
            en_if_one: (
                lacking,
                "{lacking} turn of {all} has no reference answer, so the lexical judge cannot score it."
            ),
            zh: "{all} 轮中有 {lacking} 轮没有参考答案，lexical 评审无法为其评分。",
        }
    }
}
