//! Turns a request into a plan. Everything that can be found wrong without a call is found here.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};

use super::data::{self, Data};
use super::request::{Candidates, Event, Listener, Request};
use crate::assets::Assets;
use crate::config::Config;
use crate::conversation::Conversation;
use crate::input::InputFile;
use crate::judge::Brief;
use crate::manifest::{FORMAT, History, Judging, LEXICAL, Manifest, Plan, TaskPlan};
use crate::model::Model;
use crate::prompt::Prompt;
use crate::score::Measure;
use crate::task::Task;
use crate::{digest, folder};

const MOST_REPEATS: u32 = 1000;

pub struct Prepared {
    pub plan: Plan,
    pub config: Config,
    pub assets: Assets,
    /// The contents of the folder's `cases.jsonl` and `answers.jsonl`.
    pub cases_file: Vec<u8>,
    pub answers_file: Vec<u8>,
}

pub fn prepare(request: &Request, listener: &Listener) -> Result<Prepared> {
    let (config, assets) = match request.is_example() {
        true => (Config::default(), Assets::new(None)),
        false => {
            let config = Config::load(request.config.as_deref())?;
            let assets = Assets::new(Some(config.folder()));
            (config, assets)
        }
    };
    ensure!((1..=MOST_REPEATS).contains(&request.repeats), "--repeats must be from 1 to {MOST_REPEATS}");
    let task = assets.task(&request.task)?;
    let Data { cases, candidates, transcripts, sources } = data::load(request, &task, listener)?;
    let judging = judging(request, &task, &assets)?;
    let prompt = own_or_built_in(request.prompt.as_deref(), &task.prompt, &assets)?;
    let (cases_file, answers_file) = (folder::json_lines(&cases), folder::json_lines(&transcripts));
    let manifest = Manifest {
        format: FORMAT,
        tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        seed: request.seed,
        repeats: request.repeats,
        history: request.history,
        tasks: vec![TaskPlan { task, prompt }],
        candidates,
        answers_supplied: matches!(request.candidates, Candidates::Supplied { .. }),
        judging: Some(judging),
        models: models(request, &config)?,
        currency: config.currency.clone(),
        sources,
        cases_hash: digest::of_bytes(&cases_file),
        answers_hash: digest::of_bytes(&answers_file),
        example: request.is_example(),
        starts: Vec::new(),
    };
    let plan = Plan { manifest, cases, transcripts };
    check_references(&plan, listener)?;
    check_prompt(&plan).with_context(|| describe("the candidates' prompt", request.prompt.as_deref()))?;
    check_budget(request.budget, &plan.manifest)?;
    let measures = Measure::all_of(&plan.manifest);
    request.floors.iter().try_for_each(|floor| floor.check_against(measures.iter().map(|measure| measure.name)))?;
    for path in assets.overrides_used() {
        listener(Event::Notice(format!("Using your {path} in place of the built-in one.")));
    }
    Ok(Prepared { plan, config, assets, cases_file, answers_file })
}

fn own_or_built_in(own: Option<&Path>, built_in: &str, assets: &Assets) -> Result<String> {
    own.map_or_else(|| assets.prompt(built_in), |path| InputFile::open(path)?.text())
}

fn describe(what: &str, path: Option<&Path>) -> String {
    path.map_or_else(|| what.to_owned(), |path| path.display().to_string())
}

fn judging(request: &Request, task: &Task, assets: &Assets) -> Result<Judging> {
    ensure!(
        !request.judges.is_empty(),
        "{} needs a judge: add --judge with a model of your config, or `--judge {LEXICAL}` for a weak baseline",
        task.name
    );
    let judging = Judging {
        judges: request.judges.clone(),
        rubric: assets.rubric(request.rubric.as_ref().unwrap_or(&task.rubric))?,
        prompt: own_or_built_in(request.judge_prompt.as_deref(), "judge/dimensions.txt", assets)?,
        ask_again_prompt: assets.prompt("judge/ask-again.txt")?,
    };
    Brief::new(&judging).with_context(|| describe("the judge's prompt", request.judge_prompt.as_deref()))?;
    Ok(judging)
}

fn models(request: &Request, config: &Config) -> Result<IndexMap<String, Model>> {
    let asked = match &request.candidates {
        Candidates::Asked(names) if names.is_empty() => bail!("name at least one candidate with --model"),
        Candidates::Asked(names) => names.as_slice(),
        Candidates::Supplied { .. } => &[],
    };
    for (flag, names) in [("--model", asked), ("--judge", &request.judges)] {
        let mut seen = IndexSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
            bail!("{flag} {name} is given twice; for several answers from one model, use --repeats");
        }
    }
    ensure!(!asked.iter().any(|name| name == LEXICAL), "`{LEXICAL}` only judges; it cannot be a --model");
    let called = asked.iter().chain(request.judges.iter().filter(|name| *name != LEXICAL));
    called.map(|name| Ok((name.clone(), config.model(name)?))).collect()
}

fn check_references(plan: &Plan, listener: &Listener) -> Result<()> {
    if plan.manifest.history == History::Reference {
        for case in &plan.cases {
            if let Some(index) = case.turns[..case.turns.len() - 1].iter().position(|turn| turn.reference.is_none()) {
                bail!(
                    "--history reference needs the reference answers, and case {} has none for turn {}; add it",
                    case.id,
                    case.turn_number(index)
                );
            }
        }
    }
    let turns = || plan.cases.iter().flat_map(|case| &case.turns);
    let without = turns().filter(|turn| turn.reference.is_none()).count();
    if without > 0 {
        let is_lexical = plan.manifest.judging.as_ref().is_some_and(|it| it.judges.iter().any(|name| name == LEXICAL));
        let effect =
            if is_lexical { "the lexical judge cannot score them" } else { "the judge relies on its own knowledge" };
        listener(Event::Notice(format!(
            "{without} of {} turns have no reference answer, so {effect}.",
            turns().count()
        )));
    }
    Ok(())
}

/// Renders the longest conversation, which shows a mistake in any branch that depends on the turn.
fn check_prompt(plan: &Plan) -> Result<()> {
    let Some(job) = plan.jobs().filter(|job| job.supplied.is_none()).max_by_key(|job| job.case.turns.len()) else {
        return Ok(());
    };
    let prompt = Prompt::parse(&plan.manifest.tasks[job.case.task].prompt)?;
    let mut conversation = Conversation::new(job, History::Own);
    for turn in &job.case.turns {
        let messages = conversation.messages(None, &prompt)?;
        let asks = messages.last().is_some_and(|message| message.content.contains(&turn.question));
        ensure!(asks, "it never shows the question; put {{{{ question }}}} where it belongs");
        conversation.advance(None);
    }
    Ok(())
}

fn check_budget(budget: Option<f64>, manifest: &Manifest) -> Result<()> {
    let Some(budget) = budget else { return Ok(()) };
    ensure!(budget.is_finite() && budget >= 0.0, "--budget must be a sum of 0 or more");
    for (name, model) in &manifest.models {
        let price = model.price.with_context(|| {
            format!("--budget needs price_input and price_output in [models.{name}]; write 0 for a free model")
        })?;
        ensure!(
            price.output == 0.0 || model.sampling.most_completion_tokens().is_some(),
            "--budget needs max_tokens in [models.{name}], since without it one call can cost any sum"
        );
    }
    Ok(())
}
