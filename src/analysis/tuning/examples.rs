//! Chooses the rated answers that a judge is shown. They come from the fit part, each from another case.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::rated::{RatedAnswer, RatedAnswers};
use super::split::Part;
use crate::domain::chat::{Message, Role};
use crate::domain::manifest::History;
use crate::domain::notice::{Result, ensure, kinds};
use crate::domain::plan::Job;
use crate::domain::rubric::{Rubric, RubricKind};
use crate::domain::tuning::{RatedExample, RatedExamples};
use crate::grading::conversation::Conversation;
use crate::stats::{Scale, settle};

/// One example may be passed over for its id, and another for its text. The spares lie at these places of the range.
const PLACES_OF_SPARES: [f64; 2] = [1.0 / 3.0, 2.0 / 3.0];

/// The examples are spread evenly from the lowest rating to the highest. `prompt` is their template.
pub fn choose_examples(rated: &RatedAnswers, shots: u32, prompt: String) -> Result<RatedExamples> {
    ensure!(rated.rubric().kind == RubricKind::Dimensions, ExamplesRefusal::NeedDimensions);
    let mut range = Scale { min: f64::MAX, max: f64::MIN };
    for (_, rating) in rated.in_part(Part::Fit) {
        range = Scale { min: range.min.min(rating.human), max: range.max.max(rating.human) };
    }

    let mut used_cases = FxHashSet::default();
    let mut answers = Vec::new();
    for place in places(shots).into_iter().chain(PLACES_OF_SPARES) {
        // An answer that its raters disagree on teaches a score that nobody gave. Every call pays for its length.
        let unfitness =
            |answer: &RatedAnswer, human: f64| settle((human - range.at_share(place)).abs() + answer.spread / 2.0);
        let unused = rated.in_part(Part::Fit).filter(|(_, rating)| !used_cases.contains(&rating.case));
        let best = unused.min_by(|(one, ones), (other, others)| {
            let by_unfitness = unfitness(one, ones.human).total_cmp(&unfitness(other, others.human));
            by_unfitness.then(one.text.len().cmp(&other.text.len()))
        });
        let Some((answer, rating)) = best else { break };
        used_cases.insert(rating.case);
        answers.push(example_of(answer, rated.rubric()));
    }
    ensure!(answers.len() > shots as usize, ExamplesRefusal::TooFewCases { most: answers.len().saturating_sub(1) });
    Ok(RatedExamples { shots, prompt, answers })
}

/// Places on the range of the ratings, from 0 to 1.
fn places(shots: u32) -> Vec<f64> {
    if shots == 1 {
        return vec![0.5];
    }
    (0..shots).map(|shot| f64::from(shot) / f64::from(shots - 1)).collect()
}

fn example_of(answer: &RatedAnswer, rubric: &Rubric) -> RatedExample {
    let job = Job { case: &answer.case, ..answer.item.job };
    let input = Conversation::new(job, History::Own).judge_input(answer.text);
    let mut earlier = Vec::new();
    for Message { role, content } in &answer.case.context {
        let said = if *role == Role::Assistant { job.thinking.answer_in(content) } else { content.as_str() };
        earlier.push(Message::new(*role, said));
    }
    let mut standards: Vec<&str> = vec![input.reference.as_deref().unwrap_or_default(), input.checklist];
    standards.retain(|text| !text.is_empty());

    // A judge that copies a score between the steps would be asked again.
    let mut scores = IndexMap::new();
    for dimension in &rubric.dimensions {
        let Some(mean) = answer.by_dimension.get(&dimension.name) else { continue };
        let Scale { min, max } = dimension.scale();
        let steps = settle((mean - min) / dimension.step).round();
        scores.insert(dimension.name.clone(), settle(min + steps * dimension.step).min(max));
    }
    RatedExample {
        case: answer.case.id.clone(),
        description: answer.case.description.clone(),
        earlier,
        question: input.question.to_string(),
        reference: if standards.is_empty() { None } else { Some(standards.join("\n\n")) },
        answer: answer.text.to_owned(),
        scores,
    }
}

kinds! {
    enum ExamplesRefusal {
        NeedDimensions => {
            settings: [Shots],
            en: "{Shots} needs a run whose rubric has dimensions to score; leave it out",
            zh: "{Shots} 只适用于按维度打分的评测；请去掉",
        }
        TooFewCases { most: usize } => {
            settings: [Shots],
            en: "each example needs a rated case of its own in the fit part, which allows {Shots} {most} at the most",
            zh: "每个示例须来自挑选部分中不同的已评病例，因此 {Shots} 至多为 {most}",
        }
    }
}
