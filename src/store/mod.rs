//! What is kept: run folders, their journals, and the cache.

pub mod cache;
pub mod clock;
pub mod folder;
pub mod journal;
pub mod notices;
pub mod secret;
