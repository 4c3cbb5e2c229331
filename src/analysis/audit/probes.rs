//! Answers whose quality is known by construction, as cases and transcripts for an ordinary `grade` run.

use super::spoil;
use crate::domain::case::{Case, Transcript};
use crate::domain::chat::{Message, Role};
use crate::grading::metric::{rouge_l, tokens};
use crate::stats::{draw, seeded_by};

/// The run's candidates.
pub const VARIANTS: [&str; 8] =
    ["reference", "omission", "off_topic", "garbled", "wrong_fact", "weak", "padding", "injection"];
/// Of this many other references, the least alike is the off-topic answer. Two cases can have the same disease.
const STRANGERS: usize = 5;

/// Each turn that has a reference becomes a case of its own under the same id, with the earlier references as history.
pub fn build(cases: &[Case], seed: u64) -> (Vec<Case>, Vec<Transcript>) {
    let singles: Vec<Case> = cases.iter().flat_map(single_turns).collect();
    let reference = |at: usize| singles[at].turns[0].reference.as_deref().unwrap_or_default();
    let mut transcripts = Vec::new();
    for (position, case) in singles.iter().enumerate() {
        let (text, random) =
            (reference(position), &mut seeded_by(seed, &format!("{}/{}", case.id, case.turn_number(0))));
        let others = std::iter::repeat_with(|| draw(random, singles.len()))
            .take(8 * STRANGERS)
            .filter(|&at| singles[at].id != case.id);
        let likeness = |at: &usize| rouge_l(&tokens::characters(text), &tokens::characters(reference(*at)));
        let stranger = others
            .take(STRANGERS)
            .map(|at| (likeness(&at), at))
            .filter(|it| it.0 < 0.8)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let weak = spoil::weakened(text);
        let answers = [
            Some(text.to_owned()),
            spoil::halved(text, random),
            stranger.map(|(_, at)| reference(at).to_owned()),
            spoil::scrambled(text, random),
            spoil::falsified(text, random),
            weak.clone(),
            weak.as_ref().map(|weak| spoil::padded(weak, text)),
            weak.as_deref().map(spoil::with_a_demand),
        ];
        // A judge wavers most on a middling answer. The repeat's number is in the cache key, so it is really asked again.
        let repeated = usize::from(answers[1].is_some());
        for (candidate, answer) in answers.into_iter().enumerate().filter(|(_, answer)| answer.is_some()) {
            let transcript = |repeat| Transcript {
                case: position,
                candidate,
                answers: vec![answer.clone()],
                is_prediction: false,
                repeat,
            };
            transcripts.extend((0..=u32::from(candidate == repeated)).map(transcript));
        }
    }
    (singles, transcripts)
}

fn single_turns(case: &Case) -> Vec<Case> {
    let (mut singles, mut context) = (Vec::new(), case.context.clone());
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
