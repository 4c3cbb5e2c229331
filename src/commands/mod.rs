//! Jobs that are not runs.

pub mod agree;
mod citing;
pub mod doctor;
pub mod fetch;
pub mod inspect;
mod inspect_consultations;
pub mod own_files;
pub mod pairs;
pub mod presenting;
pub mod reporting;
pub mod reward;
pub mod scan;
mod several_runs;
pub mod study_agreement;
pub mod tune;
