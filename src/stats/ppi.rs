//! Prediction-powered inference for a mean: PPI++ (Angelopoulos, Duchi and Zrnic 2023), with the case as the unit.

use super::cluster::Cluster;
use super::estimate::Estimate;
use super::interval::{LEAST_VARIANCE, mean_interval, score_interval};
use super::quantiles::t_975;
use super::scale::Scale;

/// With fewer, the correction is tuned on noise and its interval is too short.
const FEWEST_RATED_CASES: usize = 10;

/// A judge whose scores vary less tells nothing about the answers.
const LEAST_JUDGE_VARIANCE: f64 = 1e-12;

/// An answer that the judge scored. It is "rated" if humans scored it too.
pub struct Judged {
    pub case: usize,
    pub judge: f64,
    pub human: Option<f64>,
}

/// The mean that humans would give to all the answers, and the weight that the judge was given. `answers` must be
/// sorted by case, and the rated ones be a random subset.
pub fn corrected_mean(answers: &[Judged], scale: Scale, seed: u64) -> (Estimate, f64) {
    let rated_cases = cases_with_rating(answers, |_| true);
    let all_are_rated = answers.iter().all(|answer| answer.human.is_some());
    if all_are_rated || rated_cases < FEWEST_RATED_CASES {
        return (human_mean_alone(answers, scale, seed), 0.0);
    }

    let means = SampleMeans::new(answers);
    let weight = judge_weight(answers, &means);
    // Summing each case's influence first keeps the dependence between its turns, rated or not.
    let mut squares = 0.0;
    for case in by_case(answers) {
        let case_influence: f64 = case.iter().map(|answer| influence(answer, &means, weight)).sum();
        squares += case_influence.powi(2);
    }
    if squares < LEAST_VARIANCE {
        return (human_mean_alone(answers, scale, seed), 0.0);
    }

    let variance = squares * rated_cases as f64 / (rated_cases - 1) as f64;
    let mean = (means.human + weight * (means.judge_on_unrated - means.judge_on_rated)).clamp(scale.min, scale.max);
    let half_width = t_975(rated_cases) * variance.sqrt();
    let mut low = mean - half_width;
    let mut high = mean + half_width;
    if is_crowded_at_an_end(answers, scale) {
        let [skewed_low, skewed_high] = score_interval(mean, variance, scale, rated_cases);
        low = low.min(skewed_low);
        high = high.max(skewed_high);
    }
    (Estimate::new(mean, Some([low.max(scale.min), high.min(scale.max)])), weight)
}

/// The sizes and mean scores of the two samples: the rated answers and the unrated ones.
#[derive(Default)]
struct SampleMeans {
    rated_count: f64,
    unrated_count: f64,
    human: f64,
    judge_on_rated: f64,
    judge_on_unrated: f64,
}

impl SampleMeans {
    fn new(answers: &[Judged]) -> Self {
        let rated_count = rated_scores(answers).count() as f64;
        let unrated_count = answers.len() as f64 - rated_count;
        let mut means = Self { rated_count, unrated_count, ..Self::default() };
        for (judge, human) in rated_scores(answers) {
            means.judge_on_rated += judge / rated_count;
            means.human += human / rated_count;
        }
        let unrated = answers.iter().filter(|answer| answer.human.is_none());
        means.judge_on_unrated = unrated.map(|answer| answer.judge).sum::<f64>() / unrated_count;
        means
    }
}

/// The weight from 0 to 1 that gives the corrected mean its least variance. The paper calls it lambda.
fn judge_weight(answers: &[Judged], means: &SampleMeans) -> f64 {
    let SampleMeans { rated_count, unrated_count, judge_on_rated, judge_on_unrated, human: human_mean } = *means;
    let count = rated_count + unrated_count;
    let judge_mean = (judge_on_rated * rated_count + judge_on_unrated * unrated_count) / count;
    let judge_variance = answers.iter().map(|answer| (answer.judge - judge_mean).powi(2)).sum::<f64>() / (count - 1.0);
    if judge_variance < LEAST_JUDGE_VARIANCE {
        return 0.0;
    }
    let products = rated_scores(answers).map(|(judge, human)| (judge - judge_on_rated) * (human - human_mean));
    let covariance = products.sum::<f64>() / rated_count;
    (covariance / ((1.0 + rated_count / unrated_count) * judge_variance)).clamp(0.0, 1.0)
}

/// How far one answer moves the corrected mean.
fn influence(answer: &Judged, means: &SampleMeans, weight: f64) -> f64 {
    match answer.human {
        Some(human) => (human - means.human - weight * (answer.judge - means.judge_on_rated)) / means.rated_count,
        None => weight * (answer.judge - means.judge_on_unrated) / means.unrated_count,
    }
}

/// A symmetric interval needs enough cases away from each end of the scale, as it does for a share.
fn is_crowded_at_an_end(answers: &[Judged], scale: Scale) -> bool {
    cases_with_rating(answers, |rating| rating != scale.min) < FEWEST_RATED_CASES
        || cases_with_rating(answers, |rating| rating != scale.max) < FEWEST_RATED_CASES
}

fn human_mean_alone(answers: &[Judged], scale: Scale, seed: u64) -> Estimate {
    let clusters = by_case(answers).map(|case| case.iter().filter_map(|answer| answer.human).collect::<Cluster>());
    mean_interval(clusters.collect(), scale, seed)
}

/// Counts the cases that have a human rating for which `is_wanted` holds.
fn cases_with_rating(answers: &[Judged], is_wanted: impl Fn(f64) -> bool) -> usize {
    by_case(answers).filter(|case| case.iter().any(|answer| answer.human.is_some_and(&is_wanted))).count()
}

fn by_case(answers: &[Judged]) -> impl Iterator<Item = &[Judged]> {
    answers.chunk_by(|left, right| left.case == right.case)
}

/// The judge's and the humans' score of each rated answer.
fn rated_scores(answers: &[Judged]) -> impl Iterator<Item = (f64, f64)> {
    answers.iter().filter_map(|answer| Some((answer.judge, answer.human?)))
}
