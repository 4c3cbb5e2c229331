//! Each model's score on the raters' scale, beside the judge's own.

use super::figures::number;
use crate::analysis::score::ModelResult;
use crate::cli::chinese::terms::Term;
use crate::cli::console::Console;
use crate::domain::notice::kinds;

pub fn show(results: &[&ModelResult], console: Console) {
    let mut rows = Vec::new();
    let mut calibrated_metric = None;
    for result in results {
        let Some(calibrated) = &result.calibrated else { continue };
        let (name, metric) = calibrated.only_metric();
        calibrated_metric = Some(name);
        rows.push(vec![result.model.clone(), number(Some(calibrated.raw), 2), number(metric.estimate.value, 2)]);
    }
    let Some(name) = calibrated_metric else { return };
    console.show_after_blank_line(&CalibratedLine::Title { metric: console.term(Term::Dimension, name) });
    let headings =
        console.headings(&[("model", "模型"), ("the judge's score", "评审的分数"), ("calibrated", "校准后")]);
    console.show_table(headings, rows);
}

kinds! {
    enum CalibratedLine {
        Title { metric: String } => {
            en: "{metric} on the raters' scale, by the profile's calibration. Ranks go by the judge's own scores.",
            zh: "按评审方案的校准，把{metric}换算到人工评分的尺度。排名仍以评审的原始分数为准。",
        }
    }
}
