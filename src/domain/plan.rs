//! A plan, and the jobs that it is made of.

use super::case::{Case, Transcript};
use super::manifest::{Judging, Manifest};

/// A manifest with its cases and supplied answers: all of a run but its records.
#[derive(Debug)]
pub struct Plan {
    pub manifest: Manifest,
    pub cases: Vec<Case>,
    pub transcripts: Vec<Transcript>,
    pub examples: Vec<Case>,
}

impl Plan {
    /// Whether every position in it points at something, which a manifest edited by hand need not ensure.
    pub fn is_whole(&self) -> bool {
        let Manifest { tasks, candidates, judging, .. } = &self.manifest;
        let fits = |transcript: &Transcript| {
            transcript.candidate < candidates.len()
                && self.cases.get(transcript.case).is_some_and(|case| case.turns.len() == transcript.answers.len())
        };
        let can_judge = |judging: &Judging| {
            !judging.judges.is_empty()
                && judging.options.samples > 0
                && judging.rubric.clone().checked().is_ok_and(|checked| checked == judging.rubric)
        };
        self.cases.iter().all(|case| {
            case.task < tasks.len()
                && case.key.iter().flat_map(|key| &key.shots).all(|&at| (at as usize) < self.examples.len())
        }) && tasks.iter().all(|it| it.task.check().is_ok() && (it.task.is_keyed() || judging.is_some()))
            && self.manifest.asking.votes > 0
            && self.transcripts.iter().all(fits)
            && judging.as_ref().is_none_or(can_judge)
    }

    pub fn job_count(&self) -> usize {
        match self.manifest.kind.has_supplied_answers() {
            true => self.transcripts.len(),
            false => self.cases.len() * self.manifest.candidates.len() * self.manifest.repeats as usize,
        }
    }

    /// Jobs go case by case, so a run that stops early has the same cases for every model.
    pub fn job(&self, index: usize) -> Job<'_> {
        let manifest = &self.manifest;
        let (position, candidate, repeat, supplied) = if manifest.kind.has_supplied_answers() {
            let transcript = &self.transcripts[index];
            (transcript.case, transcript.candidate, transcript.repeat, Some(transcript))
        } else {
            let (pass, candidate) = (index / manifest.candidates.len(), index % manifest.candidates.len());
            let repeats = manifest.repeats as usize;
            (pass / repeats, candidate, (pass % repeats) as u32, None)
        };
        let case = &self.cases[position];
        let task = &manifest.tasks[case.task].task.name;
        Job { task, case, position, candidate, model: &manifest.candidates[candidate], repeat, supplied }
    }

    pub fn jobs(&self) -> impl Iterator<Item = Job<'_>> {
        (0..self.job_count()).map(|index| self.job(index))
    }
}

/// One candidate's one pass through one case.
#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    pub task: &'a str,
    pub case: &'a Case,
    /// The case's position in the plan.
    pub position: usize,
    pub candidate: usize,
    pub model: &'a str,
    pub repeat: u32,
    pub supplied: Option<&'a Transcript>,
}
