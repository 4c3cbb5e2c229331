//! Whoever marks cases as must-pass takes them to be checked, and is told if they were not.

use crate::domain::gates::count_must_pass_cases;
use crate::domain::notice::{Notice, kinds};
use crate::domain::plan::Plan;

pub fn warning_of_unchecked_marks(plan: &Plan) -> Option<Notice> {
    if plan.manifest.must_pass_cases.positions.is_empty() || !plan.manifest.gates.must_pass.is_empty() {
        return None;
    }
    Some(MarkWarning::MarksNotChecked { count: count_must_pass_cases(&plan.cases) }.into())
}

kinds! {
    enum MarkWarning {
        MarksNotChecked { count: usize } => {
            settings: [MustPass],
            en: "Cases that the data marks as must-pass: {count}. They were not checked; add {MustPass} METRIC=VALUE.",
            zh: "数据中有 {count} 个必过病例，但没有对它们做检查；请加上 {MustPass} 指标=数值。",
            service: {
                settings: [MustPass],
                en: "Cases that the data marks as must-pass: {count}. They were not checked, as {MustPass} is empty.",
                zh: "数据中有 {count} 个必过病例，但没有对它们做检查，因为未填写 {MustPass}。",
            },
        }
    }
}
