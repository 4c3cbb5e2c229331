//! What a reader must be told before any figure. The report and every export take their words from here.

use super::banner::{Banner, BannerKind};
use super::first_screen::{self, Conclusion};
use super::gate_banners;
use super::gate_words::GateWords;
use super::warnings::{self, Warning};
use crate::analysis::conclusions::Review;
use crate::analysis::score::Scored;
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
    pub banners: Vec<Banner>,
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
        let words = GateWords { review, strings };
        let (superseded, current): (Vec<&Scored>, Vec<&Scored>) =
            review.runs.iter().partition(|run| review.is_superseded(run.name));

        // What went wrong in a trend's earlier runs is among the warnings, unless the gates were given just now.
        let mut of_earlier_runs = warnings::of_unfinished_runs(&superseded, review, wording, strings);
        let mut banners = if review.has_given_gates {
            gate_banners::all_of(words, &Vec::from_iter(review.runs))
        } else {
            of_earlier_runs.extend(gate_banners::all_of(words, &superseded).into_iter().map(|banner| banner.text));
            gate_banners::all_of(words, &current)
        };
        if let Some(warning) = &review.gating.newer_baseline {
            banners.insert(0, BannerKind::UntestedGate.saying(warnings::sentence(warning, wording, strings)));
        }
        let mut cautions = Vec::from_iter(first_screen::banner_of_examples(review.runs, strings));
        cautions.extend(warnings::of_unfinished_runs(&current, review, wording, strings));
        banners.extend(cautions.into_iter().map(|text| BannerKind::Caution.saying(text)));
        let older_runs = review.conclusions.only_in_the_trend.len();
        if older_runs > 0 {
            banners.push(BannerKind::OfTheDetails.saying(strings.fill("trend_older_runs", &[("count", &older_runs)])));
        }

        let mut warnings: Vec<Warning> =
            of_earlier_runs.into_iter().map(|sentence| Warning { origins: None, sentence }).collect();
        warnings.extend(warnings::all_of(review, wording, strings));
        Self { banners, answers: first_screen::conclusions(&review.conclusions, strings), warnings }
    }

    /// Adds the banner that leads to the warnings, for a document that has them in a section further down.
    pub fn pointing_to_the_warnings(mut self, strings: &Strings) -> Self {
        if !self.warnings.is_empty() {
            let text = strings.fill("banner_warnings", &[("count", &self.warnings.len())]);
            self.banners.push(BannerKind::OfTheDetails.saying(text));
        }
        self
    }
}
