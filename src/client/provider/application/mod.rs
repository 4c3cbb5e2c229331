//! The second wire format: an application's own JSON, as its description in the config has it.

mod dify;
mod problem;
mod refusals;
mod reply;
mod shape;
mod wire;

pub use wire::ApplicationWire;
