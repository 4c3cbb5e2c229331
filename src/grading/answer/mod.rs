//! Reads replies and predictions to keyed tasks: our way, and the way that each publisher's scorer does.

mod choice;
mod gold;
mod instance;
mod instances;
mod label;
mod label_field;
mod label_sentence;
mod parsed;
mod pattern;
mod prediction;
mod promptcblue;
mod publishers;
mod reading;
mod reply;
mod submitted;
#[cfg(test)]
mod tests;
mod texts;
pub mod tree;

pub use gold::{gold, gold_reply};
pub use instance::Instance;
pub use parsed::Parsed;
pub use prediction::{from_prediction, structure_in};
pub use publishers::{official_gold, official_prediction, official_reply};
pub use reading::{Reading, ReplyEnd};
pub use reply::read_reply;
pub use submitted::{can_be_submitted, label_in_place_of, to_prediction};
pub use texts::explanation_in;
