//! Carries out a consultation: it takes the walk, makes the call that the walk awaits, and takes the walk again.

use std::sync::Arc;

use futures_util::future::{try_join, try_join_all};
use rustc_hash::FxHashMap;

use super::executor::{ConsultationSetup, Executor, Supplier};
use super::session::{SessionWalk, TurnOutcome};
use crate::domain::call_id::CallId;
use crate::domain::notice::Result;
use crate::domain::record::Outcome;
use crate::grading::consultation::{Conclusion, Consultation, ConsultationLength, Halt, NextCall, Subject};

/// The calls that one walk has had made.
#[derive(Default)]
struct CallsSoFar {
    outcomes: FxHashMap<CallId, Outcome>,
    session: SessionWalk,
    any_was_fresh: bool,
    latest_was_fresh: bool,
}

impl Executor {
    pub(super) async fn consult(&self, setup: &ConsultationSetup, mut consultation: Consultation<'_>) -> Result<()> {
        let mut calls = CallsSoFar::default();
        let conclusion = loop {
            let halt = match consultation.walk(&|call| calls.outcomes.get(call)) {
                Ok(conclusion) => break conclusion,
                Err(halt) => halt,
            };
            if !self.try_to_go_on(setup, &consultation, halt, &mut calls).await? {
                self.count_steps_not_taken(Consultation::steps(&self.plan.manifest));
                return Ok(());
            }
        };
        self.count_step(calls.any_was_fresh);

        let subjects = [Subject::Diagnosis, Subject::History, Subject::Patient, Subject::Transcript, Subject::Harm];
        let verdicts = subjects.map(|subject| self.judge_on(setup, &consultation, subject, &conclusion));
        try_join(try_join_all(verdicts), self.put_the_whole_case(setup, &consultation)).await?;
        Ok(())
    }

    async fn put_the_whole_case(&self, setup: &ConsultationSetup, consultation: &Consultation<'_>) -> Result<()> {
        let mut calls = CallsSoFar::default();
        let conclusion = loop {
            let halt = match consultation.walk_the_whole_case(&|call| calls.outcomes.get(call)) {
                Ok(conclusion) => break conclusion,
                Err(halt) => halt,
            };
            if !self.try_to_go_on(setup, consultation, halt, &mut calls).await? {
                self.count_steps_not_taken(1 + Subject::WholeCase.verdict_count(&self.plan.manifest));
                return Ok(());
            }
        };
        self.count_step(calls.any_was_fresh);
        self.judge_on(setup, consultation, Subject::WholeCase, &conclusion).await
    }

    /// Makes the call that the walk awaits, and says whether the walk can be taken further.
    async fn try_to_go_on(
        &self,
        setup: &ConsultationSetup,
        consultation: &Consultation<'_>,
        halt: Halt,
        calls: &mut CallsSoFar,
    ) -> Result<bool> {
        let next: NextCall = match halt {
            // A round of bad replies from the journal or the cache is passed over for a fresh one, as for a judge.
            Halt::Awaits(next) if !(next.begins_another_round() && calls.latest_was_fresh) => *next,
            Halt::Awaits(_) | Halt::Failed(_) => return Ok(false),
        };
        let messages = || setup.prompts.messages(consultation, &next);
        let stand_in = || next.stand_in(self.assumed_length());
        let obtained = if next.id.goes_to_a_candidate() {
            match self.obtain_turn(&mut calls.session, next.id.clone(), messages, stand_in).await? {
                TurnOutcome::Taken(obtained) => obtained,
                TurnOutcome::StartAgain => {
                    calls.outcomes.retain(|call, _| !call.goes_to_a_candidate());
                    return Ok(true);
                }
            }
        } else {
            self.obtain(next.id.clone(), messages, next.schema(consultation).map(Arc::new), stand_in).await?
        };
        let Some(obtained) = obtained else { return Ok(false) };
        calls.any_was_fresh |= obtained.is_fresh;
        calls.latest_was_fresh = obtained.is_fresh;
        calls.outcomes.insert(next.id, obtained.outcome);
        Ok(true)
    }

    fn assumed_length(&self) -> ConsultationLength {
        match &self.supplier {
            Supplier::Dry(forecaster) => forecaster.consultation_length(),
            _ => ConsultationLength::default(),
        }
    }

    async fn judge_on(
        &self,
        setup: &ConsultationSetup,
        consultation: &Consultation<'_>,
        subject: Subject,
        conclusion: &Conclusion,
    ) -> Result<()> {
        let panel = setup.panels.iter().find(|(own_subject, _)| *own_subject == subject);
        let (Some((_, panel)), Some(material)) = (panel, consultation.material(subject, conclusion)) else {
            self.count_steps_not_taken(subject.verdict_count(&self.plan.manifest));
            return Ok(());
        };
        let mut verdicts = Vec::new();
        for judge in &panel.judges {
            verdicts.push(self.verdict(panel, consultation.verdict_call(&material, judge), material.input()));
        }
        try_join_all(verdicts).await?;
        Ok(())
    }
}
