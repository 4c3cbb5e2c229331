//! The report's words in one language, and its way of writing numbers.

use std::fmt::Display;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use crate::conclusion_properties::expected::rounded;
use crate::conclusion_properties::scenario::Kind;
use crate::support::json::number;

pub struct Words(toml::Table);

impl Words {
    pub fn of(language: &str) -> &'static Self {
        static ENGLISH: LazyLock<Words> = LazyLock::new(|| Words::read("en"));
        static CHINESE: LazyLock<Words> = LazyLock::new(|| Words::read("zh"));
        if language == "zh" { &CHINESE } else { &ENGLISH }
    }

    fn read(language: &str) -> Self {
        let mut table = toml::Table::new();
        for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("reports/strings").join(language).read_dir().unwrap() {
            table.extend(std::fs::read_to_string(file.unwrap().path()).unwrap().parse::<toml::Table>().unwrap());
        }
        Self(table)
    }

    pub fn get(&self, key: &str) -> String {
        self.fill(key, &[])
    }

    /// The text must have a place for each fact, and no other.
    #[track_caller]
    pub fn fill(&self, key: &str, facts: &[(&str, &dyn Display)]) -> String {
        let mut ones = facts.iter().filter(|(_, fact)| fact.to_string() == "1");
        let singular = ones.find_map(|(name, _)| self.0.get(&format!("{key}_if_one_{name}")));
        let Some(template) = singular.or(self.0.get(key)) else { panic!("the report has no words for `{key}`") };
        let mut text = template.as_str().unwrap().to_owned();
        for (name, fact) in facts {
            let place = format!("{{{name}}}");
            assert!(text.contains(&place), "`{key}` has no {place}");
            text = text.replace(&place, &fact.to_string());
        }
        assert!(!text.contains('{'), "`{key}` lacks a fact: {text}");
        text
    }

    pub fn list(&self, names: impl IntoIterator<Item = impl Display>) -> String {
        names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(&self.get("list_joiner"))
    }

    /// What stands before the sentences that are about `name`.
    pub fn label(&self, name: &str) -> String {
        self.fill("named", &[("name", &name), ("text", &"")])
    }

    pub fn task_in_runs(&self, task: &str, folders: &[&str]) -> String {
        self.fill("task_in_runs", &[("task", &task), ("runs", &self.list(folders))])
    }

    pub fn dimension(&self, name: &str) -> String {
        if name == "overall" { self.get("metric_overall") } else { self.get(&format!("dimension_{name}")) }
    }

    /// `estimate` has a `value` and a `ci`, and `shown` is how its value is written.
    pub fn with_interval(&self, shown: String, estimate: &Value, unit: Unit) -> String {
        if estimate["ci"].is_null() {
            return shown;
        }
        let [lower, upper] = unit.interval([0, 1].map(|end| number(&estimate["ci"][end])));
        let dash = if lower.starts_with('−') { " ~ " } else { "–" };
        self.fill("with_interval", &[("value", &shown), ("interval", &format!("{lower}{dash}{upper}"))])
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Points,
    Percent,
}

impl Unit {
    pub fn of(kind: Kind) -> Self {
        if kind == Kind::Scores { Self::Points } else { Self::Percent }
    }

    pub fn figure(self, value: Option<f64>) -> String {
        match (value, self) {
            (None, _) => "–".to_owned(),
            (Some(value), Self::Points) => with_decimals(value, decimals_of_a_figure(value, 2)),
            (Some(value), Self::Percent) => {
                format!("{}%", with_decimals(100.0 * value, decimals_of_a_figure(value, 3) - 2))
            }
        }
    }

    pub fn signed(self, value: f64) -> String {
        if value > 0.0 { format!("+{}", self.bare(value)) } else { self.bare(value) }
    }

    /// Ends that would read alike are rounded outwards, so that the interval keeps a width.
    fn interval(self, [lower, upper]: [f64; 2]) -> [String; 2] {
        if self.bare(lower) != self.bare(upper) {
            return [self.bare(lower), self.bare(upper)];
        }
        let steps = if self == Self::Points { 100.0 } else { 1000.0 };
        [self.bare((lower * steps).floor() / steps), self.bare((upper * steps).ceil() / steps)]
    }

    fn bare(self, value: f64) -> String {
        match self {
            Self::Points => with_decimals(value, 2),
            Self::Percent => with_decimals(100.0 * value, 1),
        }
    }
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 { "p < 0.001".to_owned() } else { format!("p = {}", with_decimals(p, 3)) }
}

/// A figure a hair above 0 or below a whole number shows two digits of that gap.
fn decimals_of_a_figure(value: f64, usual: usize) -> usize {
    let value = rounded(value);
    let gap = rounded(if value < 0.5 { value } else { value.ceil() - value });
    if gap <= 0.0 || rounded(gap * 10_f64.powi(usual as i32)) > 0.5 {
        return usual;
    }
    (usual..).find(|&decimals| rounded(gap * 10_f64.powi(decimals as i32)) >= 10.0).unwrap()
}

/// A half is rounded away from zero, as people do.
fn with_decimals(value: f64, decimals: usize) -> String {
    let factor = 10_f64.powi(decimals as i32);
    let steps = rounded(value.abs() * factor).round();
    let sign = if value < 0.0 && steps > 0.0 { "−" } else { "" };
    format!("{sign}{:.decimals$}", steps / factor)
}
