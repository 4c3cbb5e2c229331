//! What a tuning tried, chose and found.

use std::path::PathBuf;

use indicatif::HumanCount;

use super::figures::{NONE, inline, money, number, p_value};
use crate::analysis::tuning::{JudgeOnBothParts, TuningResult, VariantResult};
use crate::cli::chinese::terms::Term;
use crate::cli::console::Console;
use crate::domain::notice::kinds;

pub fn show(result: &TuningResult, console: Console) {
    let metric = console.term(Term::Dimension, &result.metric);
    let (answers, cases) = (result.fit.answers, result.fit.cases.len());
    console.show_after_blank_line(&TuningLine::FitPart { metric, answers, cases });
    show_variants(result, console);

    let (answers, cases) = (result.held_out.answers, result.held_out.cases.len());
    console.show_after_blank_line(&TuningLine::HeldOutPart { answers, cases, uses: result.held_out_uses });
    show_held_out(result, console);
    console.show(&result.conclusion);

    if let Some(check) = &result.calibration {
        console.show_after_blank_line(&TuningLine::Calibration {
            raw: number(Some(check.raw_error), 2),
            calibrated: number(Some(check.calibrated_error), 2),
            change: inline(&check.change, 2, console),
            constant: number(Some(check.constant_error), 2),
        });
    }
    if let Some(why) = &result.why_no_calibration {
        console.show_after_blank_line(why);
    }
    let calls = &result.calls;
    let spent = money(calls.spent, result.currency.as_deref());
    console.show(&TuningLine::Calls { sent: calls.sent, cached: calls.cached, failed: calls.failed, spent });
}

fn show_variants(result: &TuningResult, console: Console) {
    let headings = console.headings(&[
        ("variant", "方案"),
        ("", ""),
        ("Spearman", "Spearman"),
        ("scored", "已评分"),
        ("cost of\n1,000 answers", "每千个回答\n的费用"),
        ("tokens of\n1,000 answers", "每千个回答\n的 token 数"),
    ]);
    let rows = result.variants.iter().map(|variant| {
        vec![
            variant.name.clone(),
            standing(variant, result, console),
            number(variant.fit.spearman.value, 2),
            format!("{}/{}", variant.fit.scored, variant.fit.total),
            money(variant.cost.cost_per_1000, result.currency.as_deref()),
            variant.cost.tokens_per_1000.map_or(NONE.to_owned(), |tokens| HumanCount(tokens as u64).to_string()),
        ]
    });
    console.show_table(headings, rows);
    if result.variants.iter().any(|variant| variant.judges.len() > 1 && !variant.current) {
        console.show(&TuningLine::AboutJuries);
    }
}

fn standing(variant: &VariantResult, result: &TuningResult, console: Console) -> String {
    let mut labels = Vec::new();
    if variant.current {
        labels.push(console.choose("current", "现有"));
    }
    if variant.name == result.chosen.variant.name {
        labels.push(console.choose("chosen", "选中"));
    }
    if !variant.complete {
        labels.push(console.choose("incomplete", "未评完"));
    }
    labels.join(&console.choose(", ", "、"))
}

fn show_held_out(result: &TuningResult, console: Console) {
    let row_of = |JudgeOnBothParts { variant, held_out }: &JudgeOnBothParts| {
        vec![
            variant.name.clone(),
            standing(variant, result, console),
            inline(&held_out.spearman, 2, console),
            format!("{}/{}", held_out.scored, held_out.total),
        ]
    };
    let mut rows = vec![row_of(&result.chosen)];
    if !result.chosen.variant.current {
        rows.push(row_of(&result.current));
    }
    let headings = console.headings(&[
        ("variant", "方案"),
        ("", ""),
        ("Spearman (95%)", "Spearman（95% 区间）"),
        ("scored", "已评分"),
    ]);
    console.show_table(headings, rows);
    if let Some(difference) = &result.difference {
        let difference = inline(difference, 2, console);
        console.show(&TuningLine::Difference { difference, p: p_value(result.p_adjusted) });
    }
}

pub fn show_where(result: &TuningResult, path: PathBuf, console: Console) {
    let name = result.profile_of.clone();
    console.show_beside_json(&TuningLine::Profile { name, path });
}

kinds! {
    enum TuningLine {
        FitPart { metric: String, answers: usize, cases: usize } => {
            en: "The variant is chosen by {metric} on the fit part: {answers} answers of {cases} cases. The best \
                 figure here is too high, since it was picked for being high.",
            zh: "挑选部分：{cases} 个病例的 {answers} 个回答，按{metric}比较。这里最高的数字偏高，因为它正是因为高才被选中的。",
        }
        AboutJuries => {
            en: "A jury is chosen only if it leads the best single judge by more than a standard error.",
            zh: "只有领先最好的单个评审一个标准误以上，才会选用评审团。",
        }
        HeldOutPart { answers: usize, cases: usize, uses: usize } => {
            en: "The choice is tested on the held-out part: {answers} answers of {cases} other cases. Comparisons \
                 made on them so far: {uses}.",
            zh: "留出部分：另外 {cases} 个病例的 {answers} 个回答，只用于检验，累计用于 {uses} 次比较。",
        }
        Difference { difference: String, p: String } => {
            en: "Chosen minus current: {difference}; adjusted p: {p}.",
            zh: "选中的减现有的：{difference}；校正后的 p 值：{p}。",
        }
        Calibration { raw: String, calibrated: String, change: String, constant: String } => {
            en: "The profile has a calibration. On the held-out part, the mean distance from the raters' score is \
                 {raw} without it and {calibrated} with it, a change of {change}. If every answer simply got the \
                 raters' mean, it would be {constant}. A calibration does nothing for ranking.",
            zh: "评审方案含有分数校准。在留出部分上，与人工评分的平均差距在校准前为 {raw}，校准后为 {calibrated}，变化为 {change}。\
                 作为对照，不用评审、所有回答一律给人工评分的平均分，差距为 {constant}。校准对排名没有帮助。",
        }
        Calls { sent: usize, cached: usize, failed: usize, spent: String } => {
            en: "Calls: {sent} sent, {cached} reused, {failed} failed. Spent on these variants: {spent}.",
            zh: "调用：发送 {sent} 次，复用 {cached} 次，失败 {failed} 次。这些方案的花费：{spent}。",
        }
        Profile { name: String, path: PathBuf } => {
            en: "The profile of {name}, for --judge-profile: {path}",
            zh: "{name} 的评审方案，可用于 --judge-profile：{path}",
        }
    }
}
