//! Picks out a table's columns of scores, and settles what each heading means in the light of the others.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::claims;
use super::columns::{ColumnName, SCORE};
use super::heading::{Heading, HeadingReader, ReadHeading, exported_heading};
use super::notices::{RatingFileRefusal, RatingFileWarning};
use super::tally::{ColumnTally, TableTally};
use crate::domain::notice::{Refusal, Result};
use crate::input::column_hints::{self, NameHint};
use crate::input::format::file::InputFile;
use crate::input::format::form_header::{BETWEEN_STOREYS, numbered_question};
use crate::input::format::known_formats::RatingDialect;
use crate::input::format::label_studio::TASK_DATA;

/// A survey puts this between a matrix question and its first row.
const BEFORE_A_MATRIX_ROW: char = '—';

pub struct ColumnSorter<'a> {
    pub file: &'a InputFile,
    pub table: &'a TableTally,
    pub reader: HeadingReader<'a>,
    pub dialect: RatingDialect,
}

pub struct SortedColumns {
    pub scores: IndexMap<ColumnName, Heading>,
    pub unused: Vec<String>,
}

struct Candidate<'a> {
    column: &'a ColumnName,
    tally: &'a ColumnTally,
    read: ReadHeading,
}

impl Candidate<'_> {
    fn is_chosen(&self) -> bool {
        self.column.chosen_as.is_some()
    }

    /// A dimension beside other words, as in `fluency_reason`, may be something else.
    fn names_only_a_dimension(&self) -> bool {
        let read = &self.read;
        let has_other_words = read.other_words.is_some() || read.unknown_model.is_some() || read.is_a_sentence;
        read.heading.dimension.is_some() && !has_other_words
    }

    /// The column is called `score` and no more.
    fn is_the_plain_score(&self) -> bool {
        let Heading { dimension, rater, model, .. } = &self.read.heading;
        self.tally.is_the_score && dimension.is_none() && rater.is_none() && model.is_none()
    }
}

impl<'a> ColumnSorter<'a> {
    pub fn sort(&self) -> Result<SortedColumns> {
        if let Some(scores) = claims::columns_of_findings(self.table, self.reader.vocabulary) {
            return Ok(self.with_the_unused(scores));
        }
        let mut candidates = self.candidates();
        candidates.retain(|candidate| self.may_hold_scores(candidate));
        self.drop_what_others_outrank(&mut candidates);
        self.name_raters_by_their_differences(&mut candidates);
        self.settle_unknown_models(&mut candidates);

        let has_named_dimension = candidates.iter().any(|candidate| candidate.read.heading.dimension.is_some());
        let mut scores = IndexMap::new();
        for candidate in candidates {
            let column = candidate.column.clone();
            scores.insert(column, self.heading_of(candidate, has_named_dimension));
        }
        self.keep_only_raters_columns(&mut scores)?;
        if !self.table.has_case && scores.values().any(|heading| heading.case.is_some()) {
            scores.retain(|_, heading| heading.case.is_some());
        }
        Ok(self.with_the_unused(scores))
    }

    fn with_the_unused(&self, scores: IndexMap<ColumnName, Heading>) -> SortedColumns {
        let mut unused = Vec::new();
        // The other columns of our own tables are no scores, and nobody expects them to be.
        let is_own_table = self.dialect == RatingDialect::Items && self.reader.vocabulary.is_for_judges;
        for column in self.table.columns.keys() {
            if !scores.contains_key(column) && !is_own_table {
                unused.push(column.source.clone());
            }
        }
        SortedColumns { scores, unused }
    }

    fn candidates(&self) -> Vec<Candidate<'a>> {
        let mut matrix = MatrixQuestion::default();
        let mut candidates = Vec::new();
        for (column, tally) in &self.table.columns {
            let mut read = if self.dialect == RatingDialect::Survey {
                self.reader.read(&matrix.whole_name(&column.source))
            } else {
                self.reader.read(&column.source)
            };
            if let Some(name) = &column.chosen_as {
                let dimension = if SCORE.goes_by(name) { None } else { Some(name.clone()) };
                // What stands beside a dimension is kept, so that one rater's columns go by one name.
                let mut other_storeys = Vec::new();
                if read.heading.dimension.is_some() {
                    other_storeys.extend(read.other_storeys.into_iter().chain(read.other_words));
                }
                let heading = Heading { dimension, ..read.heading };
                read = ReadHeading { heading, other_storeys, ..ReadHeading::default() };
            }
            candidates.push(Candidate { column, tally, read });
        }
        candidates
    }

    fn may_hold_scores(&self, candidate: &Candidate) -> bool {
        if candidate.is_chosen() {
            return true;
        }
        if self.dialect == RatingDialect::Annotations {
            // The task's own fields stand among the results. A rating or a number is marked as one, but no choice is.
            let is_a_result = candidate.tally.has_annotation_results
                || candidate.names_only_a_dimension()
                || (candidate.tally.holds_numbers() && !self.has_marked_results());
            let is_task_data = [TASK_DATA, "_data_"].iter().any(|start| candidate.column.source.starts_with(start));
            return is_a_result && !is_task_data;
        }
        let is_a_raters = self.table.has_dimension && candidate.read.heading.rater.is_some();
        let is_summary = candidate.read.is_summary && !self.may_be_a_dimension_called_total(candidate);
        let must_hold_scores = candidate.names_only_a_dimension() || candidate.tally.is_the_score || is_a_raters;
        // A survey also asks for an age or a year, which people answer in numbers and in words.
        let is_another_question = self.dialect == RatingDialect::Survey
            && candidate.read.heading.dimension.is_none()
            && candidate.tally.other_texts > 0;
        !is_summary && (must_hold_scores || (candidate.tally.holds_numbers() && !is_another_question))
    }

    fn has_marked_results(&self) -> bool {
        self.table.columns.values().any(|tally| tally.has_annotation_results)
    }

    /// A judge's `total` is a dimension like any other, and the humans' is one if a judge scored it.
    fn may_be_a_dimension_called_total(&self, candidate: &Candidate) -> bool {
        let is_a_plain_name =
            candidate.read.heading.dimension.is_none() && !candidate.column.source.contains(BETWEEN_STOREYS);
        is_a_plain_name && self.reader.vocabulary.is_for_judges && !self.table.has_dimension
    }

    fn drop_what_others_outrank(&self, candidates: &mut Vec<Candidate>) {
        let is_exported = |candidate: &Candidate| exported_heading(&candidate.column.source).is_some();
        if self.dialect == RatingDialect::Items && candidates.iter().any(is_exported) {
            // People may have added their own columns to our table, where ours hold the judge's scores.
            let is_added =
                |candidate: &Candidate| candidate.read.heading.dimension.is_some() && !is_exported(candidate);
            if self.reader.vocabulary.is_for_judges {
                candidates.retain(|candidate| is_exported(candidate) || candidate.is_chosen());
            } else if candidates.iter().any(is_added) {
                candidates.retain(|candidate| !is_exported(candidate) || candidate.is_chosen());
            } else {
                self.file.warn(RatingFileWarning::VerdictsAsRatings { file: self.file.name.clone() });
            }
        }
        if self.table.has_dimension {
            let chosen = candidates.iter().any(Candidate::is_chosen);
            let has_score = candidates.iter().any(Candidate::is_the_plain_score);
            if chosen {
                candidates.retain(Candidate::is_chosen);
            } else if has_score {
                candidates.retain(Candidate::is_the_plain_score);
            }
        } else if candidates.iter().any(|candidate| candidate.read.heading.dimension.is_some()) {
            // Beside the dimensions, a `score` is their total.
            candidates.retain(|candidate| candidate.is_chosen() || !candidate.is_the_plain_score());
        }
        // Of `score` and `rating`, the earlier name counts, as for any known column.
        let rank = |candidate: &Candidate| {
            let position = SCORE.names().iter().position(|name| candidate.column.source.eq_ignore_ascii_case(name));
            if candidate.is_chosen() { None } else { position }
        };
        let best = candidates.iter().filter_map(rank).min();
        candidates.retain(|candidate| rank(candidate).is_none_or(|own| Some(own) == best));
    }

    /// Where several columns are for one dimension of one answer, what differs in their names is the rater.
    fn name_raters_by_their_differences(&self, candidates: &mut [Candidate]) {
        if self.table.has_rater {
            return;
        }
        let subject = |candidate: &Candidate| {
            let Heading { dimension, model, case, turn, .. } = candidate.read.heading.clone();
            (dimension, model, case, turn, candidate.is_chosen())
        };
        let mut counts: FxHashMap<_, usize> = FxHashMap::default();
        for candidate in candidates.iter().filter(|candidate| self.own_label(candidate).is_some()) {
            *counts.entry(subject(candidate)).or_default() += 1;
        }
        for candidate in candidates.iter_mut().filter(|candidate| candidate.read.heading.rater.is_none()) {
            if counts.get(&subject(candidate)).is_some_and(|&count| count > 1)
                && let Some(label) = self.own_label(candidate)
            {
                candidate.read.heading.rater = Some(label);
                candidate.read.other_words = None;
                candidate.read.other_storeys.clear();
            }
        }
    }

    /// The part of a column's name that could be a rater's.
    fn own_label(&self, candidate: &Candidate) -> Option<String> {
        let read = &candidate.read;
        if read.heading.rater.is_some() {
            return read.heading.rater.clone();
        }
        if candidate.is_chosen() && read.other_storeys.is_empty() {
            return Some(candidate.column.source.clone());
        }
        if read.heading.dimension.is_none() && !self.table.has_dimension {
            return None;
        }
        if !read.other_storeys.is_empty() {
            return Some(read.other_storeys.join(" "));
        }
        // A judge's `clinical_relevance` is a dimension, and `fluency_2` may be of a turn or a model.
        let words = read.other_words.as_ref()?;
        let is_a_name = words.chars().count() > 1 && !words.starts_with(char::is_numeric);
        let is_a_persons =
            is_a_name && !self.reader.vocabulary.is_for_judges && column_hints::of(words) == NameHint::Nothing;
        is_a_persons.then(|| words.clone())
    }

    /// A model's name heads the scores that it gave as a judge, or those that humans gave to it.
    fn settle_unknown_models(&self, candidates: &mut [Candidate]) {
        let names_a_model =
            |candidate: &Candidate| candidate.read.unknown_model.is_some() || candidate.read.heading.model.is_some();
        let all_name_a_model = candidates.iter().all(names_a_model);
        for Candidate { read, .. } in candidates {
            let has_a_dimension = read.heading.dimension.is_some() || self.table.has_dimension;
            if self.reader.vocabulary.is_for_judges {
                if has_a_dimension && self.reader.seeks_rater && read.heading.rater.is_none() {
                    read.heading.rater = read.unknown_model.take();
                }
            } else if all_name_a_model && self.reader.seeks_model && read.heading.model.is_none() {
                read.heading.model = read.unknown_model.take();
            }
        }
    }

    /// A name that is not wholly understood is a dimension of its own.
    fn heading_of(&self, candidate: Candidate, has_named_dimension: bool) -> Heading {
        let is_plain = candidate.is_chosen() || candidate.is_the_plain_score();
        let Candidate { column, read, .. } = candidate;
        let whole_name = Heading { dimension: Some(column.source.clone()), ..Heading::default() };
        if self.table.has_dimension || is_plain {
            return read.heading;
        }
        if read.other_words.is_some() || read.unknown_model.is_some() {
            return whole_name;
        }
        if read.heading.dimension.is_some() {
            return read.heading;
        }
        let Heading { rater, model, case, turn, .. } = &read.heading;
        let says_whose = rater.is_some() || model.is_some() || case.is_some() || turn.is_some();
        match read.other_storeys.as_slice() {
            [] if says_whose && !has_named_dimension => read.heading,
            [only] => Heading { dimension: Some(only.clone()), ..read.heading },
            [.., lowest] if says_whose || self.is_the_only_one_called(lowest) => {
                Heading { dimension: Some(lowest.clone()), ..read.heading }
            }
            _ => whole_name,
        }
    }

    fn is_the_only_one_called(&self, lowest_storey: &str) -> bool {
        let ends_so = |column: &&ColumnName| column.source.rsplit(BETWEEN_STOREYS).next() == Some(lowest_storey);
        self.table.columns.keys().filter(ends_so).nth(1).is_none()
    }

    /// Beside the raters' columns, one without a rater is their consensus or something else, and no further rater's.
    fn keep_only_raters_columns(&self, scores: &mut IndexMap<ColumnName, Heading>) -> Result<()> {
        let is_a_jury = scores.keys().any(|column| exported_heading(&column.source).is_some());
        if is_a_jury || scores.values().all(|heading| heading.rater.is_none()) {
            return Ok(());
        }
        // A label that is centred over its columns, and not merged, would give the first of them to the rater before.
        let has_storeys = scores.keys().any(|column| column.source.contains(BETWEEN_STOREYS));
        let first_with_a_rater = scores.values().position(|heading| heading.rater.is_some()).unwrap_or(0);
        for (column, heading) in scores.iter().take(first_with_a_rater) {
            if has_storeys && scores.values().any(|other| other.rater.is_some() && other.dimension == heading.dimension)
            {
                let refusal = Refusal::new(RatingFileRefusal::NoRaterAbove { column: column.source.clone() });
                return Err(refusal.context(self.file.as_context()));
            }
        }
        scores.retain(|column, heading| heading.rater.is_some() || column.chosen_as.is_some());
        Ok(())
    }
}

/// A survey writes a matrix question only over its first row. The others have its number, or none.
#[derive(Default)]
struct MatrixQuestion {
    number: String,
    stem: Option<String>,
}

impl MatrixQuestion {
    fn whole_name(&mut self, header: &str) -> String {
        let (number, text) = numbered_question(header).map_or((None, header), |(number, text)| (Some(number), text));
        if let Some(number) = number
            && number != self.number
        {
            *self = Self { number: number.to_owned(), stem: None };
        }
        let mut row = text;
        if let Some((stem, first_row)) = text.rsplit_once(BEFORE_A_MATRIX_ROW) {
            self.stem = Some(stem.to_owned());
            row = first_row;
        }
        match &self.stem {
            Some(stem) => format!("{stem}{BETWEEN_STOREYS}{row}"),
            None => header.to_owned(),
        }
    }
}
