//! The routes that people open in a browser. Their templates are in `reports/pages/`.

mod agreement_so_far;
mod form_controls;
pub mod login;
pub mod organiser;
pub mod preview;
pub mod rater;
mod rater_form;
mod rater_session;
mod rater_view;
mod run_view;
pub mod study;
