//! The flags that several commands share, and the parsers of their values.
//!
//! A struct of flags has no doc comment, since clap would take it for the help of the command that includes it.

pub mod columns;
pub mod cost;
pub mod gates;
pub mod grading;
pub mod language;
pub mod presentation;
pub mod privacy;
pub mod queue;
pub mod report_gates;
pub mod selection;
pub mod values;
