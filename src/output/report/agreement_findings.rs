//! What an agreement study found, in a few words: for the first screen, and for the organiser of a rating study.

use serde_json::{Value, json};

use super::figures::{self, FigureUnit};
use super::layout::TableCell;
use super::phrases::value_with_interval;
use crate::analysis::agreement::{Fitness, JudgeResult, SavedAgreement, TrustLevel};
use crate::domain::criteria::COVERAGE;
use crate::domain::rubric::{OVERALL, Rubric};
use crate::output::strings::Strings;

const MOST_DIMENSIONS_NAMED: usize = 5;

/// The short answer to whether a judge can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JudgeStanding {
    NoJudge,
    Unchecked,
    Checked(TrustLevel),
    /// The judge is fit in the main score, but not in every dimension.
    InPart,
    FailedAudit,
    AuditIncomplete,
    NotDisqualified,
    /// The judges have different standings.
    Mixed,
}

impl JudgeStanding {
    pub fn key(self) -> &'static str {
        match self {
            Self::NoJudge => "trust_no_judge",
            Self::Unchecked => "trust_unchecked",
            Self::Checked(TrustLevel::SingleAnswers) => "trust_single_answers",
            Self::Checked(TrustLevel::RankModels) => "trust_rank_models",
            Self::Checked(TrustLevel::Neither) => "trust_neither",
            Self::Checked(TrustLevel::TooFewRatings) => "trust_too_few_ratings",
            Self::InPart => "trust_in_part",
            Self::FailedAudit => "trust_failed_audit",
            Self::AuditIncomplete => "trust_audit_incomplete",
            Self::NotDisqualified => "trust_not_disqualified",
            Self::Mixed => "trust_mixed",
        }
    }
}

pub struct JudgeFinding {
    pub standing: JudgeStanding,
    pub sentences: Vec<String>,
}

/// Gives `None` if the study is not of this judge.
pub fn of_judge(
    study: &SavedAgreement,
    judge: &str,
    rubric: Option<&Rubric>,
    strings: &Strings,
) -> Option<JudgeFinding> {
    let results: Vec<&JudgeResult> = study.agreement.results.iter().filter(|result| result.judge == judge).collect();
    let main = *results.iter().rfind(|result| ranks_the_models(result)).or(results.last())?;
    let level = main.verdict.label;

    let mut weak = Vec::new();
    for result in &results {
        if result.verdict.label == TrustLevel::Neither && level != TrustLevel::Neither {
            weak.push(strings.rated(&result.dimension, rubric));
        }
    }
    let mut unrated = Vec::new();
    for dimension in rubric.iter().flat_map(|rubric| &rubric.dimensions) {
        if results.iter().all(|result| result.dimension != dimension.name) {
            unrated.push(strings.dimension(dimension));
        }
    }

    let for_ranking = fitness_in_words(main.verdict.rank_models, strings);
    let for_single_answers = fitness_in_words(main.verdict.single_answers, strings);
    let mut sentences = vec![
        how_it_was_checked(study, main, rubric, strings),
        strings.fill("judge_uses", &[("rank", &for_ranking), ("single", &for_single_answers)]),
    ];
    if !weak.is_empty() {
        sentences.push(strings.fill("judge_weak_in", &[("metrics", &strings.list(&weak, MOST_DIMENSIONS_NAMED))]));
    }
    if !unrated.is_empty() {
        let names = strings.list(&unrated, MOST_DIMENSIONS_NAMED);
        sentences.push(strings.fill("judge_unrated_in", &[("metrics", &names)]));
    }

    let is_fit = matches!(level, TrustLevel::SingleAnswers | TrustLevel::RankModels);
    let has_exceptions = !weak.is_empty() || !unrated.is_empty();
    let standing = if study.agreement.example {
        JudgeStanding::Unchecked
    } else if is_fit && has_exceptions {
        JudgeStanding::InPart
    } else {
        JudgeStanding::Checked(level)
    };
    Some(JudgeFinding { standing, sentences })
}

/// Such a result is a judge's main one. A judge without one has its last as the main one.
pub fn ranks_the_models(result: &JudgeResult) -> bool {
    result.dimension == OVERALL || result.dimension == COVERAGE
}

fn how_it_was_checked(
    study: &SavedAgreement,
    main: &JudgeResult,
    rubric: Option<&Rubric>,
    strings: &Strings,
) -> String {
    let humans = study.agreement.humans.iter().find(|humans| humans.dimension == main.dimension);
    strings.fill(
        if study.agreement.example { "judge_checked_example" } else { "judge_checked" },
        &[
            ("judge", &strings.judge(&main.judge)),
            ("answers", &figures::count(main.n)),
            ("raters", &humans.map_or(0, |humans| humans.raters)),
            ("metric", &strings.rated(&main.dimension, rubric)),
            ("figure", &value_with_interval(&main.item.correlations.spearman, FigureUnit::Plain, strings)),
        ],
    )
}

pub fn fitness_in_words(fitness: Fitness, strings: &Strings) -> &str {
    strings.get(match fitness {
        Fitness::Yes => "finding_yes",
        Fitness::No => "finding_no",
        Fitness::Unclear => "finding_unclear",
        Fitness::Untested => "finding_untested",
    })
}

/// Gives a row for each judge and dimension, for the organiser of a rating study.
pub fn agreement_in_brief(study: &SavedAgreement, rubric: &Rubric, strings: &Strings) -> Vec<Value> {
    let mut rows = Vec::new();
    for result in &study.agreement.results {
        let humans = study.agreement.humans.iter().find(|humans| humans.dimension == result.dimension);
        let alpha = humans.map(|humans| humans.alpha_ordinal.clone()).unwrap_or_default();
        rows.push(json!({
            "judge": strings.judge(&result.judge),
            "dimension": strings.rated(&result.dimension, Some(rubric)),
            "n": result.n,
            "spearman": TableCell::figure(&result.item.correlations.spearman, FigureUnit::Plain),
            "alpha": TableCell::figure(&alpha, FigureUnit::Plain),
            "can_rank": fitness_in_words(result.verdict.rank_models, strings),
            "can_grade": fitness_in_words(result.verdict.single_answers, strings),
        }));
    }
    rows
}
