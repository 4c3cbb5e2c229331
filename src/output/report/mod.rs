//! The HTML report: one file that needs no network, made from runs that are already scored.
//!
//! `page` puts it together. The other files make its sections from the parts in `layout`, `chart` and `figures`.

mod agreement_findings;
mod agreement_panels;
mod answer_cells;
mod audit;
mod banner;
mod bounds;
mod briefing;
mod calibration;
mod case_links;
mod changes;
mod chart;
mod comparison_panels;
mod consultation_panels;
mod contradicted_claims;
mod explorer;
mod figures;
mod first_screen;
mod front;
mod gate_banners;
mod gate_words;
mod glossary;
mod harms;
mod layout;
mod leaderboard;
mod leaderboard_tables;
mod methods;
mod missed_points;
mod model_colours;
mod must_pass;
mod page;
mod paper_bands;
mod phrases;
mod request_settings;
mod rubric_panels;
mod slice_panels;
mod subject;
mod warnings;

pub use agreement_findings::agreement_in_brief;
pub use briefing::{Briefing, ReportOptions};
pub use figures::date;
pub use first_screen::{
    Conclusion, agreement_check_in_brief, best_model_in_words, gap_in_words, review_in_words, safety_in_words,
    transcript_scores_in_words, unrated_models_in_words,
};
pub use front::sections as front_sections;
pub use page::render;
