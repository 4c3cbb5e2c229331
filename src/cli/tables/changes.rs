//! The answers that changed most since the baseline, task by task.

use crate::analysis::compare::{Change, Changes, ModelChanges, Side};
use crate::cli::chinese::terms::Term;
use crate::cli::console::Console;
use crate::domain::notice::kinds;
use crate::stats::rounded;
use crate::text::excerpt::excerpt;

const MOST_DROPS: usize = 10;
const MOST_GAINS: usize = 3;
const MOST_GROUNDS: usize = 3;
const LONGEST_ID: usize = 20;
const LONGEST_ANSWER: usize = 24;
const LONGEST_GROUND: usize = 40;
/// A failure's message ends with its cause.
const LONGEST_FAILURE: usize = 120;

pub fn show(changes: &Changes, console: Console) {
    for of_model in &changes.by_model {
        let ModelChanges { worse, no_longer_scored, better, newly_scored, run, .. } = of_model;
        console.show_after_blank_line(&ChangesLine::Title {
            model: of_model.model.clone(),
            baseline: of_model.baseline.clone(),
            task: run.plan.manifest.title_of(of_model.task).to_owned(),
            metric: console.term(Term::Metric, of_model.measure.name),
            worse: worse.len(),
            better: better.len(),
            unchanged: of_model.unchanged,
        });
        if no_longer_scored.len() + newly_scored.len() + of_model.never_scored > 0 {
            let (now, before, both) = (no_longer_scored.len(), newly_scored.len(), of_model.never_scored);
            console.show(&ChangesLine::Unscored { now, before, both });
        }
        show_some(&ChangesHeading::Worse, worse, MOST_DROPS, console);
        show_some(&ChangesHeading::NoLongerScored, no_longer_scored, MOST_DROPS, console);
        show_some(&ChangesHeading::Better, better, MOST_GAINS, console);
    }
}

fn show_some(heading: &ChangesHeading, changes: &[Change], most: usize, console: Console) {
    if changes.is_empty() {
        return;
    }
    console.show(heading);
    let headings = console.headings(&[
        ("case", "病例"),
        ("turn", "轮次"),
        ("", ""),
        ("score", "分数"),
        ("answer", "回答"),
        ("reason", "理由"),
    ]);
    let mut rows = Vec::new();
    for Change { before, after } in changes.iter().take(most) {
        let case = excerpt(&after.item.job.case.id, LONGEST_ID);
        let first_cells = [case, after.item.turn().to_string(), console.choose("before", "之前")];
        rows.push([first_cells, cells(before, console)].concat());
        rows.push([[String::new(), String::new(), console.choose("after", "之后")], cells(after, console)].concat());
    }
    console.show_table(headings, rows);
    if changes.len() > most {
        console.show(&ChangesLine::More { count: changes.len() - most });
    }
}

fn cells(side: &Side, console: Console) -> [String; 3] {
    let mut score = match side.score {
        Some(score) => rounded(score, 2),
        None => console.choose("unscored", "未评分"),
    };
    if side.answers > 1 {
        score = console.words(&ChangesLine::OfSeveral { score, count: side.answers });
    }
    let longest = if side.score.is_some() { LONGEST_GROUND } else { LONGEST_FAILURE };
    let grounds = side.item.grounds(&side.run.plan.manifest);
    let grounds: Vec<String> =
        grounds.iter().take(MOST_GROUNDS).map(|ground| excerpt(&console.words(ground), longest)).collect();
    [score, excerpt(side.item.answer_in_brief().unwrap_or_default(), LONGEST_ANSWER), grounds.join("\n")]
}

kinds! {
    enum ChangesLine {
        Title {
            model: String,
            baseline: String,
            task: String,
            metric: String,
            worse: usize,
            better: usize,
            unchanged: usize,
        } => {
            en: "{task}: the answers of {model} against {baseline}, in {metric}: {worse} worse, {better} better, \
                 {unchanged} the same",
            zh: "{task}：{model} 的回答与 {baseline} 相比（{metric}）：{worse} 个变差，{better} 个变好，{unchanged} 个不变",
        }
        Unscored { now: usize, before: usize, both: usize } => {
            en: "Unscored: {now} only now, {before} only before, {both} both times",
            zh: "未评分：仅本次 {now} 个，仅之前 {before} 个，两次均未评分 {both} 个",
        }
        OfSeveral { score: String, count: usize } => {
            en: "{score} ({count} answers)",
            zh: "{score}（{count} 次作答）",
        }
        More { count: usize } => {
            en: "And {count} more; --json lists them all.",
            zh: "另有 {count} 个；--json 会全部列出。",
        }
    }
}

kinds! {
    enum ChangesHeading {
        Worse => {
            en: "The largest drops:",
            zh: "下降最多的回答：",
        }
        NoLongerScored => {
            en: "Scored before, and unscored now:",
            zh: "之前有评分、现在未评分的回答：",
        }
        Better => {
            en: "The largest gains:",
            zh: "提高最多的回答：",
        }
    }
}
