//! Checks that the choices in a task file go together.

use super::notice::{Common, Result, ensure, kinds};
use super::task::{Layout, MetricName, Parser, Task, TaskKind};

/// The newest format of a task file that can be read.
const FORMAT: u32 = 1;

impl Task {
    pub fn check(&self) -> Result<()> {
        ensure!(self.format <= FORMAT, Common::NewerFormat { format: self.format.into() });
        match self.kind {
            TaskKind::Judged => check_judged(self),
            TaskKind::Keyed(parser) => check_keyed(self, parser),
        }
    }
}

fn check_judged(task: &Task) -> Result<()> {
    let layout_is_judged = matches!(
        task.layout,
        Layout::Clinical | Layout::Dialogue | Layout::Healthbench | Layout::Llmeval | Layout::Consultation
    );
    ensure!(layout_is_judged, TaskFileRefusal::LayoutNeedsAParser);
    ensure!(task.rubric.is_some(), TaskFileRefusal::NoWayToGrade);
    Ok(())
}

fn check_keyed(task: &Task, parser: Parser) -> Result<()> {
    ensure!(layout_suits(task.layout, parser), TaskFileRefusal::UnsuitableParser);
    ensure!(task.layout != Layout::Rows || !task.fields.is_empty(), TaskFileRefusal::RowsWithoutFields);
    ensure!(!task.metrics.is_empty(), TaskFileRefusal::NoMetric);

    let official_metrics = task.official.iter().flat_map(|official| &official.metrics);
    for &metric in task.metrics.iter().chain(official_metrics) {
        ensure!(metric_suits(metric, parser), TaskFileRefusal::UnsuitableMetric { metric: metric.as_str() });
    }
    if let Some(submission) = &task.submission {
        ensure!(submission.names().all(|name| is_a_plain_name(name)), TaskFileRefusal::SubmissionFileNotPlain);
    }
    Ok(())
}

fn layout_suits(layout: Layout, parser: Parser) -> bool {
    match layout {
        Layout::Clinical | Layout::Dialogue | Layout::Healthbench | Layout::Llmeval | Layout::Consultation => false,
        Layout::Exam | Layout::Chid | Layout::C3 => parser == Parser::Choice,
        Layout::Cmrc => parser == Parser::Excerpt,
        Layout::Rows | Layout::Wsc | Layout::Promptcblue => parser != Parser::Choice,
    }
}

fn metric_suits(metric: MetricName, parser: Parser) -> bool {
    match metric {
        MetricName::Accuracy | MetricName::MacroF1 | MetricName::WeightedF1 => {
            matches!(parser, Parser::Choice | Parser::Label)
        }
        MetricName::MicroF1 => parser.gives_instances() || parser == Parser::Label,
        MetricName::Precision | MetricName::Recall => parser.gives_instances(),
        MetricName::Rouge1 | MetricName::Rouge2 | MetricName::RougeL | MetricName::Bleu1 | MetricName::Bleu4 => {
            matches!(parser, Parser::Text | Parser::Sections)
        }
        MetricName::ExactMatch | MetricName::F1 => parser == Parser::Excerpt,
        MetricName::TreeEditRatio => parser == Parser::Tree,
    }
}

fn is_a_plain_name(file: &str) -> bool {
    !file.is_empty() && !file.starts_with('.') && !file.contains(['/', '\\'])
}

kinds! {
    /// These follow the name of the task's file.
    enum TaskFileRefusal {
        LayoutNeedsAParser => {
            en: "this reader needs a `parser`",
            zh: "这种 `reader` 需要指定 `parser`",
        }
        NoWayToGrade => {
            en: "it needs a `rubric` or a `parser`",
            zh: "它需要指定 `rubric` 或 `parser`",
        }
        UnsuitableParser => {
            en: "its `parser` does not go with its `reader`",
            zh: "它的 `parser` 与 `reader` 不匹配",
        }
        RowsWithoutFields => {
            en: "the reader `rows` needs `fields` to show",
            zh: "`reader` 为 `rows` 时，需要用 `fields` 指定给模型看的字段",
        }
        NoMetric => {
            en: "it needs at least one of `metrics`",
            zh: "`metrics` 中至少要有一个指标",
        }
        UnsuitableMetric { metric: &'static str } => {
            en: "the metric `{metric}` does not go with its `parser`",
            zh: "指标 `{metric}` 与它的 `parser` 不匹配",
        }
        SubmissionFileNotPlain => {
            en: "the submission's `file` must be a plain name",
            zh: "`submission` 的 `file` 必须是普通的文件名，不能含路径，也不能以点开头",
        }
    }
}
