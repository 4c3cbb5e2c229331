//! Turns a request into a plan. Everything that can be found wrong without a call is found here.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::data::{self, Data};
use crate::analysis::score::Measure;
use crate::client::event::{Event, Listener};
use crate::domain::manifest::{FORMAT, History, Judging, LEXICAL, Manifest, TaskPlan};
use crate::domain::model::Model;
use crate::domain::notice::{Context, Result, bail, ensure};
use crate::domain::plan::Plan;
use crate::domain::rubric::RubricKind;
use crate::domain::task::{Layout, Parser, Scorer, Task};
use crate::grading::conversation::Conversation;
use crate::grading::judge::{JudgePrompt, probability};
use crate::grading::prompt::Prompt;
use crate::grading::quiz;
use crate::input::InputFile;
use crate::run::request::{Candidates, Request};
use crate::settings::assets::Assets;
use crate::settings::config::Config;
use crate::store::folder;

const MOST_REPEATS: u32 = 1000;

pub struct Prepared {
    pub plan: Plan,
    pub assets: Assets,
}

/// The bundled examples depend on no file of the user's.
pub fn config(request: &Request) -> Result<Config> {
    if request.is_example() { Ok(Config::default()) } else { Config::load(request.config.as_deref()) }
}

pub fn prepare(request: &Request, config: &Config, listener: &Listener) -> Result<Prepared> {
    let assets = Assets::new(Some(config.folder()).filter(|_| !request.is_example()));
    ensure!((1..=MOST_REPEATS).contains(&request.answering.repeats), "--repeats must be from 1 to {MOST_REPEATS}");
    let tasks = assets.tasks_named(&request.task)?;
    check_asking(request, &tasks[0], listener)?;
    let bare = manifest(request, &tasks[0], config, &assets)?;
    let Data { tasks, cases, examples, candidates, transcripts, sources } = data::load(request, &tasks, listener)?;
    let manifest = Manifest {
        tasks: tasks.into_iter().map(|task| with_prompt(task, request, &assets)).collect::<Result<_>>()?,
        candidates,
        sources,
        cases_hash: folder::hash_of_lines(&cases),
        answers_hash: folder::hash_of_lines(&transcripts),
        examples_hash: folder::hash_of_lines(&examples),
        ..bare
    };
    let plan = Plan { manifest, cases, transcripts, examples };
    check_references(&plan, listener)?;
    check_prompt(&plan).with_context(|| describe("the candidates' prompt", request.answering.prompt.as_deref()))?;
    check_budget(request.calling.budget, &plan.manifest)?;
    let measures =
        (0..plan.manifest.tasks.len()).flat_map(|task| Measure::all_of(&plan.manifest, task)).collect::<Vec<_>>();
    request.results.gates.iter().try_for_each(|gate| {
        gate.check_against(measures.iter().map(|measure| measure.name).chain(
            plan.manifest.tasks.iter().filter(|it| it.task.scorer() == Some(Scorer::Cmb)).map(|_| "category_mean"),
        ))
    })?;
    for path in assets.overrides_used() {
        listener(Event::Notice(format!("Using your {path} in place of the built-in one.").into()));
    }
    Ok(Prepared { plan, assets })
}

/// For cases that come one by one, with one unnamed candidate.
pub fn without_data(request: &Request, config: &Config, assets: &Assets) -> Result<Manifest> {
    let task = assets.tasks_named(&request.task)?.remove(0);
    let bare = manifest(request, &task, config, assets)?;
    Ok(Manifest { tasks: vec![with_prompt(task, request, assets)?], candidates: vec![String::new()], ..bare })
}

fn with_prompt(task: Task, request: &Request, assets: &Assets) -> Result<TaskPlan> {
    Ok(TaskPlan { prompt: own_or_built_in(request.answering.prompt.as_deref(), &task.prompt, assets)?, task })
}

/// All of the manifest that does not come from the data.
fn manifest(request: &Request, task: &Task, config: &Config, assets: &Assets) -> Result<Manifest> {
    Ok(Manifest {
        format: FORMAT,
        tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        seed: request.seed,
        repeats: request.answering.repeats,
        history: request.answering.history,
        asking: request.answering.asking,
        tasks: Vec::new(),
        candidates: Vec::new(),
        kind: request.candidates.run_kind(),
        judging: judging(request, task, assets)?,
        models: models(request, config)?,
        currency: config.currency.clone(),
        sources: Vec::new(),
        cases_hash: String::new(),
        answers_hash: String::new(),
        examples_hash: String::new(),
        example: request.is_example(),
        starts: Vec::new(),
    })
}

fn own_or_built_in(own: Option<&Path>, built_in: &str, assets: &Assets) -> Result<String> {
    own.map_or_else(|| assets.prompt(built_in), |path| InputFile::open(path)?.text())
}

fn describe(what: &str, path: Option<&Path>) -> String {
    path.map_or_else(|| what.to_owned(), |path| path.display().to_string())
}

fn check_asking(request: &Request, task: &Task, listener: &Listener) -> Result<()> {
    let (asking, name) = (request.answering.asking, &request.task);
    let is_ours_to_word =
        task.layout != Layout::Promptcblue && matches!(task.parser(), Some(Parser::Choice | Parser::Label));
    let flags = [
        ("--cot", asking.cot, is_ours_to_word),
        ("--explain", asking.explain, task.layout == Layout::Exam),
        ("--examples", asking.shots > 0, task.is_keyed()),
        ("--votes", asking.votes > 1, matches!(task.parser(), Some(Parser::Choice | Parser::Label))),
        ("--shuffle-options", asking.shuffles > 0, task.parser() == Some(Parser::Choice)),
        ("--history", request.answering.history != History::Own, task.is_judged()),
    ];
    if let Some((flag, ..)) = flags.iter().find(|(_, is_given, applies)| *is_given && !applies) {
        bail!("{flag} does not apply to {name}; leave it out");
    }
    if asking.votes.is_multiple_of(2) {
        listener(Event::Notice("With an even number of votes, ties go to the earliest.".to_owned().into()));
    }
    Ok(())
}

fn judging(request: &Request, task: &Task, assets: &Assets) -> Result<Option<Judging>> {
    if task.is_keyed() && request.judging.judges.is_empty() {
        return Ok(None);
    }
    ensure!(
        task.is_judged() || request.answering.asking.explain,
        "{} has a key and needs no judge; a judge grades only the explanations of --explain",
        request.task
    );
    ensure!(
        !request.judging.judges.is_empty(),
        "{} needs a judge: add --judge with a model of your config, or `--judge {LEXICAL}` for a weak baseline",
        task.name
    );
    let rubric = assets.rubric(request.judging.rubric.as_deref().or(task.rubric.as_deref()).unwrap_or("cmb-clin"))?;
    let (kind, manner) = (rubric.kind, request.judging.options);
    ensure!(
        kind == RubricKind::Dimensions || !request.judging.judges.iter().any(|name| name == LEXICAL),
        "`{LEXICAL}` cannot check criteria or key points; name a model as --judge"
    );
    ensure!(
        kind == RubricKind::KeyPoints || request.data.key_points.is_none(),
        "--key-points needs --rubric key-points"
    );
    ensure!(
        kind != RubricKind::Criteria || manner.samples == 1,
        "--judge-samples does not apply to criteria; leave it out"
    );
    ensure!(
        !manner.by_probability || (kind == RubricKind::Dimensions && rubric.dimensions.iter().all(probability::suits)),
        "--by-probability needs a rubric whose scores are whole numbers from 0 to 9"
    );
    let built_in = match kind {
        RubricKind::Dimensions => "judge/dimensions.txt",
        RubricKind::Criteria => "judge/criterion.txt",
        RubricKind::KeyPoints => "judge/key-points.txt",
    };
    let judging = Judging {
        judges: request.judging.judges.clone(),
        rubric,
        prompt: own_or_built_in(request.judging.prompt.as_deref(), built_in, assets)?,
        ask_again_prompt: assets.prompt("judge/ask-again.txt")?,
        split_prompt: (kind == RubricKind::KeyPoints).then(|| assets.prompt("judge/split.txt")).transpose()?,
        options: manner,
    };
    JudgePrompt::new(&judging).with_context(|| describe("the judge's prompt", request.judging.prompt.as_deref()))?;
    Ok(Some(judging))
}

fn models(request: &Request, config: &Config) -> Result<IndexMap<String, Model>> {
    let asked = match &request.candidates {
        Candidates::Asked(names) if names.is_empty() => bail!("name at least one candidate with --model"),
        Candidates::Asked(names) => names.as_slice(),
        Candidates::Supplied { .. } | Candidates::Probes { .. } => &[],
    };
    for (flag, names) in [("--model", asked), ("--judge", &request.judging.judges)] {
        let mut seen = IndexSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
            bail!("{flag} {name} is given twice; for several answers from one model, use --repeats");
        }
    }
    ensure!(!asked.iter().any(|name| name == LEXICAL), "`{LEXICAL}` only judges; it cannot be a --model");
    let called = asked.iter().chain(request.judging.judges.iter().filter(|name| *name != LEXICAL));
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
    if let Some(rubric) =
        plan.manifest.judging.as_ref().map(|it| &it.rubric).filter(|it| it.kind != RubricKind::Dimensions)
    {
        let (what, lacking) = match rubric.kind {
            RubricKind::Criteria => (
                "criterion with positive points in `rubrics`",
                turns().filter(|turn| !rubric.criteria.iter().chain(&turn.criteria).any(|it| it.points > 0.0)).count(),
            ),
            _ => (
                "reference answer to take key points from",
                turns().filter(|turn| turn.reference.is_none() && turn.key_points.is_empty()).count(),
            ),
        };
        ensure!(lacking < turns().count(), "no case has a {what}; add them, or choose another --rubric");
        if lacking > 0 {
            listener(Event::Warning(format!("{lacking} turns have no {what}, and will be unscored").into()));
        }
        return Ok(());
    }
    let without = turns().filter(|turn| turn.reference.is_none()).count();
    if plan.manifest.asking.explain && without > 0 {
        ensure!(without < plan.cases.len(), "--explain needs the data to have an `explanation` to compare with");
        listener(Event::Notice(format!(
            "{without} questions have no explanation, and do not count in BLEU and ROUGE."
        ).into()));
    } else if without > 0 && plan.manifest.judging.is_some() {
        let is_lexical = plan.manifest.judging.as_ref().is_some_and(|it| it.judges.iter().any(|name| name == LEXICAL));
        let effect =
            if is_lexical { "the lexical judge cannot score them" } else { "the judge relies on its own knowledge" };
        listener(Event::Notice(format!(
            "{without} of {} turns have no reference answer, so {effect}.",
            turns().count()
        ).into()));
    }
    Ok(())
}

/// Renders the longest conversation, which shows a mistake in any branch that depends on the turn.
fn check_prompt(plan: &Plan) -> Result<()> {
    let mut task = usize::MAX;
    for job in plan.jobs().take_while(|job| job.supplied.is_none() && job.case.key.is_some()) {
        if std::mem::replace(&mut task, job.case.task) != task {
            let messages = quiz::messages(plan, job, None, &Prompt::parse(&plan.manifest.tasks[task].prompt)?, 0)?;
            ensure!(
                messages.last().is_some_and(|it| it.content.contains(job.case.question())),
                "it never shows the question; put {{{{ question }}}} where it belongs"
            );
        }
    }
    let Some(job) = plan
        .jobs()
        .take_while(|job| job.supplied.is_none() && job.case.key.is_none())
        .max_by_key(|job| job.case.turns.len())
    else {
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
