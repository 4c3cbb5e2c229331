//! Names, hashes, JSON lines and other work on plain text. Nothing here knows what a case or a run is.

pub mod characters;
pub mod compact_json;
pub mod diagnosis_names;
pub mod dictionary;
pub mod digest;
mod disease_cores;
pub mod excerpt;
pub mod file_name;
pub mod identifiers;
pub mod names;
pub mod pieces;
pub mod python_literal;
pub mod secrets;
pub mod shared_name;
pub mod shell;
pub mod thinking;
pub mod tokens;
pub mod url_path;
pub mod whose_disease;
