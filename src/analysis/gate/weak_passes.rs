//! A gate that was met on the scores of a judge who is flat, though not by the rule that fails gates.

use crate::analysis::score::FlatScores;
use crate::domain::notice::{Listed, Notice, kinds};

/// What is to be said of a gate that was met, if any of these judges is flat. `what` names the gate and the model.
pub fn weak_pass<'a>(what: Notice, flat_scores: impl Iterator<Item = &'a FlatScores>) -> Option<Notice> {
    let mut causes = Vec::new();
    for &FlatScores { ref judge, alike, answers, is_of_a_member, .. } in flat_scores {
        let judge = judge.clone();
        causes.push(if is_of_a_member {
            Flatness::OfAMember { judge, alike, answers }
        } else {
            Flatness::OfTheJudge { judge, alike, answers }
        });
    }
    if causes.is_empty() {
        return None;
    }
    Some(WeakPass::OnFlatScores { what, causes: Listed::all(causes) }.into())
}

kinds! {
    enum Flatness {
        OfTheJudge { judge: String, alike: usize, answers: usize } => {
            en: "{judge} gave the same scores to {alike} of {answers} answers",
            zh: "{judge} 给 {answers} 个回答中的 {alike} 个评了相同的分数",
        }
        OfAMember { judge: String, alike: usize, answers: usize } => {
            en: "the jury's member {judge} gave the same scores to {alike} of {answers} answers",
            zh: "评审团成员 {judge} 给 {answers} 个回答中的 {alike} 个评了相同的分数",
        }
    }
}

kinds! {
    enum WeakPass {
        OnFlatScores { what: Notice, causes: Listed<Flatness> } => {
            en: "{what}, but on scores that hardly vary: {causes}",
            zh: "{what}，但所依据的分数几乎没有差别：{causes}",
        }
    }
}
