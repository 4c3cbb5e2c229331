//! A plan, and the jobs that it is made of.

use super::case::{Case, SliceValues, Transcript};
use super::consultation::PatientRecord;
use super::manifest::{Judging, Manifest, TaskPlan};
use crate::text::thinking::Thinking;

/// A manifest with its cases and supplied answers: all of a run but its records.
#[derive(Debug)]
pub struct Plan {
    pub manifest: Manifest,
    pub cases: Vec<Case>,
    pub transcripts: Vec<Transcript>,
    pub examples: Vec<Case>,
}

/// One candidate's one pass through one case.
#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    /// The task's name.
    pub task: &'a str,
    pub case: &'a Case,
    /// The case's position in the plan.
    pub position: usize,
    /// The candidate's position in the manifest.
    pub candidate: usize,
    /// The candidate's name.
    pub model: &'a str,
    /// How the candidate marks its thinking.
    pub thinking: Thinking<'a>,
    pub repeat: u32,
    pub supplied: Option<&'a Transcript>,
}

impl Plan {
    pub fn job_count(&self) -> usize {
        if self.manifest.kind.has_supplied_answers() {
            self.transcripts.len()
        } else {
            self.cases.len() * self.manifest.candidates.len() * self.manifest.repeats as usize
        }
    }

    /// Jobs go case by case, so a run that stops early has the same cases for every model.
    pub fn job(&self, index: usize) -> Job<'_> {
        if self.manifest.kind.has_supplied_answers() {
            let transcript = &self.transcripts[index];
            let job = self.job_at(transcript.case, transcript.candidate, transcript.repeat);
            return Job { supplied: Some(transcript), ..job };
        }
        let candidates = self.manifest.candidates.len();
        let repeats = self.manifest.repeats as usize;
        // In one pass, every candidate answers one case once.
        let pass = index / candidates;
        let position = pass / repeats;
        let repeat = (pass % repeats) as u32;
        self.job_at(position, index % candidates, repeat)
    }

    pub fn jobs(&self) -> impl Iterator<Item = Job<'_>> {
        (0..self.job_count()).map(|index| self.job(index))
    }

    /// The rows of `case-slices.jsonl`: one for each case.
    pub fn slice_values(&self) -> Vec<&[SliceValues]> {
        self.cases.iter().map(|case| case.slice_values.as_slice()).collect()
    }

    /// The rows of `answer-passages.jsonl`: one for each transcript.
    pub fn supplied_passages(&self) -> Vec<&[Vec<String>]> {
        self.transcripts.iter().map(|transcript| transcript.passages.as_slice()).collect()
    }

    fn job_at(&self, position: usize, candidate: usize, repeat: u32) -> Job<'_> {
        let case = &self.cases[position];
        let task = &self.manifest.tasks[case.task].task.name;
        let model = &self.manifest.candidates[candidate];
        let thinking = self.manifest.thinking_of(model);
        Job { task, case, position, candidate, model, thinking, repeat, supplied: None }
    }

    /// Whether every position in it points at something, which a manifest edited by hand need not ensure.
    pub fn is_whole(&self) -> bool {
        self.cases.iter().all(|case| self.case_fits(case))
            && self.manifest.tasks.iter().all(|task| self.can_grade(task))
            && self.manifest.asking.votes > 0
            && self.transcripts.iter().all(|transcript| self.transcript_fits(transcript))
            && self.manifest.judging.iter().chain(&self.manifest.safety).all(can_judge)
            && self.can_hold_its_consultations()
    }

    fn can_hold_its_consultations(&self) -> bool {
        let Some(consulting) = &self.manifest.consulting else { return true };
        let judges_the_diagnosis = consulting.diagnosis.is_some()
            || self.manifest.judging.as_ref().is_some_and(|judging| judging.rubric.is_of_the_diagnosis());
        judges_the_diagnosis
            && consulting.has_its_rubrics()
            && consulting.judgings().all(can_judge)
            && self.cases.iter().all(|case| PatientRecord::of(case).is_some())
    }

    fn case_fits(&self, case: &Case) -> bool {
        let mut shots = case.key.iter().flat_map(|key| &key.shots);
        case.task < self.manifest.tasks.len() && shots.all(|&example| (example as usize) < self.examples.len())
    }

    fn transcript_fits(&self, transcript: &Transcript) -> bool {
        let Some(case) = self.cases.get(transcript.case) else { return false };
        transcript.candidate < self.manifest.candidates.len() && transcript.answers.len() == case.turns.len()
    }

    fn can_grade(&self, planned: &TaskPlan) -> bool {
        planned.task.check().is_ok() && (planned.task.is_keyed() || self.manifest.judging.is_some())
    }
}

fn can_judge(judging: &Judging) -> bool {
    let rubric_was_checked = judging.rubric.clone().checked().is_ok_and(|checked| checked == judging.rubric);
    !judging.judges.is_empty() && judging.options.samples > 0 && rubric_was_checked
}
