//! Turns a request into a plan. Everything that can be found wrong without a call is found here.

use indexmap::IndexMap;

use super::consulting::consulting;
use super::data::{self, Data};
use super::extraction::extraction;
use super::judging::judging;
use super::{applications, checks, earlier_exam, earlier_suite, profile, safety, slices, validate};
use crate::client::event::{Event, Listener};
use crate::domain::case::Transcript;
use crate::domain::gates::MustPassCases;
use crate::domain::manifest::{FORMAT, LEXICAL, Manifest, TaskPlan};
use crate::domain::model::Model;
use crate::domain::notice::{Result, Setting, Suggestion, bail, kinds};
use crate::domain::plan::Plan;
use crate::domain::privacy::Privacy;
use crate::domain::task::Task;
use crate::domain::{revisions, whole_dialogue};
use crate::input::InputFile;
use crate::run::privacy::{Door, Guard, Occasion};
use crate::run::request::Request;
use crate::settings::assets::Assets;
use crate::settings::config::Config;
use crate::store::json_lines::hash_of_lines;

pub struct Prepared {
    pub plan: Plan,
    pub assets: Assets,
    pub guard: Guard,
}

pub fn config(request: &Request) -> Result<Config> {
    if request.is_example() {
        return Ok(Config::default());
    }
    Config::load(request.config.as_deref())
}

pub fn prepare(request: &Request, config: &Config, listener: &Listener) -> Result<Prepared> {
    prepare_for(Occasion::Run, request, config, listener)
}

pub fn prepare_for(occasion: Occasion, request: &Request, config: &Config, listener: &Listener) -> Result<Prepared> {
    let door = Door::new(request, config, listener)?;
    let (mut plan, assets) = read(&door.request(), config, &door.listener()).map_err(|refusal| door.refuse(refusal))?;
    let guard = door.admit(&mut plan, occasion)?;
    Ok(Prepared { plan, assets, guard })
}

fn read(request: &Request, config: &Config, listener: &Listener) -> Result<(Plan, Assets)> {
    let users_folder = if request.is_example() { None } else { Some(config.folder()) };
    let assets = Assets::new(users_folder);
    let request = &*profile::applied(request, config, &assets)?;
    validate::choices(request, listener)?;
    let tasks = assets.tasks_named(&request.task).map_err(|refusal| refusal.blaming(Setting::Task))?;
    validate::for_the_task(request, &tasks[0], listener)?;

    let plan_of_request = |request: &Request, listener: &Listener| {
        let plan_of = |tasks: &[Task], listener: &Listener| plan_of_tasks(request, tasks, config, &assets, listener);
        earlier_suite::plan_to_go_on_with(request, &tasks, plan_of, listener)
    };
    let plan = earlier_exam::plan_to_go_on_with(request, plan_of_request, listener)?;
    applications::check_roles(&plan.manifest, request)?;
    applications::check_plan(&plan, request, listener)?;
    checks::check_plan(&plan, request, listener)?;
    profile::tell_of(request, &plan.manifest, listener);
    for path in assets.overrides_used() {
        listener(Event::Notice(Overriding::OwnFile { path }.into()));
    }
    Ok((plan, assets))
}

fn plan_of_tasks(
    request: &Request,
    tasks: &[Task],
    config: &Config,
    assets: &Assets,
    listener: &Listener,
) -> Result<Plan> {
    // The manifest is begun first, so that a wrong name is refused before a large file is read.
    let mut manifest = manifest_without_data(request, &tasks[0], config, assets)?;
    let rubric = manifest.judging.as_ref().map(|judging| judging.rubric.kind);
    let mut slice_reader = slices::reader(request, tasks);
    let Data {
        tasks,
        missing_tasks,
        cases,
        examples,
        candidates,
        mut transcripts,
        sources,
        must_pass_left_out,
        has_unclear_marks,
        ..
    } = data::load(request, tasks, rubric, &mut slice_reader, listener)?;
    for task in tasks {
        manifest.tasks.push(with_prompt(task, request, assets)?);
    }
    manifest.missing_tasks = missing_tasks;
    manifest.candidates = candidates;
    add_markers_of_thinking(&mut manifest, config);
    // The reader joins a whole dialogue's turns before it is known how their model marks its thinking.
    for transcript in transcripts.iter_mut().filter(|transcript| cases[transcript.case].is_whole) {
        let thinking = manifest.thinking_of(&manifest.candidates[transcript.candidate]);
        transcript.answers = vec![whole_dialogue::answer(&cases[transcript.case].context, thinking)];
    }
    manifest.sources = sources;
    // An audit makes its own answers, which no gate is meant for.
    if !manifest.is_an_audit() {
        manifest.must_pass_cases =
            MustPassCases { has_unclear_marks, ..MustPassCases::among(&cases, must_pass_left_out) };
    }
    manifest.cases_hash = hash_of_lines(&cases);
    manifest.answers_hash = hash_of_lines(&transcripts);
    manifest.examples_hash = hash_of_lines(&examples);

    let mut plan = Plan { manifest, cases, transcripts, examples };
    if plan.transcripts.iter().any(Transcript::has_passages) {
        plan.manifest.passages_hash = Some(hash_of_lines(&plan.supplied_passages()));
    }
    slices::settle(request, &mut plan, &slice_reader, listener)?;
    Ok(plan)
}

/// The manifest for cases that come one by one, with one unnamed candidate.
pub fn without_data(request: &Request, config: &Config, assets: &Assets, listener: &Listener) -> Result<Manifest> {
    let request = &*profile::applied(request, config, assets)?;
    validate::choices(request, listener)?;
    let task = assets.tasks_named(&request.task)?.remove(0);
    let mut manifest = manifest_without_data(request, &task, config, assets)?;
    manifest.tasks = vec![with_prompt(task, request, assets)?];
    manifest.candidates = vec![String::new()];
    applications::check_roles(&manifest, request)?;
    add_markers_of_thinking(&mut manifest, config);
    profile::tell_of(request, &manifest, listener);
    Ok(manifest)
}

pub(super) fn add_markers_of_thinking(manifest: &mut Manifest, config: &Config) {
    for name in manifest.candidates.iter().chain(manifest.models.keys()) {
        if let Some(markers) = config.thinking_of(name) {
            manifest.thinking.insert(name.clone(), markers);
        }
    }
}

fn with_prompt(task: Task, request: &Request, assets: &Assets) -> Result<TaskPlan> {
    let prompt = match &request.answering.prompt {
        Some(path) => InputFile::open(path)?.text()?,
        None => assets.prompt(&task.prompt)?,
    };
    Ok(TaskPlan { task, prompt, slices: Vec::new() })
}

fn manifest_without_data(request: &Request, task: &Task, config: &Config, assets: &Assets) -> Result<Manifest> {
    let judging = judging(request, task, assets)?;
    Ok(Manifest {
        format: FORMAT,
        tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        seed: request.seed,
        repeats: request.answering.repeats,
        history: request.answering.history,
        asking: request.answering.asking,
        tasks: Vec::new(),
        missing_tasks: Vec::new(),
        candidates: Vec::new(),
        kind: request.candidates.run_kind(),
        safety: safety::added_check(request, judging.as_ref(), assets)?,
        consulting: consulting(request, task, judging.as_ref(), assets)?,
        judging,
        extraction: extraction(request, assets)?,
        models: called_models(request, config)?,
        thinking: IndexMap::new(),
        currency: config.currency.clone(),
        privacy: Privacy::default(),
        gates: request.results.gates.clone().allowing_unscored(request.results.max_unscored),
        must_pass_cases: MustPassCases::default(),
        sources: Vec::new(),
        cases_hash: String::new(),
        answers_hash: String::new(),
        examples_hash: String::new(),
        slices_hash: None,
        passages_hash: None,
        example: request.is_example(),
        starts: Vec::new(),
    })
}

pub(super) fn called_models(request: &Request, config: &Config) -> Result<IndexMap<String, Model>> {
    let mut models: IndexMap<String, Model> = IndexMap::new();
    for name in request.candidates.asked() {
        let model = config.model(name).map_err(|refusal| refusal.blaming(Setting::Model))?;
        models.insert(name.clone(), model);
    }
    for name in request.judging.judges.iter().filter(|name| *name != LEXICAL) {
        let model = config.model(name).map_err(|refusal| refusal.blaming(Setting::Judge))?;
        models.insert(name.clone(), model);
    }
    if let Some(name) = &request.judging.extractor {
        let model = config.model(name).map_err(|refusal| refusal.blaming(Setting::Extractor))?;
        models.insert(name.clone(), model);
    }
    let simulators =
        [(&request.consulting.patient, Setting::Patient), (&request.consulting.examiner, Setting::Examiner)];
    for (name, setting) in simulators {
        if let Some(name) = name {
            models.insert(name.clone(), config.model(name).map_err(|refusal| refusal.blaming(setting))?);
        }
    }
    for (name, revision) in revisions::parse(&request.revisions)? {
        let Some(model) = models.get_mut(name) else {
            let suggestion = Suggestion::new(name, models.keys().map(String::as_str));
            bail!(RevisionRefusal::NotCalled { model: name.to_owned(), suggestion });
        };
        model.sampling.revision = Some(revision.to_owned());
    }
    Ok(models)
}

kinds! {
    enum RevisionRefusal {
        NotCalled { model: String, suggestion: Suggestion } => {
            settings: [Revision],
            en: "{Revision} names `{model}`, which this run does not call; {suggestion}",
            zh: "{Revision} 指定了 `{model}`，而本次评测不会调用它；{suggestion}",
        }
    }
}

kinds! {
    enum Overriding {
        OwnFile { path: String } => {
            en: "Using your {path} in place of the built-in one.",
            zh: "正在使用你的 {path}，而非内置文件。",
        }
    }
}
