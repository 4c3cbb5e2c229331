//! Walks a plan's jobs, and has their calls made or forecast.

mod consultation;
pub mod executor;
pub mod forecast;
pub mod forecast_lines;
mod keyed;
pub mod live_run;
pub mod samples;
pub mod schedule;
mod session;
mod waiting_jobs;
mod waves;
