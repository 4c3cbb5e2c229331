//! Whether a judge puts the models in the same order as the humans do.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::correlations::{CorrelationEstimates, FEWEST_PAIRS};
use super::joined::MatchedAnswer;
use crate::stats::bootstrap::{Bootstrap, Cases, SIGNED_UNIT};
use crate::stats::correlation::Correlations;
use crate::stats::significance::{is_beyond_chance, paired_test};
use crate::stats::{clustered, settle};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PerModel {
    #[serde(flatten)]
    pub correlations: CorrelationEstimates,
    pub models: Vec<ModelMeans>,
    pub pairs: ModelPairs,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ModelMeans {
    pub model: String,
    pub n: usize,
    pub judge: f64,
    pub human: f64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ModelPairs {
    pub total: usize,
    /// The pairs that both sides put in the same order, or that both tie.
    pub agreeing: usize,
    /// The pairs that the humans tell apart beyond chance.
    pub clear: usize,
    /// The clear pairs that the judge orders the same way.
    pub clear_agreeing: usize,
}

/// The scores of one of a model's answers.
pub struct ModelRow {
    /// The position of its case among the weights of a resample.
    pub case: usize,
    pub judge: f64,
    pub human: f64,
}

pub fn rows_by_model<'a>(matches: &[MatchedAnswer<'a>], cases: &Cases) -> BTreeMap<&'a str, Vec<ModelRow>> {
    let mut models: BTreeMap<&str, Vec<ModelRow>> = BTreeMap::new();
    for (matched, &case) in matches.iter().zip(&cases.of_row) {
        let row = ModelRow { case, judge: matched.judge, human: matched.human };
        models.entry(matched.answer.model()).or_default().push(row);
    }
    models
}

pub fn of(matches: &[MatchedAnswer], cases: &Cases, bootstrap: Bootstrap) -> PerModel {
    let by_model = rows_by_model(matches, cases);
    let [spearman, pearson, kendall] = bootstrap.estimates(cases.count, SIGNED_UNIT, |weights| {
        if by_model.len() < FEWEST_PAIRS {
            return [Err("fewer than three models"); 3];
        }
        let means: Vec<(f64, f64)> = by_model.values().filter_map(|rows| weighted_means(rows, weights)).collect();
        Correlations::of(&means, FEWEST_PAIRS).to_array()
    });

    let equal_weights = vec![1.0; cases.count];
    let mut models = Vec::new();
    let mut human_means = Vec::new();
    for (&model, rows) in &by_model {
        let (judge, human) = weighted_means(rows, &equal_weights).expect("every model has a row");
        models.push(ModelMeans { model: model.to_owned(), n: rows.len(), judge, human });
        human_means.push(human_means_by_case(rows));
    }
    let pairs = count_pairs(&models, &human_means);
    PerModel { correlations: CorrelationEstimates { spearman, pearson, kendall }, models, pairs }
}

/// The judge's mean and the humans'. Returns `None` if none of the model's cases was drawn.
fn weighted_means(rows: &[ModelRow], case_weights: &[f64]) -> Option<(f64, f64)> {
    let mut total_weight = 0.0;
    let mut judge_sum = 0.0;
    let mut human_sum = 0.0;
    for row in rows {
        let weight = case_weights[row.case];
        total_weight += weight;
        judge_sum += weight * row.judge;
        human_sum += weight * row.human;
    }
    if total_weight == 0.0 {
        return None;
    }
    Some((settle(judge_sum / total_weight), settle(human_sum / total_weight)))
}

fn human_means_by_case(rows: &[ModelRow]) -> BTreeMap<usize, f64> {
    let mut means = BTreeMap::new();
    for of_case in rows.chunk_by(|one, next| one.case == next.case) {
        let sum: f64 = of_case.iter().map(|row| row.human).sum();
        means.insert(of_case[0].case, sum / of_case.len() as f64);
    }
    means
}

fn count_pairs(models: &[ModelMeans], human_means: &[BTreeMap<usize, f64>]) -> ModelPairs {
    let mut pairs = ModelPairs::default();
    for one in 0..models.len() {
        for other in 0..one {
            let judge_order = models[one].judge.total_cmp(&models[other].judge);
            let human_order = models[one].human.total_cmp(&models[other].human);
            let agrees = judge_order == human_order;
            let is_clear = differ_beyond_chance(&human_means[one], &human_means[other]);
            pairs.total += 1;
            if agrees {
                pairs.agreeing += 1;
            }
            if is_clear {
                pairs.clear += 1;
            }
            if is_clear && agrees {
                pairs.clear_agreeing += 1;
            }
        }
    }
    pairs
}

/// Takes two models' means by case.
fn differ_beyond_chance(one: &BTreeMap<usize, f64>, other: &BTreeMap<usize, f64>) -> bool {
    let differences = one.iter().filter_map(|(case, mean)| Some((case, mean - other.get(case)?)));
    is_beyond_chance(paired_test(&clustered(differences)))
}
