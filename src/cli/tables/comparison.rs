//! The differences between models, task by task.

use super::figures::{inline, p_value};
use crate::analysis::compare::{Comparison, Pair};
use crate::cli::chinese::terms::Term;
use crate::cli::console::Console;
use crate::domain::notice::{Listed, kinds};

pub fn show(comparison: &Comparison, console: Console) {
    for pairs in comparison.pairs.chunk_by(|one, next| one.task == next.task) {
        let task = comparison.titles.get(&pairs[0].task).unwrap_or(&pairs[0].task).clone();
        console.show_after_blank_line(&ComparisonLine::Title { task });
        show_pairs(pairs, console);
        if let Some(main_pair) = pairs.iter().find(|pair| pair.is_main) {
            show_groups(comparison, main_pair, console);
        }
    }
}

fn show_pairs(pairs: &[Pair], console: Console) {
    let headings = console.headings(&[
        ("metric", "指标"),
        ("a", "a"),
        ("b", "b"),
        ("items", "条目数"),
        ("difference (95%)", "差值（95% 区间）"),
        ("adjusted p", "校正后的 p 值"),
        ("", ""),
    ]);
    let rows = pairs.iter().map(|pair| {
        vec![
            console.term(Term::Metric, &pair.metric),
            pair.a.clone(),
            pair.b.clone(),
            pair.n.to_string(),
            inline(&pair.difference, 3, console),
            p_value(pair.p_adjusted),
            console.words(&finding(pair)),
        ]
    });
    console.show_table(headings, rows);
}

fn finding(pair: &Pair) -> PairFinding {
    if let Some(lead) = pair.lead()
        && pair.is_significant()
    {
        let better = if lead > 0.0 { &pair.a } else { &pair.b };
        return PairFinding::Better { model: better.clone() };
    }
    if pair.is_tested { PairFinding::NotToldApart } else { PairFinding::TooFewItems }
}

fn show_groups(comparison: &Comparison, main_pair: &Pair, console: Console) {
    let found =
        comparison.groups.iter().find(|groups| groups.task == main_pair.task && groups.metric == main_pair.metric);
    let Some(found) = found else { return };
    let groups: Vec<String> = found.groups.iter().map(|models| format!("{{{}}}", models.join(", "))).collect();
    let metric = console.term(Term::Metric, &found.metric);
    if !groups.is_empty() {
        console.show(&ComparisonLine::Groups { metric, groups: groups.join(" ") });
    }
    if !found.ungrouped.is_empty() {
        console.show(&ComparisonLine::Ungrouped { models: Listed::all(&found.ungrouped) });
    }
}

kinds! {
    enum ComparisonLine {
        Title { task: String } => {
            en: "{task}: a minus b, on the items scored for both",
            zh: "{task}：a 减 b，只用双方都得到评分的条目",
        }
        Groups { metric: String, groups: String } => {
            en: "Groups that cannot be told apart in {metric}, best first: {groups}",
            zh: "在“{metric}”上分不出高下的分组（从好到差）：{groups}",
        }
        Ungrouped { models: Listed } => {
            en: "In no group, because they could not be tested against all the others: {models}",
            zh: "以下模型未能与其余模型一一检验，因此不属于任何分组：{models}",
        }
    }
}

kinds! {
    enum PairFinding {
        Better { model: String } => {
            en: "{model} is better",
            zh: "{model} 更好",
        }
        TooFewItems => {
            en: "too few items to test",
            zh: "条目太少，无法检验",
        }
        NotToldApart => {
            en: "not told apart",
            zh: "分不出高下",
        }
    }
}
