//! One file for each command: its flags, whose doc comments are its English help, and what it does with them.

pub mod agree;
pub mod audit;
pub mod cache;
pub mod calls;
pub mod compare;
pub mod completions;
pub mod demo;
pub mod doctor;
pub mod fetch;
pub mod grade;
pub mod init;
pub mod inspect;
pub mod key_points;
pub mod report;
mod report_pairs;
pub mod reward;
pub mod run;
pub mod scan;
pub mod serve;
pub mod study;
mod study_flags;
pub mod tasks;
pub mod tune;
pub mod worker;
