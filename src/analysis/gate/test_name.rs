//! What a test of the gates is called.

use crate::domain::notice::{Setting, kinds};

kinds! {
    pub enum TestName {
        Bound { flag: Setting, metric: String, bound: f64 } => {
            en: "{flag} {metric}={bound}",
            zh: "{flag} {metric}={bound}",
        }
        NoWorse { baseline: String } => {
            en: "no worse than {baseline}",
            zh: "不比 {baseline} 差",
        }
        MustPassCase { case: String } => {
            en: "must-pass case {case}",
            zh: "必过病例 {case}",
        }
        EveryMustPassCase => {
            en: "every must-pass case is tested",
            zh: "所有必过病例都得到检验",
        }
        Complete => {
            en: "the run is complete",
            zh: "评测已完成",
        }
    }
}
