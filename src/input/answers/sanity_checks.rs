//! Signs that a file which joins cleanly is still not saying what its score will be taken for.

use super::file::{AnswerEntry, AnswerFile};
use super::warnings::AnswerFileWarning;
use crate::domain::case::Case;
use crate::domain::notice::{Listed, Notice};
use crate::domain::task::{Layout, Parser, SpanEnd, Task};
use crate::grading::answer::{self, Reading};

/// This many rows are enough to see how offsets are counted.
const SAMPLE: usize = 200;
const MOST_PLACES_LISTED: usize = 3;

/// An entry, with the key that it is marked against.
#[derive(Clone, Copy)]
struct KeyedEntry<'a> {
    entry: &'a AnswerEntry,
    reading: Reading<'a>,
}

/// `case_positions` has the position of each entry's case.
pub fn warnings(file: &AnswerFile, case_positions: &[Option<usize>], tasks: &[Task], cases: &[Case]) -> Vec<Notice> {
    let entries = file.entries.iter().zip(case_positions).filter_map(|(entry, &position)| {
        let case = &cases[position?];
        Some(KeyedEntry { entry, reading: Reading::new(&tasks[case.task], case, case.key.as_ref()?) })
    });
    let mut warnings = Vec::new();
    if tasks.iter().any(gives_spans) {
        warnings.extend(shifted_ends(file, entries.clone()));
    }
    if tasks.iter().any(|task| matches!(task.layout, Layout::C3 | Layout::Chid)) {
        warnings.extend(past_the_last_option(file, entries));
    }
    warnings.into_iter().map(Notice::from).collect()
}

fn gives_spans(task: &Task) -> bool {
    task.parser() == Some(Parser::Spans)
}

fn shifted_ends<'a>(file: &AnswerFile, entries: impl Iterator<Item = KeyedEntry<'a>>) -> Option<AnswerFileWarning> {
    let mut exact = 0;
    let mut shifted = 0;
    let mut span_end = SpanEnd::Inclusive;
    let predicted_spans = entries.filter(|keyed| keyed.entry.is_prediction && keyed.reading.parser == Parser::Spans);
    for KeyedEntry { entry, reading } in predicted_spans.take(SAMPLE) {
        span_end = reading.task.end_idx;
        let gold = answer::gold(reading).unwrap_or_default();
        let is_in_gold = |span| gold.as_instances().iter().any(|instance| instance.span == Some(span));
        let predicted = answer::from_prediction(reading, &entry.text);
        for (start, end) in predicted.as_instances().iter().filter_map(|instance| instance.span) {
            if is_in_gold((start, end)) {
                exact += 1;
            }
            let counted_the_other_way = match span_end {
                SpanEnd::Inclusive => end.wrapping_sub(1),
                SpanEnd::Exclusive => end + 1,
            };
            if is_in_gold((start, counted_the_other_way)) {
                shifted += 1;
            }
        }
    }
    if shifted <= exact {
        return None;
    }
    let file = file.name.clone();
    match span_end {
        SpanEnd::Inclusive => Some(AnswerFileWarning::ExclusiveEnds { file }),
        SpanEnd::Exclusive => Some(AnswerFileWarning::InclusiveEnds { file }),
    }
}

fn past_the_last_option<'a>(
    file: &AnswerFile,
    entries: impl Iterator<Item = KeyedEntry<'a>>,
) -> Option<AnswerFileWarning> {
    let mut places = Vec::new();
    for KeyedEntry { entry, reading } in entries {
        let options = reading.key.options.iter().count();
        if entry.is_prediction && options > 0 && entry.text.parse::<usize>().is_ok_and(|chosen| chosen >= options) {
            places.push(entry.place.clone());
        }
    }
    if places.is_empty() {
        return None;
    }
    Some(AnswerFileWarning::PastTheLastOption {
        file: file.name.clone(),
        count: places.len(),
        places: Listed::first(MOST_PLACES_LISTED, places),
    })
}
