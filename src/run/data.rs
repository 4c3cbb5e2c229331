//! Loads a request's cases and supplied answers, and applies `--limit` or `--sample`.

use anyhow::{Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};

use super::request::{Candidates, Event, Listener, Origin, Request, Selection};
use crate::case::{Case, Transcript};
use crate::input::answers::Answers;
use crate::input::dialogues::{self, Dialogue, Turns};
use crate::input::{InputFile, cases};
use crate::manifest::Source;
use crate::stats;
use crate::task::{Reader, Task};

#[derive(Default)]
pub struct Data {
    pub cases: Vec<Case>,
    pub candidates: Vec<String>,
    pub transcripts: Vec<Transcript>,
    pub sources: Vec<Source>,
}

pub fn load(request: &Request, task: &Task, listener: &Listener) -> Result<Data> {
    let file = request.data.open()?;
    let mut data = Data { sources: vec![file.source("data")], ..Data::default() };
    match (task.reader, &request.candidates) {
        (Reader::Dialogue, Candidates::Supplied { files, name }) if files.is_empty() => {
            let default_model = name.clone().unwrap_or_else(|| file.stem());
            data.add_logged(&file, dialogues::read(&file, request.turns, false)?, &default_model)?;
        }
        (reader, candidates) => {
            data.cases = match reader {
                Reader::Clinical => clinical_cases(&file, listener)?,
                Reader::Dialogue => questions_of(&file, request.turns)?,
            };
            match candidates {
                Candidates::Asked(names) => data.candidates = names.clone(),
                Candidates::Supplied { files, name } => data.add_answers(files, name.as_deref(), listener)?,
            }
        }
    }
    data.select(request.selection, request.seed)?;
    Ok(data)
}

fn clinical_cases(file: &InputFile, listener: &Listener) -> Result<Vec<Case>> {
    let cases = cases::read(file)?;
    if cases.iter().all(|case| case.description.is_empty()) {
        let name = &file.name;
        listener(Event::Warning(format!("{name}: no case has a `description`, so models see only the questions")));
    }
    Ok(cases)
}

/// Logged conversations as cases for other models to answer.
fn questions_of(file: &InputFile, turns: Turns) -> Result<Vec<Case>> {
    let mut cases: IndexMap<String, Case> = IndexMap::new();
    for Dialogue { case, place, .. } in dialogues::read(file, turns, true)? {
        let id = case.id.clone();
        if cases.insert(id.clone(), case).is_some_and(|earlier| earlier != cases[&id]) {
            bail!("{}: {place}: the id {id} is already used for another conversation; give each its own", file.name);
        }
    }
    Ok(cases.into_values().collect())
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
            self.transcripts.push(Transcript { case: self.cases.len(), candidate, answers });
            self.cases.push(case);
        }
        self.candidates = candidates.into_iter().collect();
        Ok(())
    }

    fn add_answers(&mut self, files: &[Origin], name: Option<&str>, listener: &Listener) -> Result<()> {
        ensure!(!files.is_empty(), "there are no answers to grade: add --answers FILE, or use `run` to ask a model");
        let mut answers = Answers::default();
        for origin in files {
            let file = origin.open()?;
            answers.read(&file, &self.cases, &name.map_or_else(|| file.stem(), str::to_owned))?;
            self.sources.push(file.source("answers"));
        }
        self.transcripts = answers.transcripts(&self.cases);
        self.candidates = answers.candidates.into_iter().collect();
        answers.warnings.into_iter().for_each(|warning| listener(Event::Warning(warning)));
        Ok(())
    }

    /// Selects by id, so that every model keeps the same cases.
    fn select(&mut self, selection: Selection, seed: u64) -> Result<()> {
        let (Selection::First(count) | Selection::Sample(count)) = selection else { return Ok(()) };
        ensure!(count > 0, "--limit and --sample must be at least 1");
        let ids: IndexSet<&str> = self.cases.iter().map(|case| case.id.as_str()).collect();
        let chosen: IndexSet<&str> = match selection {
            Selection::Sample(_) => {
                stats::sample(&mut stats::seeded(seed), ids.len(), count).iter().map(|&at| ids[at]).collect()
            }
            _ => ids.into_iter().take(count).collect(),
        };
        let mut next = 0..;
        let moved: Vec<Option<usize>> =
            self.cases.iter().map(|case| chosen.contains(case.id.as_str()).then(|| next.next())?).collect();
        let mut places = moved.iter();
        self.cases.retain(|_| places.next().is_some_and(Option::is_some));
        self.transcripts.retain_mut(|transcript| moved[transcript.case].inspect(|&to| transcript.case = to).is_some());
        Ok(())
    }
}
