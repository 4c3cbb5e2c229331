//! The conclusions of a report, as `report --json` prints them.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::best::BestModel;
use super::gap::ConsultationGap;
use super::judge::JudgeTrust;
use super::overview::Overview;
use super::safety::Safety;
use super::transcript_score::TranscriptScore;
use super::trend::Trend;
use super::unscored::Unscored;

#[derive(Debug)]
pub struct Conclusions {
    /// Each suite's comes first, then each leaderboard's.
    pub best: Vec<BestModel>,
    pub judges: Vec<JudgeTrust>,
    /// Each model that held consultations has one.
    pub gaps: Vec<ConsultationGap>,
    pub transcript_scores: Vec<TranscriptScore>,
    pub unscored: Unscored,
    pub safety: Safety,
    pub overview: Option<Overview>,
    /// There are none unless they were asked for.
    pub trends: Vec<Trend>,
    /// The older runs of a long trend, on which no other conclusion rests.
    pub only_in_the_trend: Vec<String>,
}

#[derive(Serialize)]
#[serde(tag = "question", rename_all = "snake_case")]
enum Conclusion<'a> {
    Best(&'a BestModel),
    Judge(&'a JudgeTrust),
    Gap(&'a ConsultationGap),
    Transcripts(&'a TranscriptScore),
}

impl Serialize for Conclusions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut conclusions: Vec<Conclusion> = self.best.iter().map(Conclusion::Best).collect();
        conclusions.extend(self.judges.iter().map(Conclusion::Judge));
        conclusions.extend(self.gaps.iter().map(Conclusion::Gap));
        conclusions.extend(self.transcript_scores.iter().map(Conclusion::Transcripts));
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("conclusions", &conclusions)?;
        fields.serialize_entry("unscored", &self.unscored)?;
        fields.serialize_entry("safety", &self.safety)?;
        if let Some(overview) = &self.overview {
            fields.serialize_entry("overview", overview)?;
        }
        if !self.trends.is_empty() {
            fields.serialize_entry("trend", &self.trends)?;
            fields.serialize_entry("only_in_the_trend", &self.only_in_the_trend)?;
        }
        fields.end()
    }
}
