//! What is kept: run folders, their journals, and the cache.

pub mod cache;
pub mod clock;
pub mod files;
pub mod folder;
pub mod held_out_uses;
pub mod id_table;
pub mod journal;
pub mod json_lines;
mod memory_limit;
pub mod memory_need;
pub mod notices;
pub mod owned_files;
pub mod run_names;
mod run_title;
pub mod secret;
pub mod unsettled;
