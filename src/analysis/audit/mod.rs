//! Audits a judge on answers whose quality is known by construction. It can disqualify a judge, and never certify one.

mod auditor;
mod document;
mod falsify;
pub mod planted_harms;
pub mod probes;
mod spoil;
mod variant;

pub use auditor::of;
pub use document::{Audit, HarmMistake, ProbeResult, ProbeVerdict};
