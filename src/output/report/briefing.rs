//! What a reader must be told before any figure. The report and every export take their words from here.

use super::first_screen::{self, Conclusion};
use super::must_pass;
use super::warnings::{self, Warning};
use crate::analysis::conclusions::Review;
use crate::domain::notice::{FrontEnd, Language, Quoting, Wording};
use crate::output::strings::Strings;

#[derive(Debug, Clone, Copy, Default)]
pub struct ReportOptions {
    /// The default is the language of the cases for the report, and English for an export.
    pub language: Option<Language>,
    pub without_transcripts: bool,
    /// A report that is opened from the service's pages speaks of their form, and links back to them.
    pub front_end: FrontEnd,
}

pub struct Briefing {
    /// Each qualifies all the figures.
    pub banners: Vec<String>,
    pub answers: Vec<Conclusion>,
    pub warnings: Vec<Warning>,
}

impl ReportOptions {
    pub fn wording(self, language: Language) -> Wording {
        let quoting = if self.without_transcripts { Quoting::WithoutCaseText } else { Quoting::WithCaseText };
        Wording { language, front_end: self.front_end, quoting }
    }
}

impl Briefing {
    /// It is in the language of `strings`.
    pub fn new(review: &Review, options: ReportOptions, strings: &Strings) -> Self {
        let wording = options.wording(strings.language);
        let mut banners = Vec::from_iter(must_pass::banner(&review.gating, strings));
        banners.extend(first_screen::banners(review.runs, strings));
        banners.extend(warnings::why_runs_stopped(review.runs, wording, strings));
        let older_runs = review.conclusions.only_in_the_trend.len();
        if older_runs > 0 {
            banners.push(strings.fill("trend_older_runs", &[("count", &older_runs)]));
        }
        Self {
            banners,
            answers: first_screen::conclusions(&review.conclusions, strings),
            warnings: warnings::all_of(review, wording, strings),
        }
    }

    /// Adds the banner that leads to the warnings, for a document that has them in a section further down.
    pub fn pointing_to_the_warnings(mut self, strings: &Strings) -> Self {
        if !self.warnings.is_empty() {
            self.banners.push(strings.fill("banner_warnings", &[("count", &self.warnings.len())]));
        }
        self
    }
}
