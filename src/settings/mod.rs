//! The config, and the embedded files with the user's overrides.

pub mod application;
pub mod assets;
pub mod batch_terms;
pub mod blind_names;
pub mod body_template;
pub mod config;
pub mod endpoint;
mod model_entry;
mod public_address;
