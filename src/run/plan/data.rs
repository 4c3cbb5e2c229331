//! Gathers a request's cases, supplied answers and worked examples, and applies `--limit` or `--sample`.

use indexmap::{IndexMap, IndexSet};

use super::examples;
use super::fetched::fetched;
use super::task_cases::{Finder, Set};
use crate::analysis::audit::probes;
use crate::client::event::{Event, Listener};
use crate::domain::case::{Case, Transcript};
use crate::domain::manifest::Source;
use crate::domain::notice::{Context, Refusal, Result, bail, ensure};
use crate::domain::task::{Layout, Task};
use crate::grading::retrieval::Index;
use crate::input::answers::{AnswerFile, Answers, exclusive_gold};
use crate::input::dataset_folder::DatasetFolder;
use crate::input::dialogues::{self, Dialogue};
use crate::input::{InputFile, Origin};
use crate::run::request::{Candidates, Request, Selection};
use crate::stats;
use crate::text::names::first_few;

/// How many standard terms a model chooses from.
const CANDIDATE_TERMS: usize = 100;

#[derive(Default)]
pub struct Data {
    pub tasks: Vec<Task>,
    /// Task by task.
    pub cases: Vec<Case>,
    pub examples: Vec<Case>,
    pub candidates: Vec<String>,
    pub transcripts: Vec<Transcript>,
    pub sources: Vec<Source>,
}

pub fn load(request: &Request, tasks: &[Task], listener: &Listener) -> Result<Data> {
    let origin = &request.data.cases.clone().map_or_else(|| fetched(&tasks[0]).map(Origin::Path), Ok)?;
    let mut data = Data::default();
    let (files, name) = match &request.candidates {
        Candidates::Supplied { files, name } if files.is_empty() && tasks[0].layout == Layout::Dialogue => {
            let file = origin.open()?;
            data.add_logged(
                &file,
                dialogues::read(&file, request.data.turns, false)?,
                &name.clone().unwrap_or_else(|| file.stem()),
            )?;
            (data.tasks, data.sources) = (tasks.to_vec(), vec![file.source("data")]);
            data.add_key_points(request, listener)?;
            data.select(request.data.selection, request.seed)?;
            return Ok(data);
        }
        Candidates::Supplied { files, .. } if files.is_empty() => {
            bail!("there are no answers to grade: add --answers FILE, or use `run` to ask a model")
        }
        Candidates::Supplied { files, name } => (files.as_slice(), name.as_deref()),
        Candidates::Probes { .. } => (&[][..], None),
        Candidates::Asked(names) => (data.candidates = names.clone(), (&[][..], None)).1,
    };
    let finder = Finder {
        request,
        listener,
        origin,
        split: request.data.split.as_deref(),
        role: "data",
        to_ask: files.is_empty(),
    };
    let (sets, sheets) = rayon::join(
        || finder.read(tasks),
        || files.iter().map(|origin| sheets_in(origin, tasks, name)).collect::<Result<Vec<_>>>(),
    );
    let (mut sets, sources) = sets?;
    data.sources = sources;
    let mut positions = vec![None; tasks.len()];
    for (position, set) in sets.iter_mut().enumerate() {
        positions[set.asked_as] = Some(position);
        set.cases.iter_mut().for_each(|case| case.task = position);
        if data.cases.is_empty() {
            std::mem::swap(&mut data.cases, &mut set.cases)
        } else {
            data.cases.append(&mut set.cases)
        }
        data.tasks.push(set.task.clone());
    }
    data.add_key_points(request, listener)?;
    if let Candidates::Probes { .. } = request.candidates {
        (data.cases, data.transcripts) = probes::build(&data.cases, request.seed);
        data.candidates = probes::VARIANTS.map(str::to_owned).into();
        ensure!(!data.cases.is_empty(), "an audit needs reference answers, and the data has none; add them");
    }
    exclusive_gold(&data.tasks, &data.cases).into_iter().for_each(|warning| listener(Event::Warning(warning.into())));
    if !files.is_empty() {
        let mut answers = Answers::default();
        for (sheet, source) in sheets?.into_iter().flatten() {
            answers.join(sheet, &data.tasks, &data.cases, &positions)?;
            data.sources.push(source);
        }
        data.transcripts = answers.transcripts(&data.cases);
        data.candidates = answers.candidates.into_iter().collect();
        answers.warnings.into_iter().for_each(|warning| listener(Event::Warning(warning)));
    }
    data.select(request.data.selection, request.seed)?;
    data.report_missing(listener);
    if let Some(path) = &request.data.examples {
        let finder = Finder { origin: path, split: Some("train"), role: "examples", ..finder };
        let (pools, sources) = finder.read(&data.tasks).context("--examples")?;
        data.sources.extend(sources.into_iter().filter(|source| source.role == "examples"));
        data.examples = examples::draw(&mut data.cases, &data.tasks, pools, request, listener)?;
    }
    sets.iter().enumerate().for_each(|(position, set)| data.offer_terms(position, set));
    Ok(data)
}

/// A file's answers or, for a folder, those of each task's submission in it.
fn sheets_in(origin: &Origin, tasks: &[Task], name: Option<&str>) -> Result<Vec<(AnswerFile, Source)>> {
    let read = |file: &InputFile, task: Option<usize>, model: &str| {
        let (sheet, source) =
            rayon::join(|| AnswerFile::read(file, tasks, task, name.unwrap_or(model)), || file.source("answers"));
        Ok::<_, Refusal>((sheet?, source))
    };
    let Some((path, shelf)) =
        origin.path().zip(DatasetFolder::open(origin)?) else {
        let file = origin.open()?;
        return Ok(vec![read(&file, (tasks.len() == 1).then_some(0), &file.stem())?]);
    };
    let (model, mut sheets) = (path.file_stem().unwrap_or_default().to_string_lossy(), Vec::new());
    let is_mixed = tasks[0].layout == Layout::Promptcblue;
    for (position, task) in tasks.iter().enumerate().take(if is_mixed { 1 } else { usize::MAX }) {
        let submitted = task.submission.as_ref().map(|it| shelf.find(task, &it.file, false)).transpose()?.flatten();
        if let Some(file) = shelf.find(task, "answers.", tasks.len() > 1 && !is_mixed)?.or(submitted) {
            sheets.push(read(&file, (!is_mixed || tasks.len() == 1).then_some(position), &model)?);
        }
    }
    ensure!(
        !sheets.is_empty(),
        "{} holds no file with a submission's name, and no answers.json in a task's folder",
        path.display()
    );
    Ok(sheets)
}

impl Data {
    fn add_logged(&mut self, file: &InputFile, dialogues: Vec<Dialogue>, default_model: &str) -> Result<()> {
        let mut candidates = IndexSet::new();
        let mut places = IndexMap::new();
        for Dialogue { case, model, answers, place } in dialogues {
            let (candidate, _) = candidates.insert_full(model.unwrap_or_else(|| default_model.to_owned()));
            if let Some(first) = places.insert((case.id.clone(), candidate), place.clone()) {
                bail!(
                    "{}: {place}: the id {} is already used at {first}; give each conversation its own, or a `model`",
                    file.name,
                    case.id
                );
            }
            self.transcripts.push(Transcript {
                case: self.cases.len(),
                candidate,
                answers,
                is_prediction: false,
                repeat: 0,
            });
            self.cases.push(case);
        }
        self.candidates = candidates.into_iter().collect();
        Ok(())
    }

    fn add_key_points(&mut self, request: &Request, listener: &Listener) -> Result<()> {
        let Some(file) = request.data.key_points.as_ref().map(Origin::open).transpose()? else { return Ok(()) };
        let given = crate::input::criteria::add_key_points(&file, &mut self.cases)?;
        let all: usize = self.cases.iter().map(|case| case.turns.len()).sum();
        if given < all {
            listener(Event::Notice(format!(
                "{} has key points for {given} of {all} turns; the judge splits the others.",
                file.name
            ).into()));
        }
        self.sources.push(file.source("key_points"));
        Ok(())
    }

    /// Selects in each task by id, so that every model keeps the same cases.
    fn select(&mut self, selection: Selection, seed: u64) -> Result<()> {
        let (Selection::First(count) | Selection::Sample(count)) = selection else { return Ok(()) };
        ensure!(count > 0, "--limit and --sample must be at least 1");
        let mut chosen: IndexSet<(usize, &str)> = IndexSet::new();
        for cases in self.cases.chunk_by(|a, b| a.task == b.task) {
            let ids: IndexSet<(usize, &str)> = cases.iter().map(|case| (case.task, case.id.as_str())).collect();
            match selection {
                Selection::Sample(_) => {
                    chosen.extend(stats::sample(&mut stats::seeded(seed), ids.len(), count).iter().map(|&at| ids[at]))
                }
                _ => chosen.extend(ids.into_iter().take(count)),
            }
        }
        let mut next = 0..;
        let moved: Vec<Option<usize>> = self
            .cases
            .iter()
            .map(|case| chosen.contains(&(case.task, case.id.as_str())).then(|| next.next())?)
            .collect();
        let mut places = moved.iter();
        self.cases.retain(|_| places.next().is_some_and(Option::is_some));
        self.transcripts.retain_mut(|transcript| moved[transcript.case].inspect(|&to| transcript.case = to).is_some());
        Ok(())
    }

    fn report_missing(&self, listener: &Listener) {
        for (candidate, model) in self.candidates.iter().enumerate() {
            let missing = self.transcripts.iter().filter(|it| it.candidate == candidate && it.answers.contains(&None));
            let ids: Vec<&str> = missing.map(|transcript| &*self.cases[transcript.case].id).collect();
            if !ids.is_empty() {
                listener(Event::Warning(format!(
                    "{model} has answers missing in {} cases: {}",
                    ids.len(),
                    first_few(&ids, 8)
                ).into()));
            }
        }
    }

    fn offer_terms(&mut self, task: usize, set: &Set) {
        if set.terms.is_empty() {
            return;
        }
        let index = Index::new(set.terms.iter().map(String::as_str));
        for case in self.cases.iter_mut().chain(&mut self.examples).filter(|case| case.task == task) {
            let terms = index.candidates(case.question(), CANDIDATE_TERMS);
            case.key.iter_mut().for_each(|key| key.choices = terms.as_slice().into());
        }
    }
}
