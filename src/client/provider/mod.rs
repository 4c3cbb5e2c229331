//! Talks to one endpoint: one attempt per request, and every failure sorted by what to do next.

mod application;
mod batch;
mod classify;
mod completion;
mod connection;
mod fault;
mod model_list;
mod outage_signs;
mod passages;
mod request;
mod retry_after;
mod signals;
mod stream;
mod surrogates;
mod transport;

pub use application::application_body;
pub use batch::{BatchApi, BatchResults, BatchStatus, Creation, Rejection, ResultFile, Upload};
pub use fault::{Fault, FaultKind, Misconfiguration, RequestProblem};
pub use model_list::listed_models;
pub use outage_signs::OutageSign;
pub use request::Provider;

#[cfg(test)]
mod tests;
