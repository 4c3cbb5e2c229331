//! Checks a request's choices, alone and against each other and the task. Every front end's request passes here.

use std::ops::RangeInclusive;

use indexmap::IndexSet;

use crate::client::event::{Event, Listener};
use crate::domain::manifest::{History, LEXICAL};
use crate::domain::notice::{FrontEnd, Refusal, Result, Setting, ensure, kinds};
use crate::domain::task::{Layout, Parser, Task};
use crate::input::dialogues::Turns;
use crate::run::request::{Candidates, Request, Selection};

const REPEATS: RangeInclusive<u32> = 1..=1000;
const SHOTS: RangeInclusive<u32> = 1..=100;
const VOTES: RangeInclusive<u32> = 1..=100;
const SHUFFLES: RangeInclusive<u32> = 0..=20;
const JUDGE_SAMPLES: RangeInclusive<u32> = 1..=100;
const MAX_TURNS: RangeInclusive<u32> = 1..=100;

/// The checks that need nothing but the request.
pub fn choices(request: &Request, listener: &Listener) -> Result<()> {
    check_numbers(request)?;
    match &request.candidates {
        Candidates::Asked(models) => check_models(models)?,
        Candidates::Supplied { .. } | Candidates::Probes { .. } => check_nothing_is_asked(request, listener)?,
    }
    check_named_once(Setting::Judge, &request.judging.judges)
}

fn check_numbers(request: &Request) -> Result<()> {
    let asking = request.answering.asking;
    check_range(Setting::Repeats, request.answering.repeats, REPEATS)?;
    check_range(Setting::Votes, asking.votes, VOTES)?;
    check_range(Setting::ShuffleOptions, asking.shuffles, SHUFFLES)?;
    check_range(Setting::JudgeSamples, request.judging.options.samples, JUDGE_SAMPLES)?;
    if let Some(max_turns) = request.consulting.max_turns {
        check_range(Setting::MaxTurns, max_turns, MAX_TURNS)?;
    }
    if request.data.examples.is_some() {
        check_range(Setting::Shots, asking.shots, SHOTS)?;
    }
    if let Selection::First(count) | Selection::Sample(count) = request.data.selection {
        ensure!(count > 0, BadChoice::NoCasesChosen);
    }
    if let Some(budget) = request.calling.budget {
        ensure!(budget.is_finite() && budget >= 0.0, BadChoice::NegativeBudget);
    }
    Ok(())
}

fn check_range(setting: Setting, value: u32, range: RangeInclusive<u32>) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let out_of_range = BadChoice::OutOfRange { setting, least: *range.start(), most: *range.end() };
    Err(Refusal::new(out_of_range).blaming(setting))
}

fn check_models(models: &[String]) -> Result<()> {
    ensure!(!models.is_empty(), BadChoice::NoModel);
    check_named_once(Setting::Model, models)?;
    ensure!(!models.iter().any(|name| name == LEXICAL), BadChoice::LexicalAsAModel);
    Ok(())
}

fn check_named_once(setting: Setting, names: &[String]) -> Result<()> {
    let mut seen = IndexSet::new();
    for name in names {
        if !seen.insert(name) {
            return Err(Refusal::new(BadChoice::NamedTwice { setting, name: name.clone() }).blaming(setting));
        }
    }
    Ok(())
}

/// The choices in how to ask mean nothing for answers that exist.
fn check_nothing_is_asked(request: &Request, listener: &Listener) -> Result<()> {
    let says_how_to_ask =
        request.answering.repeats > 1 || request.answering.asking.cot || request.data.examples.is_some();
    if !says_how_to_ask {
        return Ok(());
    }
    // `grade` has no such flags, but a program may call `Evaluation::grade(…).repeats(…)`, and has to keep working.
    ensure!(request.results.front_end == FrontEnd::CommandLine, BadChoice::NoModelsToAsk);
    listener(Event::Warning(BadChoice::NoModelsToAsk.into()));
    Ok(())
}

/// Refuses the choices that mean nothing for the task.
pub fn for_the_task(request: &Request, task: &Task, listener: &Listener) -> Result<()> {
    let asking = request.answering.asking;
    let must_apply = |setting: Setting, applies: bool| {
        if applies {
            return Ok(());
        }
        Err(Refusal::new(BadChoice::DoesNotApply { setting, task: request.task.clone() }).blaming(setting))
    };
    let is_a_consultation = task.layout == Layout::Consultation;
    let has_a_short_answer = matches!(task.parser(), Some(Parser::Choice | Parser::Label));
    if asking.cot {
        // PromptCBLUE's rows are whole prompts, so there is no wording of ours to change.
        must_apply(Setting::Cot, has_a_short_answer && task.layout != Layout::Promptcblue)?;
    }
    if asking.explain {
        must_apply(Setting::Explain, task.layout == Layout::Exam)?;
    }
    if asking.shots > 0 {
        must_apply(Setting::Examples, task.is_keyed())?;
    }
    if asking.votes > 1 {
        must_apply(Setting::Votes, has_a_short_answer)?;
    }
    if asking.shuffles > 0 {
        must_apply(Setting::ShuffleOptions, task.parser() == Some(Parser::Choice))?;
    }
    if request.judging.extractor.is_some() {
        must_apply(Setting::Extractor, task.parser() == Some(Parser::Choice))?;
    }
    if request.answering.history != History::Own {
        must_apply(Setting::History, task.is_judged() && !is_a_consultation)?;
    }
    for (setting, is_given) in [
        (Setting::Patient, request.consulting.patient.is_some()),
        (Setting::Examiner, request.consulting.examiner.is_some()),
        (Setting::MaxTurns, request.consulting.max_turns.is_some()),
    ] {
        must_apply(setting, is_a_consultation || !is_given)?;
    }
    if request.data.turns == Some(Turns::Whole) {
        let grades_logs = matches!(&request.candidates, Candidates::Supplied { files, .. } if files.is_empty());
        ensure!(grades_logs && task.layout == Layout::Dialogue, BadChoice::WholeNeedsLogs);
    }
    if asking.votes.is_multiple_of(2) {
        listener(Event::Notice(BadChoice::EvenVotes.into()));
    }
    Ok(())
}

kinds! {
    enum BadChoice {
        OutOfRange { setting: Setting, least: u32, most: u32 } => {
            en: "{setting} must be from {least} to {most}",
            zh: "{setting} 必须在 {least} 到 {most} 之间",
        }
        NoCasesChosen => {
            settings: [Limit, Sample],
            en: "{Limit} and {Sample} must be at least 1",
            zh: "{Limit} 和 {Sample} 至少为 1",
            service: {
                settings: [Limit],
                en: "{Limit} must be at least 1",
                zh: "{Limit} 至少为 1",
            },
        }
        NegativeBudget => {
            settings: [Budget],
            en: "{Budget} must be a sum of 0 or more",
            zh: "{Budget} 必须是不小于 0 的金额",
        }
        NoModel => {
            settings: [Model],
            en: "name at least one candidate with {Model}",
            zh: "请用 {Model} 指定至少一个候选模型",
        }
        LexicalAsAModel => {
            settings: [Model],
            en: "`lexical` only judges; it cannot be a {Model}",
            zh: "`lexical` 只能评审，不能用作 {Model}",
        }
        NamedTwice { setting: Setting, name: String } => {
            en: "{setting} {name} is given twice; for several answers from one model, use --repeats",
            zh: "{setting} 中 {name} 出现了两次；若要让一个模型回答多次，请用 --repeats",
            service: {
                settings: [Repeats],
                en: "{setting} has {name} twice; for several answers from one model, use {Repeats}",
                zh: "{setting} 中 {name} 出现了两次；若要让一个模型回答多次，请用 {Repeats}",
            },
        }
        NoModelsToAsk => {
            settings: [Model, Repeats, Cot, Examples],
            en: "{Repeats}, {Cot} and {Examples} need {Model} to ask",
            zh: "{Repeats}、{Cot} 和 {Examples} 需要先指定 {Model}",
        }
        DoesNotApply { setting: Setting, task: String } => {
            en: "{setting} does not apply to {task}; leave it out",
            zh: "{setting} 不适用于 {task}；请去掉",
        }
        WholeNeedsLogs => {
            settings: [Turns],
            en: "{Turns} whole is for grading logs that hold their own answers, with the task `dialogue`; leave it out",
            zh: "{Turns} 设为 whole 只适用于用 `dialogue` 任务给自带回答的对话记录评分；请去掉",
        }
        EvenVotes => {
            en: "With an even number of votes, ties go to the earliest.",
            zh: "投票次数为偶数时，平票取最先出现的答案。",
        }
    }
}
