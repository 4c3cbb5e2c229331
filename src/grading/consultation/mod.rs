//! Consultations: a doctor who has to ask, a patient, and an examiner who picks what was ordered.
//!
//! `walk` says what the next call is, and `prompts` words it. `cues`, `speech`, `patient` and `examiner` read the
//! replies, which make a `transcript`. `material` is what the judges are shown of it.

mod cues;
mod examiner;
mod fixed_words;
mod material;
mod patient;
mod prompts;
mod speech;
mod transcript;
mod walk;

pub use material::Subject;
pub use patient::words_out_of_role;
pub use prompts::{ConsultationLength, ConsultationPrompts};
pub use speech::{addresses_a_doctor, asks_something, may_be_an_unread_cue};
pub use transcript::{JoinedLines, Line, Speaker, Stretch, Transcript};
pub use walk::{Conclusion, Consultation, Ending, Halt, NextCall, had_no_usable_reply};

#[cfg(test)]
mod tests;
