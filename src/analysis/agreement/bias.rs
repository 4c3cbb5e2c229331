//! Where a judge leans beyond the humans, and each model's mean with that lean taken out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::AnswerKey;
use super::contrast::contrast;
use super::judge::by_model;
use super::study::{Match, Sheet, Study};
use crate::stats::bootstrap::{Bootstrap, Cases, Figure};
use crate::stats::ppi::{Judged, corrected_mean};
use crate::stats::significance::holm;
use crate::stats::{Estimate, Scale, settle};

const DISAGREEMENTS_LISTED: usize = 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bias {
    /// `None` unless the answers' texts are known.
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
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Corrected {
    pub judge: String,
    pub dimension: String,
    pub model: Option<String>,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub judge_mean: f64,
    /// Answers with a human rating, out of those that the judge scored.
    pub labelled: usize,
    pub total: usize,
    /// How far the judge was relied on, from 0 to 1.
    pub lambda: f64,
}

pub fn find(matches: &[Match], cases: &Cases, scale: Scale, bootstrap: Bootstrap) -> Bias {
    let with_length: Vec<_> =
        matches.iter().filter_map(|it| Some((it.answer.case, [it.judge, it.human, it.answer.length?]))).collect();
    let length = (!with_length.is_empty()).then(|| contrast(&with_length, bootstrap));
    let gap = |it: &Match| settle((it.judge - it.human).abs());
    let mut apart: Vec<&Match> = matches.iter().filter(|it| gap(it) > 0.0).collect();
    apart.sort_by(|a, b| gap(b).total_cmp(&gap(a)));
    let listed = apart.iter().take(DISAGREEMENTS_LISTED);
    Bias {
        length: length.map(|it| LengthBias { judge: it.first, human: it.second, difference: it.difference, p: it.p }),
        models: favoured(matches, cases, scale, bootstrap),
        disagreements: listed
            .map(|it| Disagreement { answer: it.answer.key.clone(), judge: it.judge, human: it.human })
            .collect(),
    }
}

fn favoured(matches: &[Match], cases: &Cases, scale: Scale, bootstrap: Bootstrap) -> Vec<ModelBias> {
    let models = by_model(matches, cases);
    if models.len() < 2 {
        return Vec::new();
    }
    let errors: Vec<Vec<(usize, f64)>> =
        models.values().map(|rows| rows.iter().map(|(case, it)| (*case, it.judge - it.human)).collect()).collect();
    let mut draws = bootstrap.run(cases.count, |weights| -> Vec<Figure> {
        let add =
            |(n, sum): (f64, f64), &(case, error): &(usize, f64)| (n + weights[case], sum + weights[case] * error);
        let sums: Vec<(f64, f64)> = errors.iter().map(|rows| rows.iter().fold((0.0, 0.0), add)).collect();
        let (all, all_sum) = sums.iter().fold((0.0, 0.0), |total, own| (total.0 + own.0, total.1 + own.1));
        let favour = |&(n, sum): &(f64, f64)| match n > 0.0 && n < all {
            true => Ok(sum / n - (all_sum - sum) / (all - n)),
            false => Err("there is no other model to compare with"),
        };
        sums.iter().map(favour).collect()
    });
    let adjusted = holm(&draws.iter().map(|draws| draws.p_value()).collect::<Vec<_>>());
    let biases = models.keys().zip(&mut draws).zip(adjusted);
    biases
        .map(|((model, draws), p_adjusted)| ModelBias {
            model: (*model).to_owned(),
            favour: draws.estimate(scale.of_differences()),
            p_adjusted,
        })
        .collect()
}

pub fn corrected(study: &Study, sheet: &Sheet, judge: usize, seed: u64) -> Vec<Corrected> {
    let mut models: BTreeMap<&Option<String>, Vec<Judged>> = BTreeMap::new();
    for (at, answer) in study.answers.iter().enumerate() {
        if let Some(score) = sheet.judge(judge, at) {
            models.entry(&answer.key.model).or_default().push(Judged {
                case: answer.case,
                judge: score,
                human: sheet.human_mean(at),
            });
        }
    }
    let of_model = |(model, answers): (&Option<String>, Vec<Judged>)| {
        let labelled = answers.iter().filter(|it| it.human.is_some()).count();
        let (estimate, lambda) = match labelled {
            0 => (Estimate::undefined("no answer of this model was rated"), 0.0),
            _ => corrected_mean(&answers, sheet.scale, seed),
        };
        Corrected {
            judge: study.judges[judge].clone(),
            dimension: sheet.name.clone(),
            model: model.clone(),
            estimate,
            judge_mean: answers.iter().map(|it| it.judge).sum::<f64>() / answers.len() as f64,
            labelled,
            total: answers.len(),
            lambda,
        }
    };
    models.into_iter().map(of_model).collect()
}
