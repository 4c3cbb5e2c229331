//! Finds the judged answer that a human rating is of, where the judges' file leaves out the turn, the model or the
//! repeat. What the humans' file leaves out was settled as it was read.

use rustc_hash::FxHashMap;

use super::answer_key::{AnswerKey, are_given_and_differ};
use super::ratings::Ratings;
use crate::domain::notice::{Notice, Refusal, Result, Verbatim, bail, kinds};

/// For each answer that humans rated, the judges' key for it, or its own if they have none.
pub fn matching_keys<'a>(humans: &'a Ratings, judges: &'a Ratings) -> Result<Vec<&'a AnswerKey>> {
    let mut judged_by_case: FxHashMap<&str, Vec<(usize, &AnswerKey)>> = FxHashMap::default();
    for (position, key) in judges.answers.keys().enumerate() {
        judged_by_case.entry(&key.case).or_default().push((position, key));
    }

    let mut matching = Vec::with_capacity(humans.answers.len());
    let mut rated_by_judged: FxHashMap<&AnswerKey, &AnswerKey> = FxHashMap::default();
    for (position, rated) in humans.answers.keys().enumerate() {
        let of_the_case = judged_by_case.get(rated.case.as_str()).into_iter().flatten().copied();
        let fits = |&(position, judged): &(usize, &AnswerKey)| {
            let may_be_the_repeat = rated.repeat == judged.repeat || judges.answers_without_repeat.contains(&position);
            may_be_the_repeat && may_be_the_same(rated, judged)
        };
        let mut fitting = of_the_case.filter(fits).map(|(_, judged)| judged);
        let Some(judged) = fitting.next() else {
            matching.push(rated);
            continue;
        };
        if let Some(another) = fitting.next() {
            let column = telling_column(judged, another);
            let refusal = Refusal::new(AmbiguousRating::FitsSeveralAnswers { rated: rated.clone(), column });
            return Err(refusal.context(first_place_of(position, humans)));
        }
        if let Some(other) = rated_by_judged.insert(judged, rated)
            && !(may_be_the_same(rated, other) && rated.repeat == other.repeat)
        {
            let column = telling_column(rated, other);
            bail!(AmbiguousRating::JudgesCannotTellApart { one: rated.clone(), other: other.clone(), column });
        }
        matching.push(judged);
    }
    Ok(matching)
}

/// Whether two keys of one case differ in nothing that both of them give, their repeats aside.
fn may_be_the_same(one: &AnswerKey, other: &AnswerKey) -> bool {
    one.point == other.point
        && !are_given_and_differ(&one.turn, &other.turn)
        && !are_given_and_differ(&one.model, &other.model)
}

/// The column that would tell two answers apart.
pub fn telling_column(one: &AnswerKey, other: &AnswerKey) -> &'static str {
    if one.model != other.model {
        "model"
    } else if one.turn != other.turn {
        "turn"
    } else {
        "repeat"
    }
}

/// An answer whose cells are all blank has no rating, and so no known place.
fn first_place_of(answer: usize, ratings: &Ratings) -> Notice {
    match ratings.scores.iter().find(|rating| rating.answer == answer) {
        Some(rating) => ratings.place_of(rating),
        None => Verbatim(String::new()).into(),
    }
}

kinds! {
    pub enum AmbiguousRating {
        NeedsTextOrColumn { rated: AnswerKey, column: &'static str } => {
            en: "{rated} fits several of the judged answers; give the answer's text as `answer`, or add a `{column}` \
                 column",
            zh: "“{rated}”对应评审评过的多个回答；请在 `answer` 列给出回答的文本，或添加 `{column}` 列",
        }
        TextSettlesNothing { rated: AnswerKey, column: &'static str } => {
            en: "{rated} fits several of the judged answers, and its text is not that of just one; add a `{column}` \
                 column",
            zh: "“{rated}”对应评审评过的多个回答，凭其文本也无法确定是哪一个；请添加 `{column}` 列",
        }
        FitsSeveralAnswers { rated: AnswerKey, column: &'static str } => {
            en: "{rated} fits several of the judged answers; add a `{column}` column",
            zh: "“{rated}”对应评审评过的多个回答；请添加 `{column}` 列",
        }
        JudgesCannotTellApart { one: AnswerKey, other: AnswerKey, column: &'static str } => {
            en: "the humans rated both {one} and {other}, which the judges' file does not tell apart; add a `{column}` \
                 column to it",
            zh: "评分者分别评了“{one}”和“{other}”，而评审的文件没有区分二者；请在该文件中添加 `{column}` 列",
        }
    }
}
