//! What the tests share. The benchmarks include these files too.

pub mod dify;
pub mod json;
pub mod leaks;
pub mod notation;
pub mod private_ca;
pub mod project;
pub mod server;
pub mod service;
pub mod valkey;
