//! Draws a study's sample from a run's answers, and deals it out to the raters.

use indexmap::IndexSet;

use super::study::{BlindedAnswer, Design, FORMAT, Rater, Study};
use super::{blinding, rater_names};
use crate::analysis::agreement::AnswerKey;
use crate::analysis::score::{Item, Scored};
use crate::domain::case::language_of;
use crate::domain::notice::{Context, Result, ensure, kinds};
use crate::stats::{sample, seeded_by};
use crate::store::secret::secret;

const MOST_ANSWERS: usize = 20_000;

pub fn draw(run: &Scored, design: &Design, earlier_raters: &[String]) -> Result<(Study, Vec<BlindedAnswer>)> {
    let manifest = &run.plan.manifest;
    let judging = manifest.judging.as_ref().context(DesignRefusal::RunHasNoJudge)?;
    ensure!(!manifest.is_an_audit(), DesignRefusal::RunIsAnAudit);
    let names = rater_names::checked(&design.raters, earlier_raters)?;
    ensure!((1..=MOST_ANSWERS).contains(&design.size), DesignRefusal::SizeOutOfRange { most: MOST_ANSWERS });
    ensure!((0.0..=1.0).contains(&design.overlap), DesignRefusal::OverlapIsNoShare);

    let items = balanced_sample(run, design);
    ensure!(!items.is_empty(), DesignRefusal::NothingIsScored);
    let raters = deal(&items, &names, design);
    ensure!(raters.iter().all(|rater| !rater.order.is_empty()), DesignRefusal::RaterWithoutAnswers);

    let study = Study {
        format: FORMAT,
        seed: design.seed,
        language: design.language.unwrap_or_else(|| language_of(run.plan.cases.iter())),
        rubric: judging.rubric.clone(),
        answers: items.iter().map(|item| answer_key(item)).collect(),
        raters,
    };
    Ok((study, blinding::blind(run, &items, &design.blind_names)))
}

/// Takes equally many from each model, in turn, so that every beginning of the sample is balanced too.
fn balanced_sample<'a>(run: &'a Scored, design: &Design) -> Vec<&'a Item<'a>> {
    let mut drawn: Vec<(usize, &Item)> = Vec::new();
    for (candidate, model) in run.plan.manifest.candidates.iter().enumerate() {
        let scored: Vec<&Item> =
            run.items.iter().filter(|item| item.job.candidate == candidate && item.scores.is_some()).collect();
        let mut random = seeded_by(design.seed, &format!("model/{model}"));
        for (round, position) in sample(&mut random, scored.len(), design.size).into_iter().enumerate() {
            drawn.push((round, scored[position]));
        }
    }
    drawn.sort_by_key(|(round, _)| *round);
    drawn.into_iter().take(design.size).map(|(_, item)| item).collect()
}

/// Every rater gets the beginning of the sample, and a part of the rest.
fn deal(items: &[&Item], names: &IndexSet<&str>, design: &Design) -> Vec<Rater> {
    let shared = (design.overlap * items.len() as f64).round() as usize;
    // The rest is dealt model by model, so that no rater's taste is confounded with one model.
    let mut rest: Vec<usize> = (shared..items.len()).collect();
    rest.sort_by_key(|&position| items[position].job.candidate);

    let mut raters = Vec::new();
    for (seat, &name) in names.iter().enumerate() {
        let dealt = rest.iter().copied().skip(seat).step_by(names.len());
        let answers: Vec<usize> = (0..shared).chain(dealt).collect();
        let mut random = seeded_by(design.seed, &format!("rater/{name}"));
        let shuffled = sample(&mut random, answers.len(), answers.len());
        raters.push(Rater {
            name: name.to_owned(),
            // No seed may be able to repeat a rater's secret.
            token: secret(),
            is_revoked: false,
            order: shuffled.into_iter().map(|position| answers[position]).collect(),
        });
    }
    raters
}

fn answer_key(item: &Item) -> AnswerKey {
    AnswerKey {
        case: item.job.case.id.clone(),
        turn: Some(item.turn()),
        model: Some(item.job.model.to_owned()),
        repeat: item.job.repeat,
        point: 0,
    }
}

kinds! {
    enum DesignRefusal {
        RunHasNoJudge => {
            en: "the run has no judge, so there is nothing to check by rating",
            zh: "此评测没有评审，因此没有需要用人工评分检验的内容",
        }
        RunIsAnAudit => {
            en: "an audit's answers are made by rule; rate a run of real models",
            zh: "评审模型检验所用的回答是按规则生成的；请对真实模型的评测进行人工评分",
        }
        NothingIsScored => {
            en: "the run has no scored answer yet",
            zh: "此评测还没有已评分的回答",
        }
        SizeOutOfRange { most: usize } => {
            settings: [StudySize],
            en: "{StudySize} must be from 1 to {most}",
            zh: "{StudySize} 必须在 1 到 {most} 之间",
        }
        OverlapIsNoShare => {
            settings: [Overlap],
            en: "{Overlap} must be a share from 0 to 1",
            zh: "{Overlap} 必须是 0 到 1（即 100%）之间的比例",
        }
        RaterWithoutAnswers => {
            settings: [StudySize, Overlap],
            en: "some raters would get no answer; raise {StudySize} or {Overlap}",
            zh: "有的评分者会分不到回答；请提高 {StudySize} 或 {Overlap}",
        }
    }
}
