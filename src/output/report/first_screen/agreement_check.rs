//! What an agreement study shows about a judge, dimension by dimension.

use indexmap::IndexMap;

use crate::analysis::agreement::{FINDING, Leaning, MET, Outlook};
use crate::analysis::conclusions::{AgreementCheck, DimensionCheck, JudgeAnswer};
use crate::domain::rubric::Rubric;
use crate::output::report::agreement_findings::{outlook_in_words, why_out_of_date};
use crate::output::report::figures::{self, FigureUnit};
use crate::output::report::phrases::value_with_interval;
use crate::output::strings::Strings;

const MOST_DIMENSIONS_NAMED: usize = 6;

/// Answers "can it be trusted?" by this study alone.
pub fn in_brief(check: &AgreementCheck, strings: &Strings) -> String {
    strings.owned(match (check.answer, check.leaning()) {
        (JudgeAnswer::Yes, _) if check.ranks() => "trust_single_answers",
        (JudgeAnswer::Yes, _) => "trust_only_single_answers",
        (JudgeAnswer::Partly, _) if check.only_ranks() => "trust_rank_models",
        (JudgeAnswer::Partly, _) => "trust_partly",
        (JudgeAnswer::No, _) => "trust_neither",
        (JudgeAnswer::TooFew, Some(Leaning::Yes)) => "trust_leans_yes",
        (JudgeAnswer::TooFew, Some(Leaning::No)) => "trust_leans_no",
        (JudgeAnswer::TooFew, None) => "trust_too_few_ratings",
        (JudgeAnswer::Unchecked, _) => "trust_unchecked",
    })
}

/// The figures of an agreement that is out of date are left to its own section.
pub fn in_full(check: &AgreementCheck, rubric: Option<&Rubric>, strings: &Strings) -> Vec<String> {
    if let Some(cause) = check.out_of_date {
        return vec![why_out_of_date(cause, strings)];
    }
    let name = |dimension: &str| strings.rated(dimension, rubric);
    let for_ranking = findings(check, |rated| rated.rank_models, rubric, strings);
    let for_single_answers = findings(check, |rated| rated.single_answers, rubric, strings);
    let mut sentences = vec![
        how_it_was_checked(check, rubric, strings),
        strings.sentences([
            strings.fill("judge_can_rank", &[("findings", &for_ranking)]),
            strings.fill("judge_can_grade", &[("findings", &for_single_answers)]),
        ]),
    ];

    let mut offsets = Vec::new();
    for rated in check.dimensions.iter().filter(|rated| rated.is_offset) {
        offsets.push(format!("{} {}", name(&rated.dimension), FigureUnit::Plain.difference(rated.mean_error)));
    }
    if !offsets.is_empty() {
        sentences.push(strings.fill("judge_offsets", &[("offsets", &strings.list(offsets, MOST_DIMENSIONS_NAMED))]));
    }
    if !check.unrated.is_empty() {
        let names = strings.list(check.unrated.iter().map(|dimension| name(dimension)), MOST_DIMENSIONS_NAMED);
        sentences.push(strings.fill("judge_unrated_in", &[("metrics", &names)]));
    }
    sentences
}

fn how_it_was_checked(check: &AgreementCheck, rubric: Option<&Rubric>, strings: &Strings) -> String {
    // Ratings of single criteria or key points are not of answers, and are counted only where there are no others.
    let (of_points, of_answers): (Vec<&DimensionCheck>, Vec<&DimensionCheck>) =
        check.dimensions.iter().partition(|rated| rated.dimension == MET || rated.dimension == FINDING);
    let key = if check.example {
        "judge_rated_example"
    } else if of_answers.is_empty() {
        "judge_rated_points"
    } else {
        "judge_rated"
    };
    let counted = if of_answers.is_empty() { of_points } else { of_answers };
    let answers = range(counted.iter().map(|rated| rated.answers));
    let raters = range(counted.iter().map(|rated| rated.raters));
    let judge = strings.judge(&check.judge);
    let mut sentences = vec![strings.fill(key, &[("judge", &judge), ("answers", &answers), ("raters", &raters)])];
    if let Some(headline) = check.headline()
        && headline.spearman.value.is_some()
    {
        let metric = strings.rated(&headline.dimension, rubric);
        let figure = value_with_interval(&headline.spearman, FigureUnit::Plain, strings);
        sentences.push(strings.fill("judge_correlation", &[("metric", &metric), ("figure", &figure)]));
    }
    strings.sentences(sentences)
}

/// Dimensions can differ in how many answers and raters they have.
fn range(counts: impl Iterator<Item = usize> + Clone) -> String {
    let least = counts.clone().min().unwrap_or_default();
    let most = counts.max().unwrap_or_default();
    if least == most { figures::count(most) } else { format!("{}–{}", figures::count(least), figures::count(most)) }
}

/// Gives one finding if all dimensions have it, and otherwise each finding with its dimensions.
fn findings(
    check: &AgreementCheck,
    outlook_of: impl Fn(&DimensionCheck) -> Outlook,
    rubric: Option<&Rubric>,
    strings: &Strings,
) -> String {
    let mut by_finding: IndexMap<&str, Vec<String>> = IndexMap::new();
    for rated in &check.dimensions {
        let finding = outlook_in_words(outlook_of(rated), strings);
        by_finding.entry(finding).or_default().push(strings.rated(&rated.dimension, rubric));
    }
    if by_finding.len() == 1 && check.unrated.is_empty() {
        return by_finding.into_keys().collect();
    }
    let mut parts = Vec::new();
    for (finding, names) in by_finding {
        let metrics = strings.list(names, MOST_DIMENSIONS_NAMED);
        parts.push(strings.fill("finding_in", &[("finding", &finding), ("metrics", &metrics)]));
    }
    parts.join(strings.get("finding_joiner"))
}
