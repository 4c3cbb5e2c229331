//! What every request passes through, on its way in and on its way out.

pub mod admission;
mod error_responses;
mod pasted_link;
pub mod responses;
