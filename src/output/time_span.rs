//! A length of time, roughly, as people say it.

use std::fmt;
use std::time::Duration;

use indicatif::HumanDuration;

use crate::domain::notice::{Language, Wording, Words};

const MINUTE: f64 = 60.0;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;

/// Each unit's seconds and name, longest first.
const CHINESE_UNITS: [(f64, &str); 5] =
    [(365.0 * DAY, "年"), (7.0 * DAY, "周"), (DAY, "天"), (HOUR, "小时"), (MINUTE, "分钟")];

/// Less of a unit than this is said in the next smaller one, as the English words do.
const LEAST_OF_A_UNIT: f64 = 1.5;

#[derive(Debug, Clone, Copy)]
pub struct TimeSpan(pub Duration);

impl TimeSpan {
    pub fn from_seconds(seconds: f64) -> Self {
        Self(Duration::from_secs_f64(seconds))
    }
}

impl Words for TimeSpan {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        if wording.language == Language::English {
            return write!(out, "{}", HumanDuration(self.0));
        }
        let seconds = self.0.as_secs_f64();
        for (unit_seconds, unit) in CHINESE_UNITS {
            let count = seconds / unit_seconds;
            if count >= LEAST_OF_A_UNIT {
                return write!(out, "{} {unit}", count.round());
            }
        }
        write!(out, "{} 秒", seconds.round())
    }

    fn is_shareable(&self, _: &str) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::notice::FrontEnd;

    #[test]
    fn both_languages_choose_the_same_unit() {
        let in_chinese = Wording::new(Language::Chinese, FrontEnd::CommandLine);
        for (seconds, english, chinese) in [
            (0.2, "0 seconds", "0 秒"),
            (80.0, "80 seconds", "80 秒"),
            (90.0, "2 minutes", "2 分钟"),
            (11_000.0, "3 hours", "3 小时"),
            (400_000.0, "5 days", "5 天"),
        ] {
            let span = TimeSpan::from_seconds(seconds);
            assert_eq!(span.english(), english);
            assert_eq!(span.words(in_chinese), chinese);
        }
    }
}
