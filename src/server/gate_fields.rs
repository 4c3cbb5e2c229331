//! Reads the gates that a submission or a report's address gives.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::error::ApiError;
use crate::domain::gates::{Gates, Threshold, parse_share};
use crate::domain::notice::{Refusal, Setting, kinds};
use crate::text::characters::half_width;
use crate::text::excerpt::excerpt;

const LONGEST_QUOTE: usize = 60;

/// A number from 0 to 1, or a percentage such as `5%`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum Share {
    Number(f64),
    Text(String),
}

/// The gates as they were written.
#[derive(Default)]
pub struct GateFields {
    pub fail_under: Vec<String>,
    pub fail_over: Vec<String>,
    pub must_pass: Vec<String>,
    pub max_unscored: Option<Share>,
}

impl GateFields {
    /// Whether the metrics exist is checked against the run.
    pub fn parse(&self) -> Result<Gates, ApiError> {
        Ok(Gates {
            fail_under: thresholds(Setting::FailUnder, &self.fail_under)?,
            fail_over: thresholds(Setting::FailOver, &self.fail_over)?,
            must_pass: thresholds(Setting::MustPass, &self.must_pass)?,
            max_unscored: self.max_unscored.as_ref().map(most_unscored).transpose()?,
        })
    }
}

/// One entry may hold several, with commas between them.
fn thresholds(setting: Setting, entries: &[String]) -> Result<Vec<Threshold>, ApiError> {
    let mut thresholds = Vec::new();
    for text in entries.iter().flat_map(|entry| entry.split(|character| half_width(character) == ',')) {
        let Some(threshold) = Threshold::parse(text) else {
            return Err(refuse(setting, GateFieldRefusal::NotAGate { setting, text: excerpt(text, LONGEST_QUOTE) }));
        };
        thresholds.push(threshold);
    }
    Ok(thresholds)
}

fn most_unscored(share: &Share) -> Result<f64, ApiError> {
    let text = match share {
        Share::Number(number) => number.to_string(),
        Share::Text(text) => text.trim().chars().map(half_width).collect(),
    };
    parse_share(&text).ok_or_else(|| refuse(Setting::MaxUnscored, GateFieldRefusal::NotAShare))
}

fn refuse(setting: Setting, refusal: GateFieldRefusal) -> ApiError {
    ApiError::bad_setting(Refusal::new(refusal), setting)
}

kinds! {
    enum GateFieldRefusal {
        NotAGate { setting: Setting, text: String } => {
            en: "{setting} has `{text}`; write a metric and a number, such as proficiency=3.5",
            zh: "{setting} 填的是 `{text}`；请写指标和数值，如 proficiency=3.5",
        }
        NotAShare => {
            settings: [MaxUnscored],
            en: "{MaxUnscored} must be a percentage such as 5%, or a share from 0 to 1",
            zh: "{MaxUnscored} 应为百分比（如 5%），或 0 到 1 之间的比例",
        }
    }
}
