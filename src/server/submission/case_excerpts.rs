//! The first cases of a plan, cut short, so that a person can see whether they were read as meant.

use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::case::{Case, Transcript};
use crate::domain::plan::Plan;
use crate::text::excerpt::excerpt;

const MOST_CASES: usize = 3;
const MOST_TURNS: usize = 2;
const MOST_ANSWERS: usize = 3;
const LONGEST_TEXT: usize = 160;

#[derive(Serialize, ToSchema)]
pub struct CaseExcerpt {
    id: String,
    description: String,
    /// How many messages come before the first graded turn.
    earlier_messages: usize,
    turns: Vec<TurnExcerpt>,
    /// How many turns are not shown.
    further_turns: usize,
    /// Each begins with its letter.
    options: Vec<String>,
    key: Option<String>,
    /// The names of the findings that a consultation's doctor can order.
    findings: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct TurnExcerpt {
    question: String,
    reference: Option<String>,
    /// The answers that were uploaded.
    answers: Vec<AnswerExcerpt>,
}

#[derive(Serialize, ToSchema)]
struct AnswerExcerpt {
    model: String,
    /// It is null where the answer is missing.
    text: Option<String>,
}

pub fn first_of(plan: &Plan) -> Vec<CaseExcerpt> {
    plan.cases.iter().enumerate().take(MOST_CASES).map(|(position, case)| excerpt_of(case, position, plan)).collect()
}

fn excerpt_of(case: &Case, position: usize, plan: &Plan) -> CaseExcerpt {
    let transcripts: Vec<&Transcript> =
        plan.transcripts.iter().filter(|transcript| transcript.case == position).take(MOST_ANSWERS).collect();
    let mut turns = Vec::new();
    for (index, turn) in case.turns.iter().enumerate().take(MOST_TURNS) {
        let answers = transcripts.iter().map(|transcript| AnswerExcerpt {
            model: plan.manifest.candidates[transcript.candidate].clone(),
            text: transcript.answers.get(index).and_then(Option::as_deref).map(cut),
        });
        turns.push(TurnExcerpt {
            question: cut(&turn.question),
            reference: turn.reference.as_deref().map(cut),
            answers: answers.collect(),
        });
    }
    let options = case.key.iter().flat_map(|key| key.options.iter());
    let findings = case.consultation.iter().flat_map(|consultation| &consultation.findings);
    CaseExcerpt {
        id: cut(&case.id),
        description: cut(&case.description),
        earlier_messages: case.context.len(),
        further_turns: case.turns.len() - turns.len(),
        turns,
        options: options.map(|(letter, text)| format!("{letter}. {}", cut(text))).collect(),
        key: case.key.as_ref().and_then(|key| key.gold.as_deref()).map(cut),
        findings: findings.map(|finding| cut(&finding.name)).collect(),
    }
}

fn cut(text: &str) -> String {
    excerpt(text, LONGEST_TEXT)
}
