//! Parses the values of flags, with complaints that can be worded in either language.

use std::error::Error;
use std::fmt;
use std::ops::RangeInclusive;

use crate::analysis::preferences::Margin;
use crate::domain::gates::{Threshold, parse_share};
use crate::domain::notice::{Wording, Words, kinds};
use crate::stats::Scale;

/// No end of a scale may be further from zero than this.
const LARGEST_SCORE: f64 = 1e6;

/// It is a `ParseIntError` or a `BadFlagValue`. clap keeps it as the source of its own error.
type NumberError = Box<dyn Error + Send + Sync>;

pub fn share(text: &str) -> Result<f64, BadFlagValue> {
    parse_share(text).ok_or(BadFlagValue::NotAShare)
}

/// Stands in for clap's own check of a range, whose complaint is only text.
pub fn count_in(range: RangeInclusive<u32>) -> impl Fn(&str) -> Result<u32, NumberError> + Clone {
    move |text| {
        let number: i64 = text.parse()?;
        match u32::try_from(number) {
            Ok(count) if range.contains(&count) => Ok(count),
            _ => Err(BadFlagValue::OutOfRange { number, least: *range.start(), most: *range.end() }.into()),
        }
    }
}

pub fn any_count(text: &str) -> Result<u32, NumberError> {
    count_in(0..=u32::MAX)(text)
}

pub fn gate(text: &str) -> Result<Threshold, BadFlagValue> {
    Threshold::parse(text).ok_or(BadFlagValue::NotAGate)
}

/// Takes `0.5`, which is in points, or `10%`, which is of the scale.
pub fn margin(text: &str) -> Result<Margin, BadFlagValue> {
    if text.ends_with('%') {
        return share(text).map(Margin::ShareOfTheScale).map_err(|_| BadFlagValue::NotAMargin);
    }
    match text.parse() {
        Ok(points) if (0.0..=LARGEST_SCORE).contains(&points) => Ok(Margin::Points(points)),
        _ => Err(BadFlagValue::NotAMargin),
    }
}

/// Takes `1-5`, which is for every dimension, or `accuracy=1-3`.
pub fn named_scale(text: &str) -> Result<(Option<String>, Scale), BadFlagValue> {
    let (dimension, range) = match text.rsplit_once('=') {
        Some((dimension, range)) => (Some(dimension.trim().to_owned()), range),
        None => (None, text),
    };
    let scale = ends_of(range).ok_or(BadFlagValue::NotAScale)?;
    let is_usable = scale.min < scale.max && scale.min >= -LARGEST_SCORE && scale.max <= LARGEST_SCORE;
    if is_usable { Ok((dimension, scale)) } else { Err(BadFlagValue::NotAScale) }
}

/// Every dash is tried as the separator, since either end may have a minus sign.
fn ends_of(range: &str) -> Option<Scale> {
    for (position, dash) in range.match_indices(['-', '–', '~']) {
        let before = range[..position].trim();
        let after = range[position + dash.len()..].trim();
        if let (Ok(min), Ok(max)) = (before.parse(), after.parse()) {
            return Some(Scale { min, max });
        }
    }
    None
}

kinds! {
    pub enum BadFlagValue {
        NotAShare => {
            en: "write a percentage such as 5%, or a share from 0 to 1",
            zh: "请写百分比（如 5%），或 0 到 1 之间的比例",
        }
        NotAGate => {
            en: "write a metric and a number, such as proficiency=3.5",
            zh: "请写指标和数值，如 proficiency=3.5",
        }
        NotAMargin => {
            en: "write a number of points such as 0.5, or a percentage of the scale such as 10%",
            zh: "请写分数（如 0.5），或占量程的百分比（如 10%）",
        }
        NotAScale => {
            en: "write the lowest and the highest score, such as 1-5 or accuracy=1-3",
            zh: "请写最低分和最高分，如 1-5 或 accuracy=1-3",
        }
        OutOfRange { number: i64, least: u32, most: u32 } => {
            en: "{number} is not in {least}..={most}",
            zh: "{number} 不在 {least} 到 {most} 之间",
        }
    }
}

/// clap writes this in its English errors.
impl fmt::Display for BadFlagValue {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(Wording::default(), out)
    }
}

impl Error for BadFlagValue {}
