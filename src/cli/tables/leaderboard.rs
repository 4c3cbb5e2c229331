//! Each task's figures, model by model.

use indexmap::IndexSet;

use super::calibrated;
use super::figures::{NONE, inline, judge_name, number, stacked};
use crate::analysis::score::{ModelResult, Summary};
use crate::cli::chinese::terms::Term;
use crate::cli::console::Console;
use crate::domain::criteria::HARM_RATE;
use crate::domain::harm::FLAGGED_RATE;
use crate::domain::manifest::History;
use crate::domain::notice::{Listed, kinds};

const DIGITS_OF_HARM: usize = 4;
/// More metrics than this do not fit across a terminal.
const MOST_METRICS_ACROSS: usize = 6;
const MOST_MODELS_ACROSS: usize = 4;
/// More values of a field than this belong in the report.
const MOST_SLICES: usize = 12;
const FIELDS_LEFT_TO_THE_REPORT: [&str; 3] = ["turn", "label", "type"];

pub fn show(summary: &Summary, console: Console) {
    let tasks = summary.in_rank_order();
    if tasks.len() > 1 {
        show_suite(summary, console);
    }
    for (&task, results) in &tasks {
        if tasks.len() == 1 {
            console.show_after_blank_line(&title(results[0], summary, console));
            let models_in_a_table = if has_many_metrics(results[0]) { MOST_MODELS_ACROSS } else { results.len() };
            for some in results.chunks(models_in_a_table) {
                show_metrics(some, console);
            }
            console.show(&LeaderboardLine::Intervals);
            calibrated::show(results, console);
            show_first_field(results, console);
            show_chosen_columns(results, console);
            show_official(results, console);
            show_jury(results, console);
        }
        if results.iter().any(|result| result.counts.failed() > 0) {
            console.show_after_blank_line(&LeaderboardLine::SomeUnscored { task: summary.title_of(task).to_owned() });
            show_unscored(results, console);
        }
    }
    show_sources(summary, console);
}

/// Shares get a digit more than scores on a rubric's scale, which are those that have turns.
fn digits(result: &ModelResult) -> usize {
    if result.slices.contains_key("turn") { 2 } else { 3 }
}

fn scored_of_total(result: &ModelResult) -> String {
    format!("{}/{}", result.counts.scored, result.counts.total)
}

fn published_figures(result: &ModelResult) -> String {
    match &result.published {
        Some(published) => format!("{} / {}", number(published.human, 3), number(published.best, 3)),
        None => NONE.to_owned(),
    }
}

fn title(result: &ModelResult, summary: &Summary, console: Console) -> LeaderboardTitle {
    let task = summary.title_of(&result.task).to_owned();
    let protocol = result.protocol.clone();
    if result.judges.is_empty() {
        return LeaderboardTitle::Keyed { task, protocol };
    }
    let names: Vec<String> = result.judges.iter().map(|judge| judge_name(judge, console)).collect();
    let judges = names.join(&console.choose(" and ", "、"));
    if let Some(patient) = result.patient.clone() {
        return LeaderboardTitle::WithAPatient { task, patient, judges, protocol };
    }
    match result.history {
        History::Own => LeaderboardTitle::WithOwnHistory { task, judges, protocol },
        History::Reference => LeaderboardTitle::WithReferenceHistory { task, judges, protocol },
    }
}

fn has_many_metrics(result: &ModelResult) -> bool {
    result.metrics.len() > MOST_METRICS_ACROSS
}

/// Models go down the side, unless there are more metrics than fit across.
fn show_metrics(results: &[&ModelResult], console: Console) {
    let has_many_metrics = has_many_metrics(results[0]);
    let figure = if has_many_metrics { inline } else { stacked };

    let mut headings = console.headings(&[("#", "名次"), ("model", "模型")]);
    headings.extend(results[0].metrics.keys().map(|name| metric_name(results[0], name, console)));
    headings.push(console.choose("scored", "已评分"));

    let mut table = vec![headings];
    for result in results {
        let rank = result.ranking.as_ref().map_or(NONE.to_owned(), |ranking| ranking.label());
        let mut row = vec![rank, result.model.clone()];
        for (name, metric) in &result.metrics {
            let is_rare = result.counts.safety.is_some() && [HARM_RATE, FLAGGED_RATE].contains(&name.as_str());
            let mut cell = figure(&metric.estimate, if is_rare { DIGITS_OF_HARM } else { digits(result) }, console);
            if let Some(scored) = result.fewer_consultations_in(name) {
                cell = format!(
                    "{cell}\n{}",
                    console.words(&LeaderboardLine::RestsOn { scored, all: result.counts.total })
                );
            }
            row.push(cell);
        }
        row.push(scored_of_total(result));
        table.push(row);
    }
    if has_many_metrics {
        table = transposed(&table);
    }
    let headings = table.remove(0);
    console.show_table(headings, table);
}

/// `accuracy` is one thing as a rubric's dimension and another as the metric of an exam.
fn metric_name(result: &ModelResult, name: &str, console: Console) -> String {
    let is_judged_alone = result.rubric.is_some() && result.slices.contains_key("turn");
    console.term(if is_judged_alone { Term::Dimension } else { Term::Metric }, name)
}

fn transposed(table: &[Vec<String>]) -> Vec<Vec<String>> {
    let column = |position: usize| table.iter().map(|row| row.get(position).cloned().unwrap_or_default()).collect();
    (0..table[0].len()).map(column).collect()
}

/// Shows the main metric for each value of the first field that the items are sliced by.
fn show_first_field(results: &[&ModelResult], console: Console) {
    let Some((field, slices)) = results[0].slices.first() else { return };
    let is_shown_elsewhere =
        FIELDS_LEFT_TO_THE_REPORT.contains(&field.as_str()) || results[0].sliced_by.contains(field);
    if !is_shown_elsewhere && slices.len() <= MOST_SLICES {
        show_field(results, field, console);
    }
}

fn show_chosen_columns(results: &[&ModelResult], console: Console) {
    for column in &results[0].sliced_by {
        let values = values_of(results, column).len();
        if values <= MOST_SLICES {
            show_field(results, column, console);
        } else {
            console.show(&LeaderboardLine::SlicesInTheReport { column: column.clone(), values });
        }
    }
}

/// In logs, a value may occur with only one of the models.
fn values_of<'a>(results: &[&'a ModelResult], field: &str) -> IndexSet<&'a String> {
    results.iter().filter_map(|result| result.slices.get(field)).flat_map(|values| values.keys()).collect()
}

fn show_field(results: &[&ModelResult], field: &str, console: Console) {
    let figure = |result: &ModelResult, value: &String| {
        let metrics = result.slices.get(field)?.get(value)?;
        Some(inline(&metrics.get(&result.main)?.estimate, digits(result), console))
    };

    let mut headings = vec![console.term(Term::Field, field)];
    headings.extend(results.iter().map(|result| result.model.clone()));
    let mut rows = Vec::new();
    for value in values_of(results, field) {
        let mut row = vec![value.clone()];
        row.extend(results.iter().map(|result| figure(result, value).unwrap_or_default()));
        rows.push(row);
    }
    console.show_table(headings, rows);
}

fn show_official(results: &[&ModelResult], console: Console) {
    for result in results {
        let Some(official) = &result.official else { continue };
        let figures = Listed::all(official.metrics.iter().map(|(name, metric)| {
            format!("{} {}", console.term(Term::Metric, name), number(metric.estimate.value, 4))
        }));
        let model = result.model.clone();
        if official.differing == 0 {
            console.show(&LeaderboardLine::Official { model, figures });
        } else {
            console.show(&LeaderboardLine::OfficialDiffers { model, figures, replies: official.differing });
        }
    }
    if results[0].published.is_some() {
        console.show(&LeaderboardLine::Published { figures: published_figures(results[0]) });
    }
}

fn show_jury(results: &[&ModelResult], console: Console) {
    let Some(first_jury) = &results[0].jury else { return };
    let mut headings = console.headings(&[("model", "模型")]);
    headings.extend(first_jury.judges.keys().cloned());
    headings.extend(console.headings(&[("their alpha", "评审间的 alpha"), ("split items", "有分歧的条目")]));

    let mut rows = Vec::new();
    for result in results {
        let Some(jury) = &result.jury else { continue };
        let mut row = vec![result.model.clone()];
        for member in jury.judges.values() {
            let metric = member.metrics.get(&result.main);
            row.push(metric.map_or(NONE.to_owned(), |metric| stacked(&metric.estimate, digits(result), console)));
        }
        let alpha = jury.agreement.get(&result.main);
        row.push(alpha.map_or(NONE.to_owned(), |alpha| stacked(alpha, 2, console)));
        row.push(jury.split.to_string());
        rows.push(row);
    }
    console.show(&LeaderboardLine::EachJudge { metric: metric_name(results[0], &results[0].main, console) });
    console.show_table(headings, rows);
}

fn show_suite(summary: &Summary, console: Console) {
    let headings = console.headings(&[
        ("task", "任务"),
        ("model", "模型"),
        ("metric", "指标"),
        ("ours (95%)", "得分（95% 区间）"),
        ("official", "官方"),
        ("unreadable", "读不出答案"),
        ("scored", "已评分"),
        ("published\nhuman / best", "已公布的成绩\n人类 / 最佳"),
    ]);
    let mut rows = Vec::new();
    for result in &summary.results {
        let official = result.official.as_ref().and_then(|official| official.metrics.values().next());
        let unreadable = result.metrics.get("no_answer_rate");
        rows.push(vec![
            result.task.clone(),
            result.model.clone(),
            metric_name(result, &result.main, console),
            inline(&result.main().estimate, 3, console),
            number(official.and_then(|metric| metric.estimate.value), 3),
            number(unreadable.and_then(|rate| rate.estimate.value), 3),
            scored_of_total(result),
            published_figures(result),
        ]);
    }
    for suite in &summary.suites {
        let tasks = suite.tasks;
        let title = if suite.partial {
            LeaderboardLine::PartialMean { tasks, all: tasks + suite.missing_tasks.len() }
        } else {
            LeaderboardLine::MeanOfTasks { tasks }
        };
        rows.push(vec![
            console.words(&title),
            suite.model.clone(),
            String::new(),
            inline(&suite.mean, 3, console),
            number(suite.official.value, 3),
        ]);
    }
    console.show_table(headings, rows);
}

fn show_unscored(results: &[&ModelResult], console: Console) {
    let headings = console.headings(&[
        ("model", "模型"),
        ("unscored", "未评分"),
        ("on common items", "共同条目上的得分"),
        ("unscored at worst", "未评分按最差计"),
    ]);
    let rows = results.iter().map(|result| {
        let at_worst = result.main().at_lowest.or(result.main().estimate.value);
        vec![
            result.model.clone(),
            unscored_reasons(result, console),
            on_common_items(result, console),
            number(at_worst, digits(result)),
        ]
    });
    console.show_table(headings, rows);
}

fn unscored_reasons(result: &ModelResult, console: Console) -> String {
    if result.counts.unscored.is_empty() && result.counts.unjudged == 0 {
        return console.choose("none", "无");
    }
    let mut lines = Vec::new();
    for (reason, count) in &result.counts.unscored {
        let reason = console.term(Term::UnscoredReason, reason.as_str());
        lines.push(console.words(&LeaderboardLine::UnscoredFor { count: *count, reason }));
    }
    if result.counts.unjudged > 0 {
        lines.push(console.words(&LeaderboardLine::PartlyJudged { count: result.counts.unjudged }));
    }
    lines.join("\n")
}

fn on_common_items(result: &ModelResult, console: Console) -> String {
    let Some(ranking) = &result.ranking else { return NONE.to_owned() };
    let figure = number(ranking.common.estimate.value, digits(result));
    console.words(&LeaderboardLine::OnItems { figure, items: ranking.common.scored })
}

fn show_sources(summary: &Summary, console: Console) {
    let published = summary.results.iter().filter_map(|result| result.published.as_ref());
    let mut sources: Vec<&str> = published.map(|published| published.source.as_str()).collect();
    sources.sort_unstable();
    sources.dedup();
    if !sources.is_empty() {
        console.show(&LeaderboardLine::Sources { sources: sources.join(&console.choose("; ", "；")) });
    }
}

kinds! {
    enum LeaderboardTitle {
        Keyed { task: String, protocol: String } => {
            en: "{task}; protocol {protocol}",
            zh: "{task}；协议 {protocol}",
        }
        WithAPatient { task: String, patient: String, judges: String, protocol: String } => {
            en: "{task}, with {patient} as the patient, judged by {judges}; protocol {protocol}",
            zh: "{task}，模拟患者：{patient}；评审：{judges}；协议 {protocol}",
        }
        WithOwnHistory { task: String, judges: String, protocol: String } => {
            en: "{task}, judged by {judges}; own history; protocol {protocol}",
            zh: "{task}，评审：{judges}；后续轮次沿用模型自己的回答；协议 {protocol}",
        }
        WithReferenceHistory { task: String, judges: String, protocol: String } => {
            en: "{task}, judged by {judges}; reference history; protocol {protocol}",
            zh: "{task}，评审：{judges}；后续轮次沿用参考答案；协议 {protocol}",
        }
    }
}

kinds! {
    enum LeaderboardLine {
        Intervals => {
            en: "With each figure is its 95% interval.",
            zh: "每个数字都附有 95% 区间。",
        }
        Official { model: String, figures: Listed } => {
            en: "By the publisher's scorer, {model} has {figures}.",
            zh: "按发布方的评分程序，{model} 的成绩为：{figures}。",
        }
        OfficialDiffers { model: String, figures: Listed, replies: usize } => {
            en: "By the publisher's scorer, {model} has {figures}; it marks {replies} replies differently, and the \
                 report shows them.",
            en_if_one: (
                replies,
                "By the publisher's scorer, {model} has {figures}; it marks {replies} reply otherwise, and the \
                 report shows it."
            ),
            zh: "按发布方的评分程序，{model} 的成绩为：{figures}；它对 {replies} 条回复的判定有所不同，详见报告。",
        }
        Published { figures: String } => {
            en: "Published, human / best baseline: {figures}.",
            zh: "已公布的成绩（人类 / 最佳基线）：{figures}。",
        }
        EachJudge { metric: String } => {
            en: "Each judge's own {metric}:",
            zh: "各评审给出的“{metric}”：",
        }
        SlicesInTheReport { column: String, values: usize } => {
            en: "The results for the {values} values of {column} are in the report.",
            zh: "{column} 的 {values} 个取值各自的结果见报告。",
        }
        PartialMean { tasks: usize, all: usize } => {
            en: "partial mean of {tasks} of {all} tasks",
            zh: "{all} 项任务中 {tasks} 项的平均（不完整）",
        }
        MeanOfTasks { tasks: usize } => {
            en: "mean of {tasks} tasks",
            zh: "{tasks} 项任务的平均",
        }
        SomeUnscored { task: String } => {
            en: "Some items of {task} are unscored. A rank is a range where they could change it.",
            zh: "{task} 有部分条目未评分，若它们可能改变名次，名次写作范围。",
        }
        UnscoredFor { count: usize, reason: String } => {
            en: "{count} {reason}",
            zh: "{reason}：{count} 条",
        }
        PartlyJudged { count: usize } => {
            en: "{count} scored only in part",
            zh: "只评了一部分：{count} 条",
        }
        RestsOn { scored: usize, all: usize } => {
            en: "on {scored}/{all}",
            zh: "依据 {scored}/{all}",
        }
        OnItems { figure: String, items: usize } => {
            en: "{figure} ({items} items)",
            en_if_one: (items, "{figure} ({items} item)"),
            zh: "{figure}（{items} 个条目）",
        }
        Sources { sources: String } => {
            en: "Published figures are for the test set and fine-tuned models, so only a guide. Source: {sources}.",
            zh: "已公布的成绩是微调模型在测试集上得到的，仅供参考。来源：{sources}。",
        }
    }
}
