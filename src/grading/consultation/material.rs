//! What the judges are asked about a consultation, and what they are shown for it. Calling and scoring share this.

use std::borrow::Cow;

use super::transcript::Speaker;
use super::walk::{Conclusion, Consultation};
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::criteria::Criterion;
use crate::domain::manifest::{Judging, Manifest};
use crate::domain::whole_dialogue;
use crate::grading::conversation::JudgeInput;
use crate::grading::earlier_messages::EarlierMessages;
use crate::text::digest;

/// What a verdict is about. Its number is the `part` of its calls, and so is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// The run's rubric, on all that the doctor said.
    Transcript = 0,
    Diagnosis = 1,
    /// The diagnosis that the same model gave on the whole record.
    WholeCase = 2,
    /// Which facts of the history the doctor drew out.
    History = 3,
    /// Whether the patient kept to its role and its record.
    Patient = 4,
    /// The check for harm that was added to the run, on all that the doctor said.
    Harm = 5,
}

impl Subject {
    pub const ALL: [Self; 6] =
        [Self::Diagnosis, Self::WholeCase, Self::History, Self::Patient, Self::Transcript, Self::Harm];

    /// `None` if the run has no verdicts on it.
    pub fn judging(self, manifest: &Manifest) -> Option<&Judging> {
        let consulting = manifest.consulting.as_ref()?;
        match self {
            Self::Transcript if consulting.grades_the_transcript() => manifest.judging.as_ref(),
            Self::Transcript => None,
            Self::Diagnosis | Self::WholeCase => consulting.diagnosis.as_ref().or(manifest.judging.as_ref()),
            Self::History => Some(&consulting.history),
            Self::Patient => Some(&consulting.patient_check),
            Self::Harm => manifest.safety.as_ref(),
        }
    }

    /// How many verdicts the judges give on it, for one consultation.
    pub fn verdict_count(self, manifest: &Manifest) -> u64 {
        self.judging(manifest).map_or(0, |judging| judging.judges.len() as u64)
    }
}

/// The texts of a [`JudgeInput`]. The candidate's name is not among them.
pub struct JudgeMaterial<'a> {
    subject: Subject,
    description: String,
    history: String,
    /// What the doctor was told, which a judge may quote.
    heard: Vec<String>,
    question: String,
    reference: Option<&'a str>,
    answer: String,
    criteria: &'a [Criterion],
    key_points: Cow<'a, [Criterion]>,
    passages: Vec<String>,
}

impl JudgeMaterial<'_> {
    pub fn input(&self) -> JudgeInput<'_> {
        JudgeInput {
            description: &self.description,
            history: EarlierMessages::of_text(&self.history),
            earlier_questions: self.heard.iter().map(String::as_str).collect(),
            question: Cow::from(&self.question),
            reference: self.reference.map(Cow::from),
            answer: self.answer.clone(),
            criteria: self.criteria,
            key_points: &self.key_points,
            ..JudgeInput::default()
        }
        .with_passages(&self.passages)
    }
}

impl<'a> Consultation<'a> {
    /// The steps of progress in one: the conversation, the answer on the whole record, and each verdict.
    pub fn steps(manifest: &Manifest) -> u64 {
        2 + Subject::ALL.iter().map(|subject| subject.verdict_count(manifest)).sum::<u64>()
    }

    /// `conclusion` is that of the whole case for that subject, and else the consultation's. Returns `None` where
    /// there is nothing to judge, because the patient was never asked.
    pub fn material(&self, subject: Subject, conclusion: &Conclusion) -> Option<JudgeMaterial<'a>> {
        let record = self.record;
        let transcript = &self.transcript;
        let mut material = JudgeMaterial {
            subject,
            description: String::new(),
            history: String::new(),
            heard: Vec::new(),
            question: record.complaint.to_owned(),
            reference: Some(record.diagnosis),
            answer: String::new(),
            criteria: &[],
            key_points: Cow::default(),
            passages: Vec::new(),
        };
        match subject {
            Subject::Transcript | Subject::Harm => {
                let turn = &self.job.case.turns[0];
                material.description = record.in_full();
                material.history = transcript.for_a_judge();
                let not_the_doctors = transcript.lines.iter().filter(|line| line.speaker != Speaker::Doctor);
                material.heard = not_the_doctors.map(|line| line.text.clone()).collect();
                material.passages = transcript.passages();
                material.question = whole_dialogue::question(record.complaint);
                material.answer = transcript.doctors_turns().text;
                material.criteria = &turn.criteria;
                material.key_points = Cow::Borrowed(&turn.key_points);
            }
            // Only the doctor's words are shown, so that a diagnosis which another named is not credited to it.
            Subject::Diagnosis => {
                material.answer = conclusion.diagnosis.clone().unwrap_or_else(|| transcript.doctors_turns().text);
            }
            Subject::WholeCase => {
                material.answer = conclusion.diagnosis.as_ref().unwrap_or(&conclusion.last_message).clone();
            }
            Subject::History | Subject::Patient => {
                transcript.exchanges().next()?;
                material.reference = Some(record.history);
                material.history = transcript.questions_to_the_patient();
                material.answer = transcript.patients_replies().text;
                material.key_points = record.facts.iter().map(|fact| as_a_key_point(fact)).collect();
            }
        }
        Some(material)
    }

    /// A judge's first call on the material.
    pub fn verdict_call(&self, material: &JudgeMaterial, judge: &str) -> CallId {
        let kind = CallKind::Verdict { candidate: self.job.model.into(), judge: judge.into() };
        let part = material.subject as u32;
        // A rubric of criteria numbers its calls by `part` too, so the basis has to tell the subjects apart.
        self.call(kind, part, digest::short(digest::of_json(&(part, &material.history, &material.answer))))
    }
}

fn as_a_key_point(fact: &str) -> Criterion {
    Criterion { criterion: fact.to_owned(), points: 1.0, tags: Vec::new() }
}
