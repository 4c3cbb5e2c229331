//! How the consultations do on the user's own rubric.

use super::conclusion::Conclusion;
use crate::analysis::conclusions::TranscriptScore;
use crate::output::report::figures::{self, FigureUnit};
use crate::output::strings::Strings;

const MOST_MODELS_NAMED: usize = 5;

/// `None` unless a rubric is held against transcripts.
pub fn conclusion(scores: &[TranscriptScore], strings: &Strings) -> Option<Conclusion> {
    if scores.is_empty() {
        return None;
    }
    let in_short = |own: &TranscriptScore| format!("{} {}", own.models[0], unit_of(own).value(own.score.value));
    Some(Conclusion {
        question: strings.owned("ask_transcripts"),
        short: strings.list(scores.iter().map(in_short), MOST_MODELS_NAMED),
        sentences: scores.iter().take(MOST_MODELS_NAMED).map(|own| of_one_model(own, strings)).collect(),
        is_a_caution: scores.iter().any(|own| own.scored < own.total),
    })
}

fn unit_of(own: &TranscriptScore) -> FigureUnit {
    if own.is_a_share { FigureUnit::Percent } else { FigureUnit::Plain }
}

fn of_one_model(own: &TranscriptScore, strings: &Strings) -> String {
    let mut figure = unit_of(own).value(own.score.value);
    if own.score.ci.is_some() {
        figure = strings.fill("with_interval", &[("value", &figure), ("interval", &unit_of(own).interval(&own.score))]);
    }
    strings.fill(
        "transcript_score",
        &[
            ("model", &own.models[0]),
            ("rubric", &own.rubric),
            ("metric", &strings.metric(&own.metric, None)),
            ("figure", &figure),
            ("share", &figures::count_out_of(own.scored, own.total)),
        ],
    )
}
