//! Consultations: a doctor who has to ask, a patient, and an examiner who picks what was ordered.
//!
//! `walk` says what the next call is, and `prompts` words it. `cues`, `patient` and `examiner` read the replies, which
//! make a `transcript`. `material` is what the judges are shown of it.

mod cues;
mod examiner;
mod fixed_words;
mod material;
mod patient;
mod prompts;
mod transcript;
mod walk;

pub use material::Subject;
pub use patient::words_out_of_role;
pub use prompts::{ConsultationLength, ConsultationPrompts};
pub use transcript::{JoinedLines, Line, Speaker, Stretch, Transcript};
pub use walk::{Conclusion, Consultation, Ending, Halt, NextCall};

#[cfg(test)]
mod tests;
