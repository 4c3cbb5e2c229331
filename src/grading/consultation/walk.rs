//! The walk through one consultation: given the calls made so far, the next one. Calling and scoring both take it, so
//! they cannot disagree about what was said.

use std::collections::BTreeSet;

use serde::Serialize;

use super::cues::{self, DoctorsMove};
use super::examiner::{self, Picked};
use super::fixed_words::FixedWords;
use super::transcript::{Line, Speaker, Transcript};
use super::{patient, speech};
use crate::domain::call_id::{CallId, CallKind};
use crate::domain::chat::Reply;
use crate::domain::consultation::{MOST_ORDERS_IN_A_TURN, PatientRecord, Simulator};
use crate::domain::manifest::{Consulting, Manifest};
use crate::domain::model::Model;
use crate::domain::notice::{Notice, kinds};
use crate::domain::plan::Job;
use crate::domain::record::{Failure, Outcome, Reason};
use crate::domain::whole_dialogue::BETWEEN_TURNS;
use crate::text::digest;

/// Each start of a run asks a patient or an examiner this often for a reply that can be used.
const ASKS_PER_ROUND: u32 = 3;
/// A call's `part` is the number of the doctor's turn, counted from 1. The call on the whole record has this.
const PART_OF_THE_WHOLE_CASE: u32 = 0;

/// Looks up what came of a call, if it has been made.
pub type OutcomeOf<'f, 'r> = &'f dyn Fn(&CallId) -> Option<&'r Outcome>;

pub struct Consultation<'a> {
    pub job: Job<'a>,
    pub record: PatientRecord<'a>,
    pub consulting: &'a Consulting,
    pub(super) manifest: &'a Manifest,
    /// It reaches as far as the latest walk did.
    pub transcript: Transcript,
    /// Orders count whether or not the record has what they ask for.
    pub orders: usize,
}

/// What the doctor made of a case.
pub struct Conclusion {
    /// The call that gave the doctor's last message.
    pub call: CallId,
    /// This is what follows the cue. Without a cue the judge has to find the diagnosis.
    pub diagnosis: Option<String>,
    pub last_message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Diagnosis,
    /// The doctor used all its turns, and was asked for a diagnosis.
    MaxTurns,
    /// An application took its leave, and was asked for a diagnosis.
    Farewell,
}

/// Why a walk does not reach its end.
pub enum Halt {
    Awaits(Box<NextCall>),
    Failed(Failure),
}

pub struct NextCall {
    pub id: CallId,
    pub(super) purpose: Purpose,
}

pub(super) enum Purpose {
    DoctorsTurn,
    WholeCase,
    /// An application has replied to the whole record with a question.
    WholeCaseAgain {
        first_reply: String,
    },
    PatientsReply {
        question: String,
    },
    Order {
        order: String,
    },
}

impl NextCall {
    /// Whether it follows a whole round of replies that could not be used.
    pub fn begins_another_round(&self) -> bool {
        self.id.ask > 0 && self.id.ask.is_multiple_of(ASKS_PER_ROUND)
    }
}

impl Halt {
    /// Why the item is unscored, as long as no further call is made.
    pub fn into_failure(self) -> Failure {
        let next = match self {
            Self::Failed(failure) => return failure,
            Self::Awaits(next) => next,
        };
        match next.id.kind {
            CallKind::Simulation { role, .. } if next.begins_another_round() => {
                failure_of(role, Unfinished::NoUsableReply { tries: next.id.ask }.into())
            }
            _ => Failure::new(Reason::NotRun, Unfinished::NotOverYet),
        }
    }
}

impl<'a> Consultation<'a> {
    /// `None` unless the job is a consultation.
    pub fn of(job: Job<'a>, manifest: &'a Manifest) -> Option<Self> {
        let consulting = manifest.consulting.as_ref()?;
        let record = PatientRecord::of(job.case)?;
        Some(Self { job, record, consulting, manifest, transcript: Transcript::default(), orders: 0 })
    }

    /// Walks from the complaint to the doctor's conclusion, or as far as the calls made so far lead.
    pub fn walk(&mut self, outcome_of: OutcomeOf) -> Result<Conclusion, Halt> {
        self.transcript.lines = vec![Line::new(Speaker::Patient, self.record.complaint)];
        self.orders = 0;
        for turn in 1..=self.consulting.max_turns {
            let mut said = self.doctors_turn(turn, outcome_of)?;
            match cues::read(&said.last_message) {
                DoctorsMove::Diagnoses(diagnosis) => {
                    said.diagnosis = Some(diagnosis);
                    return Ok(said);
                }
                DoctorsMove::GoesOn { orders, .. }
                    if orders.is_empty() && !self.is_told_the_cues() && speech::takes_leave(&said.last_message) =>
                {
                    return self.ask_for_a_diagnosis(turn + 1, outcome_of);
                }
                DoctorsMove::GoesOn { orders, to_the_patient } => {
                    if let Some(question) = to_the_patient {
                        self.ask_the_patient(turn, question, outcome_of)?;
                    }
                    self.carry_out(turn, &orders, outcome_of)?;
                }
            }
        }
        self.ask_for_a_diagnosis(self.consulting.max_turns + 1, outcome_of)
    }

    fn ask_for_a_diagnosis(&mut self, turn: u32, outcome_of: OutcomeOf) -> Result<Conclusion, Halt> {
        let words = self.fixed_words();
        let request =
            if self.is_told_the_cues() { words.request_for_a_diagnosis } else { words.plain_request_for_a_diagnosis };
        self.transcript.lines.push(Line::new(Speaker::System, request));
        self.doctors_turn(turn, outcome_of).map(with_its_diagnosis)
    }

    /// What the same model makes of the whole record, in a conversation of its own.
    pub fn walk_the_whole_case(&self, outcome_of: OutcomeOf) -> Result<Conclusion, Halt> {
        let kind = CallKind::Answer { candidate: self.job.model.into() };
        let call = self.call(kind.clone(), PART_OF_THE_WHOLE_CASE, String::new());
        let line = self.doctors_line(&call, Purpose::WholeCase, outcome_of)?;
        let first = with_its_diagnosis(Conclusion { call, diagnosis: None, last_message: line.text });
        if self.is_told_the_cues() || first.diagnosis.is_some() || !speech::asks_something(&first.last_message) {
            return Ok(first);
        }
        // A triage application asks before it answers, whatever it is handed.
        let first_reply = first.last_message;
        let call = self.call(kind, PART_OF_THE_WHOLE_CASE, digest::short(digest::of_json(&first_reply)));
        let line =
            self.doctors_line(&call, Purpose::WholeCaseAgain { first_reply: first_reply.clone() }, outcome_of)?;
        let last_message = [first_reply, line.text].join(BETWEEN_TURNS);
        Ok(with_its_diagnosis(Conclusion { call, diagnosis: None, last_message }))
    }

    /// How the latest walk ended, if it reached a conclusion.
    pub fn ending(&self) -> Ending {
        let lines_of = |speaker| self.transcript.lines.iter().filter(|line| line.speaker == speaker).count();
        if lines_of(Speaker::System) == 0 {
            Ending::Diagnosis
        } else if lines_of(Speaker::Doctor) > self.consulting.max_turns as usize {
            Ending::MaxTurns
        } else {
            Ending::Farewell
        }
    }

    /// An application has a prompt of its own, and is simply talked to.
    pub fn is_told_the_cues(&self) -> bool {
        !self.manifest.models.get(self.job.model).is_some_and(Model::is_an_application)
    }

    pub(super) fn fixed_words(&self) -> &'static FixedWords {
        FixedWords::of(self.record.language())
    }

    pub(super) fn call(&self, kind: CallKind, part: u32, basis: String) -> CallId {
        // All calls are on the item's one turn.
        let first = CallId::new(kind, self.job.task, &self.job.case.id, 1);
        CallId { repeat: self.job.repeat, basis, part, ..first }
    }

    /// Should a reply be lost and asked again, what followed the old one cannot pass for what follows the new.
    fn basis(&self) -> String {
        let texts: Vec<&str> = self.transcript.lines.iter().map(|line| line.text.as_str()).collect();
        digest::short(digest::of_json(&texts))
    }

    fn doctors_turn(&mut self, turn: u32, outcome_of: OutcomeOf) -> Result<Conclusion, Halt> {
        let call = self.call(CallKind::Answer { candidate: self.job.model.into() }, turn, self.basis());
        let mut line = self.doctors_line(&call, Purpose::DoctorsTurn, outcome_of)?;
        // After its last turn no reply will come, so what it has written stands.
        if self.is_told_the_cues()
            && turn <= self.consulting.max_turns
            && let Some(own_turn) = speech::before_it_ran_on(&line.text)
        {
            line = Line { ran_on: true, ..Line::new(Speaker::Doctor, own_turn) };
        }
        let last_message = line.text.clone();
        self.transcript.lines.push(line);
        Ok(Conclusion { call, diagnosis: None, last_message })
    }

    fn doctors_line(&self, call: &CallId, purpose: Purpose, outcome_of: OutcomeOf) -> Result<Line, Halt> {
        let reply = match outcome_of(call) {
            Some(Outcome::Reply(reply)) => reply,
            Some(Outcome::Failure(failure)) => return Err(Halt::Failed(failure.clone())),
            None => return Err(Halt::Awaits(Box::new(NextCall { id: call.clone(), purpose }))),
        };
        let answer = self.job.thinking.answer_in(reply.raw());
        if !answer.is_empty() {
            let passages = reply.passages.to_vec();
            Ok(Line { is_cut_off: reply.is_cut_off(), passages, ..Line::new(Speaker::Doctor, answer) })
        } else if reply.is_cut_off() {
            Err(Halt::Failed(Failure::new(Reason::Truncated, Unfinished::TokensRanOut)))
        } else {
            Err(Halt::Failed(Failure::new(Reason::Empty, Unfinished::DoctorSaidNothing)))
        }
    }

    fn ask_the_patient(&mut self, turn: u32, question: String, outcome_of: OutcomeOf) -> Result<(), Halt> {
        let call = self.call(self.simulation(Simulator::Patient), turn, self.basis());
        let read = |answer: &str, reply: &Reply| {
            let words = patient::read(answer)?;
            // Where it ran on, the cut fell in the part that is left out.
            let is_cut_off = reply.is_cut_off() && !words.ran_on;
            Some(Line { is_cut_off, ran_on: words.ran_on, ..Line::new(Speaker::Patient, words.text) })
        };
        let purpose = Purpose::PatientsReply { question: question.clone() };
        let line = self.usable_reply(Simulator::Patient, NextCall { id: call, purpose }, outcome_of, read)?;
        self.transcript.lines.push(Line { question: Some(question), ..line });
        Ok(())
    }

    /// Serves the recorded text of what was ordered. No model's words get into it.
    fn carry_out(&mut self, turn: u32, orders: &[String], outcome_of: OutcomeOf) -> Result<(), Halt> {
        if orders.is_empty() {
            return Ok(());
        }
        let words = self.fixed_words();
        let mut results = vec![words.results.to_owned()];
        let mut served = BTreeSet::new();
        for order in orders.iter().take(MOST_ORDERS_IN_A_TURN) {
            match self.pick(turn, order, outcome_of)? {
                Picked::TooBroad => results.push(self.record.labelled(order, words.too_broad)),
                Picked::Findings(picked) if picked.is_empty() => {
                    results.push(self.record.labelled(order, words.not_recorded));
                }
                Picked::Findings(picked) => {
                    for position in picked.into_iter().filter(|&position| served.insert(position)) {
                        let finding = &self.record.findings[position];
                        results.push(self.record.labelled(&finding.name, &finding.text));
                    }
                }
            }
            self.orders += 1;
        }
        if orders.len() > MOST_ORDERS_IN_A_TURN {
            results.push(words.too_many_orders.to_owned());
        }
        self.transcript.lines.push(Line::new(Speaker::Examiner, results.join("\n")));
        Ok(())
    }

    fn pick(&self, turn: u32, order: &str, outcome_of: OutcomeOf) -> Result<Picked, Halt> {
        let findings = self.record.findings;
        if let Some(picked) = examiner::by_rule(order, findings) {
            return Ok(picked);
        }
        let call = self.call(self.simulation(Simulator::Examiner), turn, digest::short(digest::of_json(&order)));
        let read = |answer: &str, reply: &Reply| {
            if reply.is_cut_off() { None } else { examiner::read(answer, findings) }
        };
        let next = NextCall { id: call, purpose: Purpose::Order { order: order.to_owned() } };
        self.usable_reply(Simulator::Examiner, next, outcome_of, read)
    }

    fn simulation(&self, role: Simulator) -> CallKind {
        let model = match role {
            Simulator::Patient => &self.consulting.patient,
            Simulator::Examiner => &self.consulting.examiner,
        };
        CallKind::Simulation { candidate: self.job.model.into(), role, model: model.as_str().into() }
    }

    /// Passes over the replies that `read` makes nothing of. It is given each without its thinking, and whole.
    fn usable_reply<T>(
        &self,
        role: Simulator,
        mut next: NextCall,
        outcome_of: OutcomeOf,
        read: impl Fn(&str, &Reply) -> Option<T>,
    ) -> Result<T, Halt> {
        let thinking = self.manifest.thinking_of(next.id.callee());
        loop {
            match outcome_of(&next.id) {
                None => return Err(Halt::Awaits(Box::new(next))),
                Some(Outcome::Failure(failure)) if failure.reason == Reason::NotRun => {
                    return Err(Halt::Failed(failure.clone()));
                }
                Some(Outcome::Failure(failure)) => return Err(Halt::Failed(failure_of(role, failure.message.clone()))),
                Some(Outcome::Reply(reply)) => {
                    if let Some(usable) = read(thinking.answer_in(reply.raw()), reply) {
                        return Ok(usable);
                    }
                }
            }
            next.id.ask += 1;
        }
    }
}

fn with_its_diagnosis(said: Conclusion) -> Conclusion {
    Conclusion { diagnosis: cues::diagnosis_in(&said.last_message).map(str::to_owned), ..said }
}

/// Whether a simulator's calls were answered, but with nothing that could be used.
pub fn had_no_usable_reply(failure: &Failure) -> bool {
    match failure.message.as_kind() {
        Some(Unfinished::PatientFailed { cause } | Unfinished::ExaminerFailed { cause }) => {
            matches!(cause.as_kind(), Some(Unfinished::NoUsableReply { .. }))
        }
        _ => false,
    }
}

/// Whatever went wrong with its call, the reason names the simulator, so that it is never laid at the doctor's door.
fn failure_of(role: Simulator, cause: Notice) -> Failure {
    match role {
        Simulator::Patient => Failure::new(Reason::PatientFailed, Unfinished::PatientFailed { cause }),
        Simulator::Examiner => Failure::new(Reason::ExaminerFailed, Unfinished::ExaminerFailed { cause }),
    }
}

kinds! {
    enum Unfinished {
        NotOverYet => {
            en: "the consultation is not over yet",
            zh: "问诊尚未结束",
        }
        DoctorSaidNothing => {
            en: "a message of the doctor's is empty",
            zh: "医生的一条消息为空",
        }
        TokensRanOut => {
            en: "the tokens ran out before the doctor's message began; raise max_tokens",
            zh: "医生还没开始说话，token 就已用完；请调高 max_tokens",
        }
        NoUsableReply { tries: u32 } => {
            en: "no usable reply in {tries} tries",
            zh: "尝试 {tries} 次都没有得到可用的回复",
        }
        PatientFailed { cause: Notice } => {
            en: "the simulated patient: {cause}",
            zh: "模拟患者：{cause}",
        }
        ExaminerFailed { cause: Notice } => {
            en: "the examiner: {cause}",
            zh: "检查员：{cause}",
        }
    }
}
