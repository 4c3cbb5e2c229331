//! Where a judge leans beyond the humans: towards long answers, towards one model, and on single answers.

use serde::{Deserialize, Serialize};

use super::answer_key::AnswerKey;
use super::correlations::{Contrast, ContrastRow, contrast};
use super::joined::MatchedAnswer;
use super::per_model::{ModelRow, rows_by_model};
use crate::stats::bootstrap::{Bootstrap, Cases, Figure};
use crate::stats::significance::holm;
use crate::stats::{Cluster, Estimate, Scale, settle};

const DISAGREEMENTS_LISTED: usize = 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bias {
    /// This is `None` unless the answers' texts are known.
    pub length: Option<LengthBias>,
    pub models: Vec<ModelBias>,
    pub disagreements: Vec<Disagreement>,
}

/// Spearman correlations with the answer's length.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LengthBias {
    pub judge: Estimate,
    pub human: Estimate,
    pub difference: Estimate,
    pub p: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ModelBias {
    pub model: String,
    /// The judge's mean error on this model, minus that on all others.
    pub favour: Estimate,
    pub p_adjusted: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Disagreement {
    #[serde(flatten)]
    pub answer: AnswerKey,
    pub judge: f64,
    pub human: f64,
    /// The words of the claim that was rated. They are shown at once, and never stored.
    #[serde(skip)]
    pub claim: Option<String>,
}

pub fn of(matches: &[MatchedAnswer], cases: &Cases, scale: Scale, bootstrap: Bootstrap) -> Bias {
    Bias {
        length: length_bias(matches, bootstrap),
        models: model_biases(matches, cases, scale, bootstrap),
        disagreements: widest_disagreements(matches),
    }
}

fn length_bias(matches: &[MatchedAnswer], bootstrap: Bootstrap) -> Option<LengthBias> {
    let mut rows = Vec::new();
    for MatchedAnswer { answer, judge, human, .. } in matches {
        if let Some(length) = answer.length {
            rows.push(ContrastRow { case: answer.case, first: *judge, second: *human, common: length });
        }
    }
    if rows.is_empty() {
        return None;
    }
    let Contrast { first, second, difference, p } = contrast(&rows, bootstrap);
    Some(LengthBias { judge: first, human: second, difference, p })
}

fn model_biases(matches: &[MatchedAnswer], cases: &Cases, scale: Scale, bootstrap: Bootstrap) -> Vec<ModelBias> {
    let models = rows_by_model(matches, cases);
    if models.len() < 2 {
        return Vec::new();
    }
    let mut draws_by_model = bootstrap.run(cases.count, |weights| {
        let errors: Vec<Cluster> = models.values().map(|rows| weighted_errors(rows, weights)).collect();
        favours(&errors)
    });
    let p_values: Vec<Option<f64>> = draws_by_model.iter().map(|draws| draws.p_value()).collect();
    let adjusted = holm(&p_values);

    let mut biases = Vec::new();
    for (position, &model) in models.keys().enumerate() {
        biases.push(ModelBias {
            model: model.to_owned(),
            favour: draws_by_model[position].estimate(scale.of_differences()),
            p_adjusted: adjusted[position],
        });
    }
    biases
}

fn weighted_errors(rows: &[ModelRow], case_weights: &[f64]) -> Cluster {
    let mut errors = Cluster::default();
    for row in rows {
        let weight = case_weights[row.case];
        errors.count += weight;
        errors.sum += weight * (row.judge - row.human);
    }
    errors
}

/// Each model's mean error, minus that of all the others together.
fn favours(errors_by_model: &[Cluster]) -> Vec<Figure> {
    let mut all = Cluster::default();
    for &errors in errors_by_model {
        all.merge(errors);
    }
    let favour = |own: &Cluster| {
        if own.count > 0.0 && own.count < all.count {
            Ok(own.sum / own.count - (all.sum - own.sum) / (all.count - own.count))
        } else {
            Err("there is no other model to compare with")
        }
    };
    errors_by_model.iter().map(favour).collect()
}

fn widest_disagreements(matches: &[MatchedAnswer]) -> Vec<Disagreement> {
    let gap = |matched: &MatchedAnswer| settle(matched.error().abs());
    let mut apart: Vec<&MatchedAnswer> = matches.iter().filter(|matched| gap(matched) > 0.0).collect();
    apart.sort_by(|one, other| gap(other).total_cmp(&gap(one)));
    apart
        .into_iter()
        .take(DISAGREEMENTS_LISTED)
        .map(|matched| Disagreement {
            answer: matched.answer.key.clone(),
            judge: matched.judge,
            human: matched.human,
            claim: None,
        })
        .collect()
}
