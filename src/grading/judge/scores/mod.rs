//! Reads the scores of a rubric's dimensions from a reply, whether it gives them as JSON or as lines of text.

mod dimension_names;
mod in_json;
mod in_lines;
mod one_score;
mod planted;
mod reader;

pub use reader::VerdictReader;

#[cfg(test)]
mod tests;
