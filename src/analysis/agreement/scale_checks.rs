//! Holds both sides to one scale. A score is never converted, since nothing says how another scale was used.

use indexmap::IndexMap;

use super::intake::OffScale;
use super::ratings::{Ratings, RawRating, StatedScale};
use crate::domain::notice::{Notice, Refusal, Result, ensure, kinds};
use crate::stats::Scale;

/// Scores off the scale are no slips if there are this many, and they are at least one in `LARGE_SHARE`.
const FEWEST_OFF_SCALE: usize = 4;
const LARGE_SHARE: usize = 5;

/// One side's ratings on a dimension.
pub struct SideScores<'a> {
    pub ratings: &'a Ratings,
    pub scores: Vec<&'a RawRating>,
    /// What its headings state, each with the first rating under it.
    pub stated: Vec<(&'a StatedScale, &'a RawRating)>,
}

pub struct ScaleCheck<'a> {
    pub dimension: &'a str,
    pub declared: Option<Scale>,
    /// The scale that the run's judges were asked to use, which no flag can change.
    pub of_the_run: Option<Scale>,
    pub off_scale: OffScale,
}

impl ScaleCheck<'_> {
    pub fn check(&self, judges: &SideScores, humans: &SideScores) -> Result<()> {
        if judges.scores.is_empty() || humans.scores.is_empty() {
            return Ok(());
        }
        if let (Some(given), Some(judged)) = (self.declared, self.of_the_run) {
            let dimension = self.dimension.to_owned();
            ensure!(given == judged, ScaleRefusal::NotTheRuns { dimension, given: span(given), judged: span(judged) });
        }
        for (side, other) in [(judges, humans), (humans, judges)] {
            self.check_denominators(side, other)?;
            self.check_headings(side, other)?;
            self.check_share_off_scale(side)?;
        }
        Ok(())
    }

    fn advice(&self) -> Notice {
        match self.of_the_run {
            Some(_) => ScaleAdvice::RateOrGradeAgain.into(),
            None => ScaleAdvice::RateAgainOrGiveTheScale.into(),
        }
    }

    /// Without a declared scale, the top is the highest of the other scores and denominators.
    fn check_denominators(&self, side: &SideScores, other: &SideScores) -> Result<()> {
        let top = self.declared.map_or_else(|| other.top(), |scale| scale.max);
        for rating in &side.scores {
            let Some(out_of) = rating.out_of.filter(|&out_of| out_of != top) else { continue };
            let (dimension, score) = (self.dimension.to_owned(), rating.score);
            let refusal = match self.declared {
                Some(_) => ScaleRefusal::OtherDenominator { dimension, score, out_of, top, advice: self.advice() },
                None => ScaleRefusal::UnknownTop { dimension, score, out_of, top },
            };
            return Err(Refusal::new(refusal).context(side.ratings.place_of(rating)));
        }
        Ok(())
    }

    fn check_headings(&self, side: &SideScores, other: &SideScores) -> Result<()> {
        for &(stated, rating) in &side.stated {
            let (dimension, label) = (self.dimension.to_owned(), stated.label.clone());
            let refusal = if let Some(scale) = self.declared {
                if stated.max == scale.max && stated.min.is_none_or(|min| min == scale.min) {
                    continue;
                }
                ScaleRefusal::OtherStatedScale { label, dimension, scale: span(scale), advice: self.advice() }
            } else {
                // Scores need not reach the top of their scale, but they seldom all stay in its lower half.
                let top = other.top();
                let is_reached = if other.stated.is_empty() { top * 2.0 > stated.max } else { top == stated.max };
                if is_reached && top <= stated.max {
                    continue;
                }
                ScaleRefusal::UnconfirmedStatedScale { label, top }
            };
            return Err(Refusal::new(refusal).context(side.ratings.place_of(rating)));
        }
        Ok(())
    }

    /// What is left of scores on another scale is its lower end, which is no sample of them.
    fn check_share_off_scale(&self, side: &SideScores) -> Result<()> {
        let (Some(scale), OffScale::Drop) = (self.declared, self.off_scale) else { return Ok(()) };
        let mut by_rater: IndexMap<usize, Vec<&RawRating>> = IndexMap::new();
        for &rating in &side.scores {
            by_rater.entry(rating.rater).or_default().push(rating);
        }
        for scores in [&side.scores].into_iter().chain(by_rater.values()) {
            let off: Vec<&&RawRating> = scores.iter().filter(|rating| !scale.contains(rating.score)).collect();
            let (count, total) = (off.len(), scores.len());
            let are_many = count >= FEWEST_OFF_SCALE && count * LARGE_SHARE >= total;
            let are_most = count > 1 && count * 2 > total;
            if are_many || are_most {
                let (dimension, score, scale) = (self.dimension.to_owned(), off[0].score, span(scale));
                let advice = self.advice();
                let refusal = if total == side.scores.len() {
                    ScaleRefusal::ManyOffScale { dimension, score, count, total, scale, advice }
                } else {
                    let rater = side.ratings.raters[off[0].rater].clone();
                    ScaleRefusal::ManyOfARaterOffScale { dimension, score, rater, count, total, scale, advice }
                };
                return Err(Refusal::new(refusal).context(side.ratings.place_of(off[0])));
            }
        }
        Ok(())
    }
}

impl SideScores<'_> {
    fn top(&self) -> f64 {
        let of_scores = self.scores.iter().map(|rating| rating.out_of.unwrap_or(rating.score.ceil()));
        of_scores.chain(self.stated.iter().map(|(stated, _)| stated.max)).fold(f64::MIN, f64::max)
    }
}

fn span(scale: Scale) -> String {
    format!("{}-{}", scale.min, scale.max)
}

kinds! {
    enum ScaleAdvice {
        RateOrGradeAgain => {
            en: "write the ratings on the run's scale, or grade the answers again with a --rubric on the raters' scale",
            zh: "请按本次评测的量程填写评分，或用与评分者量程相同的 --rubric 重新评审这些回答",
        }
        RateAgainOrGiveTheScale => {
            en: "write both sides' scores on one scale; only if they are on one already, give it with --scale",
            zh: "请让双方按同一量程评分；只有双方的量程本就相同时，才用 --scale 给出它",
        }
    }
}

kinds! {
    enum ScaleRefusal {
        NotTheRuns { dimension: String, given: String, judged: String } => {
            en: "the run judged {dimension} on {judged}, and --scale or --rubric cannot make that {given}; leave the \
                 flag out, or name another dimension as in --scale NAME={given}. If the raters used {given}, write \
                 their ratings on {judged}, or grade the answers again with a --rubric on their scale",
            zh: "本次评测按 {judged} 评审 {dimension}，--scale 或 --rubric 不能把它改成 {given}；请去掉该选项，\
                 或参照 --scale NAME={given} 只指定其他维度。如果评分者用的是 {given}，请按 {judged} 填写评分，\
                 或用与其量程相同的 --rubric 重新评审这些回答",
        }
        OtherDenominator { dimension: String, score: f64, out_of: f64, top: f64, advice: Notice } => {
            en: "{dimension} is {score}/{out_of}, but its scale goes up to {top}; {advice}",
            zh: "{dimension} 的值是 {score}/{out_of}，但其量程的最高分是 {top}；{advice}",
        }
        UnknownTop { dimension: String, score: f64, out_of: f64, top: f64 } => {
            en: "{dimension} is {score}/{out_of}, but the other side's scores go up to {top}; if both sides used one \
                 scale, give the scale with --scale or --rubric",
            zh: "{dimension} 的值是 {score}/{out_of}，而另一方的分数最高为 {top}；如果双方的量程相同，\
                 请用 --scale 或 --rubric 给出量程",
        }
        OtherStatedScale { label: String, dimension: String, scale: String, advice: Notice } => {
            en: "`{label}` states another scale than {scale}, which is that of {dimension}. If the label is wrong, \
                 correct it. Otherwise {advice}",
            zh: "`{label}` 写明的量程与 {dimension} 的量程 {scale} 不同。如果是写错了，请改正；否则，{advice}",
        }
        UnconfirmedStatedScale { label: String, top: f64 } => {
            en: "`{label}` states a scale, but the other side's scores go up to {top}; if both sides used one scale, \
                 give the scale with --scale or --rubric",
            zh: "`{label}` 写明了量程，而另一方的分数最高为 {top}；如果双方的量程相同，请用 --scale 或 --rubric 给出量程",
        }
        ManyOffScale { dimension: String, score: f64, count: usize, total: usize, scale: String, advice: Notice } => {
            en: "{dimension} is {score}, and {count} of its {total} scores are off the scale {scale}, so they seem to \
                 be on another; {advice}. If they only mark what was not rated, leave those cells blank",
            zh: "{dimension} 为 {score}，该维度的 {total} 个分数中有 {count} 个超出量程 {scale}，看来用的是另一种量程；\
                 {advice}。如果这些数字只表示未评分，请把相应的单元格留空",
        }
        ManyOfARaterOffScale {
            dimension: String,
            score: f64,
            rater: String,
            count: usize,
            total: usize,
            scale: String,
            advice: Notice,
        } => {
            en: "{dimension} is {score}, and {count} of {rater}'s {total} scores on it are off the scale {scale}, so \
                 they seem to be on another; {advice}. If they only mark what was not rated, leave those cells blank",
            zh: "{dimension} 为 {score}，{rater} 在该维度的 {total} 个分数中有 {count} 个超出量程 {scale}，\
                 看来用的是另一种量程；{advice}。如果这些数字只表示未评分，请把相应的单元格留空",
        }
    }
}
