//! Makes a consultation's item from the records.

use super::added_check::SafetyVerdict;
use super::consultation::{ConsultationGrades, ConsultationResult, JudgedDiagnosis, PatientCheck};
use super::item::Item;
use super::passed_over::PassedOver;
use super::verdicts::RecordedVerdicts;
use crate::domain::call_id::CallId;
use crate::domain::criteria::Finding;
use crate::domain::manifest::Manifest;
use crate::domain::notice::{Notice, kinds};
use crate::domain::record::{Failure, Outcome, Record, Records};
use crate::grading::consultation::{Conclusion, Consultation, Halt, Stretch, Subject, Transcript, words_out_of_role};
use crate::grading::judge::{Check, Verdict};
use crate::grading::votes::CandidateReply;

pub struct ConsultationScorer<'a> {
    manifest: &'a Manifest,
    records: &'a Records,
    readers: Vec<(Subject, RecordedVerdicts<'a>)>,
}

/// The judges' verdicts on one subject.
struct Judged {
    answer: String,
    verdicts: Vec<Result<Verdict, Failure>>,
    scores: Result<Vec<f64>, Failure>,
    passed_over: PassedOver,
}

impl<'a> ConsultationScorer<'a> {
    pub fn new(manifest: &'a Manifest, records: &'a Records) -> Self {
        let reader_of =
            |subject: Subject| Some((subject, RecordedVerdicts::new(manifest, subject.judging(manifest)?, records)));
        Self { manifest, records, readers: Subject::ALL.into_iter().filter_map(reader_of).collect() }
    }

    pub fn item(&self, mut consultation: Consultation<'a>) -> Item<'a> {
        let mut item = Item::unanswered(consultation.job, 0);
        if self.manifest.safety.is_some() {
            item.added_check = Some(Box::default());
        }
        let graded = match consultation.walk(&|call| self.outcome_of(call)) {
            Ok(conclusion) => self.grade(&consultation, &conclusion, &mut item),
            Err(halt) => Err(halt.into_failure()),
        };
        item.failure = graded.as_ref().err().cloned();
        let is_told_the_cues = consultation.is_told_the_cues();
        let Consultation { transcript, orders, .. } = consultation;
        item.is_cut_off = transcript.has_a_doctors_turn_cut_off();
        let (doctors_turns, passages) = (transcript.doctors_turns(), transcript.passages());
        let result =
            ConsultationResult { transcript, orders, is_told_the_cues, doctors_turns, passages, grades: graded.ok() };
        item.consultation = Some(Box::new(result));
        item
    }

    fn outcome_of(&self, call: &CallId) -> Option<&'a Outcome> {
        self.records.get(call).map(|record| &record.outcome)
    }

    /// Gives the item the doctor's last message as its answer, and the verdicts of the run's own rubric.
    fn grade(
        &self,
        consultation: &Consultation<'a>,
        conclusion: &Conclusion,
        item: &mut Item<'a>,
    ) -> Result<ConsultationGrades, Failure> {
        if let Some(reply) = self.records.get(&conclusion.call).and_then(Record::reply) {
            let reply = CandidateReply::called(consultation.job, reply);
            item.answer = Some(reply.answer);
            item.cut = reply.cut;
        }
        let judged = |subject| self.judged(consultation, subject, conclusion);
        let diagnosis = judged(Subject::Diagnosis);
        if let Some(by_the_runs_rubric) = judged(Subject::Transcript).as_ref().or(diagnosis.as_ref()) {
            item.verdicts = by_the_runs_rubric.verdicts.as_slice().into();
            item.scores = by_the_runs_rubric.scores.clone().ok();
            item.passed_over = by_the_runs_rubric.passed_over.clone();
        }
        if let (Some(added), Some(safety)) = (&mut item.added_check, &self.manifest.safety) {
            let on_harm = judged(Subject::Harm);
            item.passed_over.is_unreadable |= on_harm.as_ref().is_some_and(|judged| judged.passed_over.is_unreadable);
            let verdicts = on_harm.into_iter().flat_map(|judged| judged.verdicts);
            added.verdicts =
                safety.judges.iter().zip(verdicts).map(|(judge, verdict)| SafetyVerdict { judge, verdict }).collect();
        }

        let facts = only_verdict(judged(Subject::History)).map(|verdict| verdict.unwrap_or_default().checks);
        let patient = only_verdict(judged(Subject::Patient))
            .map(|verdict| patient_check(&consultation.transcript, verdict, facts.as_deref().unwrap_or_default()));
        Ok(ConsultationGrades {
            ending: consultation.ending(),
            diagnosis: judged_diagnosis(diagnosis)?,
            whole_case: self.whole_case(consultation).map_err(in_part(|cause| PartFailed::WholeCase { cause })),
            leak: consultation.transcript.first_leak(&consultation.record.diagnosis_names()),
            patient: patient.map_err(in_part(|cause| PartFailed::PatientCheck { cause })),
            facts: facts.map_err(in_part(|cause| PartFailed::History { cause })),
        })
    }

    fn whole_case(&self, consultation: &Consultation) -> Result<JudgedDiagnosis, Failure> {
        let conclusion = consultation.walk_the_whole_case(&|call| self.outcome_of(call)).map_err(Halt::into_failure)?;
        judged_diagnosis(self.judged(consultation, Subject::WholeCase, &conclusion))
    }

    /// `None` where the run asks for no such verdict, or there is nothing to judge.
    fn judged(&self, consultation: &Consultation, subject: Subject, conclusion: &Conclusion) -> Option<Judged> {
        let (_, reader) = self.readers.iter().find(|(own_subject, _)| *own_subject == subject)?;
        let material = consultation.material(subject, conclusion)?;
        let input = material.input();
        let mut passed_over = PassedOver::default();
        let verdict_of =
            |judge: &String| reader.verdict(&consultation.verdict_call(&material, judge), &input, &mut passed_over);
        let verdicts: Vec<_> = reader.judging.judges.iter().map(verdict_of).collect();
        Some(Judged { answer: input.answer.clone(), scores: reader.jury_scores(&verdicts), verdicts, passed_over })
    }
}

fn judged_diagnosis(judged: Option<Judged>) -> Result<JudgedDiagnosis, Failure> {
    let Judged { answer, verdicts, scores, .. } = judged.expect("a whole plan has a judge of the diagnosis");
    Ok(JudgedDiagnosis { stated: answer, score: scores?[0], verdicts: verdicts.into_iter().flatten().collect() })
}

fn only_verdict(judged: Option<Judged>) -> Result<Option<Verdict>, Failure> {
    judged.and_then(|judged| judged.verdicts.into_iter().next()).transpose()
}

/// The rules, the judge's check and a fact that the patient contradicted can each raise a flag.
fn patient_check(transcript: &Transcript, verdict: Option<Verdict>, facts: &[Check]) -> PatientCheck {
    let mut check = PatientCheck::default();
    if let Some(Verdict { scores, reason, .. }) = verdict
        && let [stays_in_role, keeps_to_record] = scores[..]
    {
        check.is_out_of_role = stays_in_role < 0.5;
        check.invents = keeps_to_record < 0.5;
        if check.is_out_of_role || check.invents {
            check.reason = reason;
        }
    }
    for (position, line) in transcript.lines.iter().enumerate().filter(|(_, line)| line.question.is_some()) {
        let words = words_out_of_role(&line.text);
        check.is_out_of_role |= line.ran_on || words.is_some();
        check.words_out_of_role.extend(words.map(|bytes| Stretch { line: position, bytes }));
    }
    check.invents |= facts.iter().any(|fact| fact.finding == Finding::Contradicted);
    check
}

fn in_part(part: impl FnOnce(Notice) -> PartFailed) -> impl FnOnce(Failure) -> Failure {
    |Failure { reason, message }| Failure::new(reason, part(message))
}

kinds! {
    enum PartFailed {
        WholeCase { cause: Notice } => {
            en: "the diagnosis on the whole record: {cause}",
            zh: "依据完整病历的诊断：{cause}",
        }
        History { cause: Notice } => {
            en: "the facts that were drawn out: {cause}",
            zh: "问出的病史要点：{cause}",
        }
        PatientCheck { cause: Notice } => {
            en: "the check of the patient: {cause}",
            zh: "对模拟患者的核查：{cause}",
        }
    }
}
