//! The calls, tokens and money that a run took.

use indicatif::HumanCount;

use super::figures::{NONE, money};
use crate::analysis::score::Summary;
use crate::cli::console::Console;
use crate::domain::notice::kinds;

pub fn show(summary: &Summary, console: Console) {
    let calls = &summary.calls;
    if calls.sent + calls.cached == 0 {
        return;
    }
    // A suite would have rows for each of its many tasks.
    if summary.suites.is_empty() {
        console.show_blank_line();
        show_each_model(summary, console);
    }
    let counts = CallCounts::of(summary);
    if calls.spent.is_some() {
        console.show(&UsageLine::CallsAndCost { counts, paid: money(calls.spent, calls.currency.as_deref()) });
    } else {
        console.show(&UsageLine::Calls { counts });
    }
    if calls.at_risk > 0.0 {
        console.show(&UsageLine::AtRisk { sum: money(Some(calls.at_risk), calls.currency.as_deref()) });
    }
}

fn show_each_model(summary: &Summary, console: Console) {
    let headings = console.headings(&[
        ("", ""),
        ("calls", "调用次数"),
        ("tokens in", "输入 token"),
        ("tokens out", "输出 token"),
        ("cost", "费用"),
        ("time: median, 95th", "耗时中位数、P95"),
    ]);
    let mut rows = Vec::new();
    for result in &summary.results {
        let parts = [
            (console.choose("answers", "回答"), &result.usage.candidate),
            (console.choose("patient", "模拟患者"), &result.usage.patient),
            (console.choose("examiner", "检查员"), &result.usage.examiner),
            (console.choose("verdicts", "评审"), &result.usage.judge),
            (console.choose("extractions", "答案提取"), &result.usage.extractor),
        ];
        for (part, tally) in parts {
            let Some(tally) = tally else { continue };
            let estimate_mark = if tally.estimated > 0 { "~" } else { "" };
            let latency = match tally.latency_median_s.zip(tally.latency_p95_s) {
                Some((median, slow)) => console.words(&UsageLine::Latency { median, slow }),
                None => NONE.to_owned(),
            };
            rows.push(vec![
                format!("{} {part}", result.model),
                tally.calls.to_string(),
                format!("{estimate_mark}{}", HumanCount(tally.prompt_tokens)),
                format!("{estimate_mark}{}", HumanCount(tally.completion_tokens)),
                money(tally.cost, summary.calls.currency.as_deref()),
                latency,
            ]);
        }
    }
    console.show_table(headings, rows);
}

impl CallCounts {
    fn of(summary: &Summary) -> Self {
        let calls = &summary.calls;
        let (sent, retries) = (Number::Calls { count: calls.sent }, Number::Retries { count: calls.retries });
        let (failed, reused) = (calls.failed, calls.cached);
        match (&summary.stopped, calls.unfinished) {
            (None, _) => Self::Counted { sent, retries, failed, reused },
            // Workers may have sent more, which they do not report.
            (Some(_), 0) => Self::UntilTheStop { sent, retries, failed, reused },
            (Some(_), unfinished) => Self::WithUnfinished { sent, retries, failed, reused, unfinished },
        }
    }
}

kinds! {
    enum CallCounts {
        UntilTheStop { sent: Number, retries: Number, failed: usize, reused: usize } => {
            en: "{sent} finished before the stop ({retries}, {failed} failed), {reused} reused",
            zh: "停止前完成 {sent}（{retries}，失败 {failed} 次），复用 {reused} 次",
        }
        WithUnfinished { sent: Number, retries: Number, failed: usize, reused: usize, unfinished: usize } => {
            en: "{sent} finished before the stop ({retries}, {failed} failed), {unfinished} more were \
                 refused or could not get through, {reused} reused",
            en_if_one: (unfinished, "{sent} finished before the stop ({retries}, {failed} failed), {unfinished} more \
                 was refused or could not get through, {reused} reused"),
            zh: "停止前完成 {sent}（{retries}，失败 {failed} 次），另有 {unfinished} 次被拒绝或未能送达，\
                 复用 {reused} 次",
        }
        Counted { sent: Number, retries: Number, failed: usize, reused: usize } => {
            en: "{sent} sent ({retries}, {failed} failed), {reused} reused",
            zh: "已发送 {sent}（{retries}，失败 {failed} 次），复用 {reused} 次",
        }
    }
}

kinds! {
    enum Number {
        Calls { count: usize } => {
            en: "{count} calls",
            en_if_one: (count, "{count} call"),
            zh: "{count} 次调用",
        }
        Retries { count: u32 } => {
            en: "{count} retries",
            en_if_one: (count, "{count} retry"),
            zh: "重试 {count} 次",
        }
    }
}

kinds! {
    enum UsageLine {
        Calls { counts: CallCounts } => {
            en: "{counts}.",
            zh: "{counts}。",
        }
        CallsAndCost { counts: CallCounts, paid: String } => {
            en: "{counts}; this run has paid {paid}.",
            zh: "{counts}；本次评测已花费 {paid}。",
        }
        AtRisk { sum: String } => {
            en: "Up to {sum} more may have been billed for calls whose replies never came.",
            zh: "另有未收到回复的调用，最多可能被计费 {sum}。",
        }
        Latency { median: f64, slow: f64 } => {
            en: "{median:.2} s, {slow:.2} s",
            zh: "{median:.2} 秒、{slow:.2} 秒",
        }
    }
}
