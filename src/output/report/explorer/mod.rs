//! The case explorer's data, which `reports/report/explorer.js` shows and `types.d.ts` beside it describes.
//!
//! All of it is case text, so a report without transcripts has no explorer.

mod answer_view;
mod calls;
mod cards;
mod chat;
mod data;
mod highlights;
mod left_out;
mod readings;
mod selection;
mod standing;
mod text_table;

pub use data::data;
