//! The agreement study as tables for the terminal.

use super::console::{header, show as say, show_table};
use super::figures::{NONE, inline, number, p_value, stacked};
use crate::analysis::agreement::{Agreement, JudgeResult};
use crate::domain::manifest::LEXICAL;
use crate::stats::significance::ALPHA;
use crate::text::names::first_few;

pub fn show(agreement: &Agreement) {
    say(&format!(
        "{} of {} human ratings matched a judge's score.",
        agreement.ratings.matched, agreement.ratings.human
    ));
    for results in agreement.results.chunk_by(|a, b| a.judge == b.judge) {
        show_judge(results);
        show_bias(results);
    }
    show_ceiling_and_floor(agreement);
    show_judge_pairs(agreement);
    show_corrected(agreement);
    say(&format!("\nThe rule: {}", agreement.rule));
}

pub fn show_judge(results: &[JudgeResult]) {
    let judge = &results[0].judge;
    let remark = if judge == LEXICAL { " (a weak baseline)" } else { "" };
    say(&format!("\n{judge}{remark} against the raters, with 95% intervals"));
    let row = |it: &JudgeResult| {
        let spearmans = [&it.item.correlations, &it.within_case.correlations, &it.system.correlations]
            .map(|it| stacked(&it.spearman, 2));
        let pairs = &it.system.pairs;
        let alt_test = it.alt_test.as_ref().and_then(|test| test.passed.zip(test.winning_rate));
        let rest = [
            if pairs.total == 0 { NONE.to_owned() } else { format!("{} of {}", pairs.agreeing, pairs.total) },
            number(it.item.kappa_quadratic.value, 2),
            format!("{}\n{}", number(it.item.exact.value, 2), number(it.item.within_one.value, 2)),
            number(it.item.mean_error.value, 2),
            alt_test.map_or(NONE.to_owned(), |(passed, rate)| {
                format!("{}\n{rate:.2}", if passed { "passed" } else { "failed" })
            }),
        ];
        [it.dimension.clone(), it.n.to_string()].into_iter().chain(spearmans).chain(rest).collect()
    };
    let names = [
        "dimension",
        "answers",
        "Spearman\nper answer",
        "within\na case",
        "per\nmodel",
        "model pairs\nagreed",
        "kappa",
        "exact,\nwithin 1",
        "mean\nerror",
        "alt.\ntest",
    ];
    show_table(header(names), results.iter().map(row));
    results.iter().for_each(|it| say(&format!("  {}: {}", it.dimension, it.verdict.text)));
}

/// Bias is shown for the last dimension, which is the overall one if there are several.
fn show_bias(results: &[JudgeResult]) {
    let Some(JudgeResult { dimension, bias, .. }) = results.last() else { return };
    if let Some(length) = &bias.length {
        let finding = match length.difference.value.filter(|_| length.p.is_some_and(|p| p < ALPHA)) {
            Some(difference) if difference > 0.0 => "favours long answers more than the humans do",
            Some(_) => "favours long answers less than the humans do",
            None => "shows no clear liking for length beyond the humans'",
        };
        let [judge, human] = [&length.judge, &length.human].map(|it| number(it.value, 2));
        say(&format!("  In {dimension} it {finding} (Spearman with length {judge}, theirs {human})."));
    }
    let clear = bias.models.iter().filter(|it| it.p_adjusted.is_some_and(|p| p < ALPHA));
    let mut leanings: Vec<(f64, &str)> = clear.filter_map(|it| Some((it.favour.value?, it.model.as_str()))).collect();
    leanings.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    if !leanings.is_empty() {
        let leanings: Vec<String> = leanings.iter().map(|(favour, model)| format!("{model} {favour:+.2}")).collect();
        say(&format!("  In {dimension} it leans, beyond the humans, on: {}.", first_few(&leanings, 5)));
    }
    for it in bias.disagreements.iter().take(3) {
        say(&format!("  Far apart in {dimension}: {} (judge {:.2}, humans {:.2})", it.answer, it.judge, it.human));
    }
}

fn show_ceiling_and_floor(agreement: &Agreement) {
    if agreement.humans.iter().any(|it| it.shared_items > 0) {
        say("\nThe ceiling: raters against each other");
        let rows = agreement.humans.iter().map(|it| {
            let counts =
                [it.dimension.clone(), it.raters.to_string(), it.shared_items.to_string(), number(it.ceiling, 2)];
            let figures = [&it.alpha_ordinal, &it.ac2_quadratic, &it.icc_a1].map(|figure| stacked(figure, 2));
            counts.into_iter().chain(figures).chain([it.icc_items.to_string()]).collect()
        });
        let names = [
            "dimension",
            "raters",
            "shared\nanswers",
            "Spearman, one\nagainst the rest",
            "alpha,\nordinal",
            "AC2",
            "ICC(A,1)",
            "answers\nin ICC",
        ];
        show_table(header(names), rows);
    }
    if !agreement.baselines.is_empty() {
        say("\nThe floor: Spearman per answer without a judge");
        let rows = agreement.baselines.iter().map(|it| {
            let leads: Vec<String> =
                it.judge_lead.iter().map(|(judge, lead)| format!("{judge} {}", inline(lead, 2))).collect();
            vec![it.dimension.clone(), it.name.clone(), inline(&it.spearman, 2), leads.join("\n")]
        });
        show_table(header(["dimension", "by", "Spearman", "a judge's lead over it"]), rows);
    }
}

fn show_judge_pairs(agreement: &Agreement) {
    let pairs = &agreement.judge_pairs;
    if pairs.is_empty() {
        return;
    }
    let clear: Vec<_> = pairs.iter().filter(|pair| pair.p_adjusted.is_some_and(|p| p < ALPHA)).collect();
    say(&format!(
        "\nJudge against judge: {} of {} differences in Spearman per answer are beyond chance",
        clear.len(),
        pairs.len()
    ));
    if !clear.is_empty() {
        let rows = clear.iter().map(|it| {
            vec![it.dimension.clone(), it.a.clone(), it.b.clone(), inline(&it.difference, 2), p_value(it.p_adjusted)]
        });
        show_table(header(["dimension", "a", "b", "a minus b", "adjusted p"]), rows);
    }
}

/// Only where the humans rated a clear minority: otherwise their own mean says as much.
fn show_corrected(agreement: &Agreement) {
    let dimension = agreement.results.last().map(|result| &result.dimension);
    let shown: Vec<_> = agreement.corrected.iter().filter(|it| Some(&it.dimension) == dimension).collect();
    if shown.iter().all(|it| 5 * it.labelled > 4 * it.total) {
        return;
    }
    say(&format!(
        "\nEach model's {} on the humans' scale, if the rated answers are a random subset",
        shown[0].dimension
    ));
    let rows = shown.iter().map(|it| {
        let (model, rated) = (it.model.clone().unwrap_or_default(), format!("{}/{}", it.labelled, it.total));
        vec![it.judge.clone(), model, rated, number(Some(it.judge_mean), 2), inline(&it.estimate, 2)]
    });
    show_table(header(["judge", "model", "rated", "judge's mean", "corrected (95%)"]), rows);
}
