//! Jobs that are not runs.

pub mod agree;
pub mod doctor;
pub mod fetch;
pub mod inspect;
pub mod own_files;
pub mod reporting;
pub mod scan;
