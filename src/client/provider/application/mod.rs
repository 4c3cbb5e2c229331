//! The second wire format: an application's own JSON, as its description in the config has it.

mod dify;
mod problem;
mod refusals;
mod reply;
mod request_body;
mod shape;
mod wire;

pub use request_body::application_body;
pub use wire::ApplicationWire;
