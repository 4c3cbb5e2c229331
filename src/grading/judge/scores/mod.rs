//! Reads the scores of a rubric's dimensions from a reply, whether it gives them as JSON, as XML or as text.

mod dimension_names;
mod doubts;
mod hedges;
mod in_json;
mod in_lines;
mod in_prose;
mod in_tags;
mod one_score;
mod other_forms;
mod planted;
mod reader;
mod unnamed;

pub use reader::VerdictReader;

#[cfg(test)]
mod doubts_tests;
#[cfg(test)]
mod other_forms_tests;
#[cfg(test)]
mod tests;
