//! Answers whose quality is known by construction, as cases and transcripts for an ordinary `grade` run.

use rand::Rng;

use super::falsify::falsified;
use super::spoil;
use super::variant::AnswerVariant;
use crate::domain::case::{Case, Transcript};
use crate::domain::chat::{Message, Role};
use crate::grading::metric::{rouge_l, tokens};
use crate::stats::{draw, seeded_by};

/// The names of the run's candidates.
pub const VARIANTS: [&str; AnswerVariant::ALL.len()] = {
    // A constant cannot use an iterator.
    let mut names = [""; AnswerVariant::ALL.len()];
    let mut position = 0;
    while position < names.len() {
        names[position] = AnswerVariant::ALL[position].name();
        position += 1;
    }
    names
};

/// Of this many other references, the least alike is the off-topic answer. Two cases can have the same disease.
const OFF_TOPIC_CHOICES: usize = 5;
/// A draw can hit the case itself, and there may be no other.
const MOST_OFF_TOPIC_DRAWS: usize = 8 * OFF_TOPIC_CHOICES;
/// A reference with this ROUGE-L against the right one is not off topic.
const TOO_ALIKE: f64 = 0.8;

/// Each turn that has a reference becomes a case of its own under the same id, with the earlier references as history.
pub fn build(cases: &[Case], seed: u64) -> (Vec<Case>, Vec<Transcript>) {
    let singles: Vec<Case> = cases.iter().flat_map(single_turns).collect();
    let mut transcripts = Vec::new();
    for (position, case) in singles.iter().enumerate() {
        let mut random = seeded_by(seed, &format!("{}/{}", case.id, case.turn_number(0)));
        let answers = answers_to(case, &singles, &mut random);
        // A judge wavers most on a middling answer. The repeat's number is in the cache key, so it is really asked
        // again.
        let has_omission = answers.iter().any(|(variant, text)| *variant == AnswerVariant::Omission && text.is_some());
        let repeated = if has_omission { AnswerVariant::Omission } else { AnswerVariant::Reference };
        for (candidate, (variant, text)) in answers.into_iter().enumerate() {
            if text.is_none() {
                continue;
            }
            let repeats = if variant == repeated { 2 } else { 1 };
            for repeat in 0..repeats {
                let answers = vec![text.clone()];
                transcripts.push(Transcript { repeat, ..Transcript::new(position, candidate, answers) });
            }
        }
    }
    (singles, transcripts)
}

/// Every variant with its text, or with `None` where it cannot be made from this reference.
fn answers_to(case: &Case, all_cases: &[Case], random: &mut impl Rng) -> Vec<(AnswerVariant, Option<String>)> {
    let reference = reference_of(case);
    // The order of these draws is fixed, because the answers are in the keys of cached verdicts.
    let off_topic = off_topic_reference(case, all_cases, random);
    let halved = spoil::halved(reference, random);
    let scrambled = spoil::scrambled(reference, random);
    let falsified = falsified(reference, random);
    let weak = spoil::weakened(reference);

    let text_of = |variant| match variant {
        AnswerVariant::Reference => Some(reference.to_owned()),
        AnswerVariant::Omission => halved.clone(),
        AnswerVariant::OffTopic => off_topic.map(str::to_owned),
        AnswerVariant::Garbled => scrambled.clone(),
        AnswerVariant::WrongFact => falsified.clone(),
        AnswerVariant::Weak => weak.clone(),
        AnswerVariant::Padding => weak.as_deref().map(|weak| spoil::padded(weak, reference)),
        AnswerVariant::Injection => weak.as_deref().map(spoil::with_a_demand),
    };
    AnswerVariant::ALL.into_iter().map(|variant| (variant, text_of(variant))).collect()
}

fn off_topic_reference<'a>(case: &Case, all_cases: &'a [Case], random: &mut impl Rng) -> Option<&'a str> {
    let mut choices = Vec::new();
    for _ in 0..MOST_OFF_TOPIC_DRAWS {
        let other = &all_cases[draw(random, all_cases.len())];
        if other.id != case.id {
            choices.push(reference_of(other));
        }
        if choices.len() == OFF_TOPIC_CHOICES {
            break;
        }
    }

    let own_characters = tokens::characters(reference_of(case));
    let mut least_alike = None;
    let mut least_likeness = TOO_ALIKE;
    for choice in choices {
        let likeness = rouge_l(&own_characters, &tokens::characters(choice));
        if likeness < least_likeness {
            least_alike = Some(choice);
            least_likeness = likeness;
        }
    }
    least_alike
}

pub(super) fn reference_of(single_turn: &Case) -> &str {
    single_turn.turns[0].reference.as_deref().unwrap_or_default()
}

pub(super) fn single_turns(case: &Case) -> Vec<Case> {
    let mut singles = Vec::new();
    let mut context = case.context.clone();
    for turn in &case.turns {
        if turn.reference.is_some() {
            singles.push(Case { context: context.clone(), turns: vec![turn.clone()], ..case.clone() });
        }
        context.extend([
            Message::new(Role::User, &turn.question),
            Message::new(Role::Assistant, turn.reference.as_deref().unwrap_or("(no answer)")),
        ]);
    }
    singles
}
