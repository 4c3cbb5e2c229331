//! Runs every analysis on the joined ratings, in parallel, and says what limits the results.

use rayon::prelude::*;

use super::document::{Agreement, FORMAT};
use super::humans::{self, HumanResult};
use super::intake::Intake;
use super::joined::JoinedRatings;
use super::judge::{self, JudgeResult};
use super::options::AgreementOptions;
use super::verdict::{ENOUGH_MODELS, TrustRule};
use super::{baselines, corrected, judge_pairs, next_steps};
use crate::analysis::score::FEW_CASES;
use crate::domain::notice::{Notice, kinds};

/// How often [`analyse`] reports progress: on each dimension for the humans, each judge and each pair of judges.
pub fn steps(joined: &JoinedRatings) -> usize {
    let judges = joined.judges.len();
    let pairs_of_judges = judges * (judges - 1) / 2;
    joined.dimensions.len() * (1 + judges + pairs_of_judges)
}

pub fn analyse(
    joined: &JoinedRatings,
    intake: Intake,
    options: AgreementOptions,
    step_done: &(dyn Fn() + Sync),
) -> Agreement {
    let bootstrap = options.bootstrap;
    let dimensions = || joined.dimensions.par_iter();
    let judges = || (0..joined.judges.len()).into_par_iter();

    let humans: Vec<HumanResult> = dimensions()
        .map(|dimension| {
            let result = humans::against_each_other(joined, dimension, bootstrap);
            step_done();
            result
        })
        .collect();
    let results: Vec<JudgeResult> = judges()
        .flat_map(|judge| {
            dimensions().zip(&humans).filter_map(move |(dimension, humans)| {
                let result = judge::against_humans(joined, dimension, judge, humans, options);
                step_done();
                result
            })
        })
        .collect();
    let baselines = dimensions().flat_map_iter(|dimension| baselines::of(joined, dimension, bootstrap)).collect();
    let judge_pairs: Vec<_> =
        dimensions().flat_map_iter(|dimension| judge_pairs::of(joined, dimension, bootstrap, step_done)).collect();
    let corrected = judges()
        .flat_map(|judge| {
            dimensions().flat_map_iter(move |dimension| corrected::by_model(joined, dimension, judge, bootstrap.seed))
        })
        .collect();

    let mut agreement = Agreement {
        format: FORMAT,
        next_steps: next_steps::of(&results, &humans, &judge_pairs, &[]),
        results,
        humans,
        baselines,
        judge_pairs,
        corrected,
        warnings: intake.warnings(),
        ratings: intake,
        rule: TrustRule::Thresholds.into(),
        resamples: bootstrap.resamples,
        seed: bootstrap.seed,
        protocol: None,
        example: false,
        is_of_several_runs: false,
    };
    let cautions = cautions(&agreement);
    agreement.warnings.extend(cautions.into_iter().map(Notice::from));
    agreement
}

fn cautions(agreement: &Agreement) -> Vec<AgreementCaution> {
    let mut cautions = Vec::new();
    let most_models = agreement.results.iter().map(|result| result.system.models.len()).max();
    if let Some(models) = most_models
        && (2..ENOUGH_MODELS).contains(&models)
    {
        cautions.push(AgreementCaution::FewModels { models });
    }
    let most_cases = agreement.results.iter().map(|result| result.cases).max();
    if let Some(cases) = most_cases
        && cases < FEW_CASES
    {
        cautions.push(AgreementCaution::FewRatedCases { cases, enough: FEW_CASES });
    }
    if agreement.humans.iter().all(|humans| humans.shared_items == 0) {
        cautions.push(AgreementCaution::NothingRatedTwice);
    }
    if agreement.corrected.iter().any(|corrected| corrected.labelled < corrected.total) {
        cautions.push(AgreementCaution::CorrectionNeedsRandomSubset);
    }
    cautions
}

kinds! {
    enum AgreementCaution {
        FewModels { models: usize } => {
            en: "With only {models} models a rank correlation across models proves little; go by the pairs of models \
                 on which judge and humans agree.",
            zh: "只有 {models} 个模型时，模型间的等级相关说明不了多少问题；请以评审与评分者排序一致的模型对为准。",
        }
        FewRatedCases { cases: usize, enough: usize } => {
            en: "Only {cases} cases were rated; below {enough} cases the intervals are rough.",
            en_if_one: (cases, "Only {cases} case was rated; below {enough} cases the intervals are rough."),
            zh: "只有 {cases} 个病例有人工评分；少于 {enough} 个时区间较粗略。",
        }
        NothingRatedTwice => {
            en: "No answer was rated by two people, so it is unknown how well people agree with each other.",
            zh: "没有回答由两人评过，因此无法知道评分者彼此是否一致。",
        }
        CorrectionNeedsRandomSubset => {
            en: "Corrected scores hold only if the rated answers are a random subset of each model's answers.",
            zh: "只有当已评的回答是从各模型的回答中随机抽取的，校正后的分数才成立。",
        }
    }
}
