//! The methods of an agreement study: its ratings, and how far the raters agree with each other.

use crate::analysis::agreement::SavedAgreement;
use crate::output::report::figures::{self, FigureUnit};
use crate::output::report::glossary;
use crate::output::report::layout::{Panel, PanelTable, TableCell};
use crate::output::report::subject::Subject;
use crate::output::strings::Strings;

pub fn paragraph(study: &SavedAgreement, strings: &Strings) -> String {
    let agreement = &study.agreement;
    let intake = &agreement.ratings;
    let mut sentences = Vec::new();
    if agreement.example {
        sentences.push(strings.owned("note_example_ratings"));
    }
    sentences.push(strings.fill(
        "method_raters",
        &[
            ("ratings", &figures::count(intake.human)),
            ("matched", &figures::count(intake.matched)),
            ("off_scale", &figures::count(intake.off_scale.len())),
            ("blank", &figures::count(intake.blank_human)),
            ("resamples", &figures::count(agreement.resamples)),
            ("seed", &agreement.seed),
        ],
    ));
    strings.sentences(sentences)
}

pub fn agreement_among_them(study: &SavedAgreement, subject: &Subject, strings: &Strings) -> Panel {
    let judging = subject.runs.iter().find_map(|run| run.plan.manifest.judging.as_ref());
    let rubric = judging.map(|judging| &judging.rubric);
    let mut rows = Vec::new();
    for (position, humans) in study.agreement.humans.iter().enumerate() {
        let source = |field: &str| format!("{}/agreement.json#/humans/{position}/{field}", study.name);
        let count = |count: usize, field| TableCell::number(figures::count(count)).with_source(source(field));
        let figure = |estimate, field| TableCell::figure(estimate, FigureUnit::Plain).with_source(source(field));
        rows.push(vec![
            TableCell::name(strings.rated(&humans.dimension, rubric)),
            count(humans.raters, "raters"),
            count(humans.items, "items"),
            count(humans.shared_items, "shared_items"),
            figure(&humans.alpha_ordinal, "alpha_ordinal"),
            figure(&humans.ac2_quadratic, "ac2_quadratic"),
            figure(&humans.icc_a1, "icc_a1"),
        ]);
    }
    let titles = [
        strings.get("dimension"),
        strings.get("the_raters"),
        strings.get("rated"),
        strings.get("rated_twice"),
        "Krippendorff α",
        "Gwet AC2",
        "ICC(A,1)",
    ];
    Panel::of_table(strings.get("among_raters"), PanelTable::new(titles, rows))
        .with_terms(glossary::lines(&glossary::OF_RATERS, strings))
        .shareable()
}
