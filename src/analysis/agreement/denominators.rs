//! Holds a score such as `4/5` to its scale. It is never converted, since nothing says where the other scale begins.

use super::ratings::{Ratings, RawRating};
use crate::domain::notice::{Refusal, Result, kinds};
use crate::stats::Scale;

/// One side's ratings on a dimension.
pub struct SideScores<'a> {
    pub ratings: &'a Ratings,
    pub scores: Vec<&'a RawRating>,
}

/// Without a declared scale, the top is the highest of the other scores and denominators.
pub fn check(dimension: &str, declared: Option<Scale>, sides: &[SideScores]) -> Result<()> {
    if sides.iter().any(|side| side.scores.is_empty()) {
        return Ok(());
    }
    for (position, side) in sides.iter().enumerate() {
        let others =
            sides.iter().enumerate().filter(|(other, _)| *other != position).flat_map(|(_, side)| &side.scores);
        let highest = others.map(|rating| rating.out_of.unwrap_or(rating.score.ceil())).fold(f64::MIN, f64::max);
        let top = declared.map_or(highest, |scale| scale.max);
        for rating in &side.scores {
            let Some(out_of) = rating.out_of.filter(|&out_of| out_of != top) else { continue };
            let (dimension, score) = (dimension.to_owned(), rating.score);
            let refusal = match declared {
                Some(_) => DenominatorRefusal::OtherDenominator { dimension, score, out_of, top },
                None => DenominatorRefusal::UnknownTop { dimension, score, out_of, top },
            };
            return Err(Refusal::new(refusal).context(side.ratings.place_of(rating)));
        }
    }
    Ok(())
}

kinds! {
    enum DenominatorRefusal {
        OtherDenominator { dimension: String, score: f64, out_of: f64, top: f64 } => {
            en: "{dimension} is {score}/{out_of}, but its scale goes up to {top}; write the score on that scale, or \
                 correct --scale",
            zh: "{dimension} 的值是 {score}/{out_of}，但其量程的最高分是 {top}；请按该量程填写，或改正 --scale",
        }
        UnknownTop { dimension: String, score: f64, out_of: f64, top: f64 } => {
            en: "{dimension} is {score}/{out_of}, but the other side's scores go up to {top}; give the scale with \
                 --scale or --rubric",
            zh: "{dimension} 的值是 {score}/{out_of}，而另一方的分数最高为 {top}；请用 --scale 或 --rubric 给出量程",
        }
    }
}
