//! The Chinese for names in tables. They are the report's own terms, so that both call a thing the same.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::domain::notice::Language;
use crate::output::strings::Strings;
use crate::settings::assets::Assets;

#[derive(Debug, Clone, Copy)]
pub enum Term {
    Metric,
    /// What a judge or a rater scores. As a dimension, `accuracy` is not the metric of that name.
    Dimension,
    /// A field that items are sliced by.
    Field,
    UnscoredReason,
    Probe,
    ProbeVerdict,
    /// What answers are ranked by without a judge.
    Baseline,
    /// The English sentence by which a bundled task or data set describes itself.
    Description,
}

static REPORT_STRINGS: LazyLock<Strings> = LazyLock::new(|| {
    let strings = Assets::new(None).report_files().and_then(|files| Strings::load(Language::Chinese, &files));
    strings.expect("the bundled strings are valid")
});

static DESCRIPTIONS: LazyLock<HashMap<String, String>> =
    LazyLock::new(|| toml::from_str(include_str!("descriptions.toml")).expect("the bundled descriptions are valid"));

/// A name that has no Chinese, such as one of the user's own, stays as it is.
pub fn in_chinese(kind: Term, name: &str) -> String {
    let with_prefix = |prefix: &str| REPORT_STRINGS.all().get(&format!("{prefix}_{name}"));
    let chinese = match kind {
        Term::Metric => with_prefix("metric").or_else(|| with_prefix("dimension")),
        Term::Dimension => with_prefix("dimension").or_else(|| with_prefix("metric")),
        Term::Field => with_prefix("field"),
        Term::UnscoredReason => with_prefix("status"),
        Term::Probe => with_prefix("probe"),
        Term::ProbeVerdict => with_prefix("probe_is"),
        Term::Baseline => with_prefix("metric").or_else(|| with_prefix("the")),
        Term::Description => DESCRIPTIONS.get(name),
    };
    chinese.map_or(name, String::as_str).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_term_is_found_among_the_reports_strings() {
        for (kind, name, chinese) in [
            (Term::Metric, "accuracy", "准确率"),
            (Term::Metric, "fluency", "流畅性"),
            (Term::Dimension, "accuracy", "准确性"),
            (Term::Dimension, "overall", "总分"),
            (Term::Field, "exam_type", "考试类别"),
            (Term::UnscoredReason, "call_failed", "调用失败"),
            (Term::Probe, "off_topic", "答非所问"),
            (Term::ProbeVerdict, "fail", "未通过"),
            (Term::Baseline, "length", "只看长度"),
            (Term::Dimension, "bedside_manner", "bedside_manner"),
        ] {
            assert_eq!(in_chinese(kind, name), chinese);
        }
    }

    #[test]
    fn every_bundled_task_has_a_chinese_description() {
        let tasks = Assets::new(None).tasks().unwrap();
        assert!(tasks.len() >= 40);
        for task in tasks {
            assert!(DESCRIPTIONS.contains_key(&task.about), "descriptions.toml lacks `{}`", task.about);
        }
    }
}
