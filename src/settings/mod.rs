//! The config, and the embedded files with the user's overrides.

pub mod assets;
pub mod config;
pub mod endpoint;
mod model_entry;
