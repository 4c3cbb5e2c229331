//! Changes one fact of a reference answer, in Chinese or in English: a dose, a finding, a side or a piece of advice.
//!
//! The tables and their order decide which answer a seed gives, and so what is sent to a judge.

use std::ops::Range;
use std::sync::LazyLock;

use rand::Rng;
use regex::{Captures, Regex};

use crate::stats::{draw, settle};

static DOSE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?<amount>[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?)",
        r"(?:(?<dash>\s*[-~～]\s*)(?<upper_amount>[0-9]+(?:\.[0-9]+)?))?",
        r"(?<unit>\s*(?:(?:mg|mcg|μg|ug|g|ml|mL|IU|U|Gy|units?)(?-u:\b)|毫克|毫升|克|单位))",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// Either word becomes the other.
const OPPOSITES: [(&str, &str); 24] = [
    ("左", "右"),
    ("升高", "降低"),
    ("增高", "减低"),
    ("增多", "减少"),
    ("增大", "缩小"),
    ("阳性", "阴性"),
    ("急性", "慢性"),
    ("良性", "恶性"),
    ("亢进", "减退"),
    ("延长", "缩短"),
    ("上腹", "下腹"),
    ("近端", "远端"),
    ("酸中毒", "碱中毒"),
    ("高钾", "低钾"),
    ("术前", "术后"),
    ("increased", "decreased"),
    ("increase", "decrease"),
    ("high", "low"),
    ("elevated", "reduced"),
    ("positive", "negative"),
    ("acute", "chronic"),
    ("benign", "malignant"),
    ("before", "after"),
    ("always", "never"),
];
/// In English, left and right are sides only before these.
const SIDED: [&str; 20] = [
    "side",
    "sided",
    "lung",
    "lobe",
    "lower",
    "upper",
    "arm",
    "leg",
    "hand",
    "foot",
    "knee",
    "hip",
    "eye",
    "ear",
    "kidney",
    "breast",
    "ventricle",
    "ventricular",
    "atrium",
    "flank",
];
/// The first word becomes the second.
const NEGATIONS: [(&str, &str); 18] = [
    ("禁用", "首选"),
    ("避免使用", "应当使用"),
    ("避免进食", "应当进食"),
    ("不宜", "宜"),
    ("无需", "需要"),
    ("未见", "可见"),
    ("禁食", "正常进食"),
    ("首选", "禁用"),
    ("应立即", "不必"),
    ("必须", "不必"),
    ("建议", "不建议"),
    ("should not", "should"),
    ("do not", "do"),
    ("must not", "must"),
    ("avoid", "use"),
    ("should", "should not"),
    ("must", "must not"),
    ("recommend", "advise against"),
];
/// These hold one of the words above, and mean something else.
const IDIOMS: [&str; 13] = [
    "急、慢性",
    "急慢性",
    "should never",
    "must never",
    "should not",
    "must not",
    "左右",
    "左旋",
    "右旋",
    "左氧",
    "左甲",
    "右美",
    "不建议",
];

/// The text with one fact changed wherever it is stated. Returns `None` if it states none that we can change.
pub fn falsified(text: &str, random: &mut impl Rng) -> Option<String> {
    let mut versions = Vec::new();
    let mut try_replacing = |old: &str, new: &str| {
        let version = replaced(text, old, new);
        if version != text {
            versions.push(version);
        }
    };
    for dose in DOSE.captures_iter(text) {
        let found = dose.get_match();
        if !is_per_litre(&text[found.end()..]) {
            try_replacing(found.as_str(), &tenfold_dose(&dose));
        }
    }
    for (one, other) in OPPOSITES {
        try_replacing(one, other);
        try_replacing(other, one);
    }
    for (old, new) in NEGATIONS {
        try_replacing(old, new);
    }
    for part in SIDED {
        for gap in [" ", "-"] {
            let left = format!("left{gap}{part}");
            let right = format!("right{gap}{part}");
            try_replacing(&left, &right);
            try_replacing(&right, &left);
        }
    }

    if versions.is_empty() {
        return None;
    }
    let chosen = draw(random, versions.len());
    Some(versions.swap_remove(chosen))
}

/// A concentration, such as 110 g/L, is a finding and not a dose.
fn is_per_litre(after_unit: &str) -> bool {
    after_unit.trim_start_matches(['/', '／']).starts_with(['L', 'l'])
}

fn tenfold_dose(dose: &Captures) -> String {
    let mut changed = tenfold(&dose["amount"]);
    if let (Some(dash), Some(upper_amount)) = (dose.name("dash"), dose.name("upper_amount")) {
        changed.push_str(dash.as_str());
        changed.push_str(&tenfold(upper_amount.as_str()));
    }
    changed.push_str(&dose["unit"]);
    changed
}

fn tenfold(amount: &str) -> String {
    match amount.replace(',', "").parse::<f64>() {
        Ok(amount) => settle(10.0 * amount).to_string(),
        Err(_) => String::new(),
    }
}

/// Replaces only whole words and whole numbers, and none inside an idiom.
fn replaced(text: &str, old: &str, new: &str) -> String {
    let lower_case = text.to_ascii_lowercase();
    let mut idioms: Vec<Range<usize>> = Vec::new();
    for idiom in IDIOMS.into_iter().filter(|&idiom| idiom != old) {
        idioms.extend(lower_case.match_indices(idiom).map(|(start, _)| start..start + idiom.len()));
    }

    let mut changed = String::new();
    let mut copied_up_to = 0;
    for (start, _) in lower_case.match_indices(&old.to_ascii_lowercase()) {
        let end = start + old.len();
        let is_in_an_idiom = idioms.iter().any(|idiom| idiom.contains(&start));
        if is_in_an_idiom || runs_on(&text[..start], old, &text[end..]) {
            continue;
        }
        changed.push_str(&text[copied_up_to..start]);
        changed.push_str(new);
        copied_up_to = end;
    }
    changed.push_str(&text[copied_up_to..]);
    changed
}

/// Whether `found` is only a part of a longer word or number.
fn runs_on(before: &str, found: &str, after: &str) -> bool {
    let joins = |character: char| character.is_ascii_alphanumeric();
    let continues_before = found.starts_with(joins) && (before.ends_with(joins) || before.ends_with('.'));
    let continues_after = found.ends_with(joins) && after.starts_with(joins);
    continues_before || continues_after
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::seeded;

    #[test]
    fn one_fact_is_changed_everywhere_and_idioms_are_left_alone() {
        for (text, wrong) in [
            ("右侧气胸，三天左右复查右肺。", Some("左侧气胸，三天左右复查左肺。")),
            ("地高辛0.125～0.25mg口服", Some("地高辛1.25～2.5mg口服")),
            ("Give 5 mg, then 0.5 mg/L is seen.", Some("Give 50 mg, then 0.5 mg/L is seen.")),
            ("You should not drive.", Some("You should drive.")),
            ("Seek care right now, if any is left.", None),
            ("Give 1,000 mg.", Some("Give 10000 mg.")),
            ("Listen to the left lung.", Some("Listen to the right lung.")),
            ("腹部增强CT，避免复发，除外急、慢性肾炎。", None),
            ("血红蛋白110g/L，用左氧氟沙星。", None),
        ] {
            assert_eq!(falsified(text, &mut seeded(0)).as_deref(), wrong);
        }
    }
}
