//! Searches and masks the examples of a judge profile, which hold the text of other cases.

use std::sync::Arc;

use super::search::{self, Searched, Treatment};
use crate::domain::case::{Case, Transcript, Turn};
use crate::domain::manifest::Manifest;
use crate::domain::plan::Plan;
use crate::domain::tuning::RatedExample;
use crate::text::identifiers::KnownIdentifiers;

/// `take` is given each example that holds an identifier.
pub fn search(
    manifest: &mut Manifest,
    listed: &Arc<KnownIdentifiers>,
    treatment: Treatment,
    mut take: impl FnMut(Searched),
) {
    for (example, number) in examples_of(manifest).iter_mut().zip(1..) {
        // Every field is named, so that a new one does not compile until it is masked or left alone on purpose.
        let RatedExample { description, earlier, question, reference, answer, case: _, scores: _ } = example;
        let mut cases = [Case {
            id: format!("profile-example-{number}"),
            description: description.clone(),
            context: earlier.as_slice().into(),
            turns: vec![Turn::new(question.clone(), reference.clone())],
            ..Case::default()
        }];
        let mut transcripts = [Transcript::new(0, 0, vec![Some(answer.clone())])];
        search::search(&mut cases, &mut transcripts, listed, treatment, &mut take);

        let ([mut case], [mut transcript]) = (cases, transcripts);
        let turn = case.turns.remove(0);
        *description = case.description;
        *earlier = case.context.to_vec();
        *question = turn.question;
        *reference = turn.reference;
        *answer = transcript.answers.remove(0).unwrap_or_default();
    }
}

/// An example's id may be a record number. A masked run keeps only those that its own cases go by anyway.
pub fn forget_foreign_ids(plan: &mut Plan) {
    for example in examples_of(&mut plan.manifest) {
        if plan.cases.iter().all(|case| case.id != example.case) {
            example.case.clear();
        }
    }
}

fn examples_of(manifest: &mut Manifest) -> &mut [RatedExample] {
    let tuning = manifest.judging.as_mut().and_then(|judging| judging.tuning.as_mut());
    match tuning.and_then(|tuning| tuning.examples.as_mut()) {
        Some(examples) => &mut examples.answers,
        None => &mut [],
    }
}
