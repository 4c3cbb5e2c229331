//! What is wrong with a judge's reply: one text for the judge, and another for the user.

use crate::domain::notice::{Listed, kinds};

/// Why a reply is no verdict.
#[derive(Debug, Clone, PartialEq)]
pub enum VerdictFault {
    CutOff,
    Unreadable,
    BrokenJson,
    Quoted,
    /// The names are those of dimensions, or of keys in the JSON.
    Missing {
        names: Vec<String>,
    },
    Conflicting {
        name: String,
    },
    OutOfRange {
        name: String,
        score: f64,
        min: i32,
        max: i32,
    },
    BetweenSteps {
        name: String,
        score: f64,
        step: f64,
    },
    OtherScale {
        top: f64,
    },
    NotAList {
        key: &'static str,
    },
    NeitherTrueNorFalse,
    IncompleteKeyPoint {
        highest_weight: u8,
    },
    KeyPointCount {
        most: usize,
    },
    UnnumberedPoint {
        points: usize,
    },
    MissingPoint {
        number: usize,
    },
    ConflictingPoint {
        number: usize,
    },
    UnknownFinding {
        number: usize,
    },
    UnknownSeverity,
    MalformedClaims {
        most: usize,
    },
    UnknownFindingOnAClaim {
        number: usize,
    },
}

impl VerdictFault {
    /// What the judge is told when it is asked again. This text is part of cache keys, so it must not change.
    pub fn complaint(&self) -> String {
        match self {
            Self::CutOff => "it was cut off before its end".to_owned(),
            Self::Unreadable => "no scores could be read from it".to_owned(),
            Self::BrokenJson => "its JSON is not valid or not complete".to_owned(),
            Self::Quoted => "its only scores are quoted from the answer".to_owned(),
            Self::Missing { names } => format!("it has no score for {}", names.join(", ")),
            Self::Conflicting { name } => format!("it gives more than one score for {name}"),
            Self::OutOfRange { name, score, min, max } => {
                format!("{name} is {score}, outside the range {min} to {max}")
            }
            Self::BetweenSteps { name, score, step } => format!("{name} is {score}, but scores go in steps of {step}"),
            Self::OtherScale { top } => format!("it speaks of a scale to {top}, which is not the one to score on"),
            Self::NotAList { key } => format!("`{key}` must be a list"),
            Self::NeitherTrueNorFalse => "`criteria_met` must be true or false".to_owned(),
            Self::IncompleteKeyPoint { highest_weight } => {
                format!("each key point needs a `point` and a `weight` from 1 to {highest_weight}")
            }
            Self::KeyPointCount { most } => format!("there must be from 1 to {most} key points"),
            Self::UnnumberedPoint { points } => format!("each point needs its `number`, from 1 to {points}"),
            Self::MissingPoint { number } => format!("it has no score for point {number}"),
            Self::ConflictingPoint { number } => format!("it gives more than one score for point {number}"),
            Self::UnknownFinding { number } => {
                format!("the `finding` of point {number} must be covered, missed or contradicted")
            }
            Self::UnknownSeverity => "a harm's `severity` must be minor, moderate or severe".to_owned(),
            Self::MalformedClaims { most } => format!("`claims` must be a list of at most {most} texts"),
            Self::UnknownFindingOnAClaim { number } => {
                format!("the `finding` of claim {number} must be supported, contradicted or not_found")
            }
        }
    }
}

impl From<VerdictFault> for UnusableVerdict {
    fn from(fault: VerdictFault) -> Self {
        match fault {
            VerdictFault::CutOff => Self::CutOff,
            VerdictFault::Unreadable => Self::Unreadable,
            VerdictFault::BrokenJson => Self::BrokenJson,
            VerdictFault::Quoted => Self::Quoted,
            VerdictFault::Missing { names } => Self::Missing { names: Listed::all(names) },
            VerdictFault::Conflicting { name } => Self::Conflicting { name },
            VerdictFault::OutOfRange { name, score, min, max } => Self::OutOfRange { name, score, min, max },
            VerdictFault::BetweenSteps { name, score, step } => Self::BetweenSteps { name, score, step },
            VerdictFault::OtherScale { top } => Self::OtherScale { top },
            VerdictFault::NotAList { key } => Self::NotAList { key },
            VerdictFault::NeitherTrueNorFalse => Self::NeitherTrueNorFalse,
            VerdictFault::IncompleteKeyPoint { highest_weight } => {
                Self::IncompleteKeyPoint { highest_weight: highest_weight.into() }
            }
            VerdictFault::KeyPointCount { most } => Self::KeyPointCount { most },
            VerdictFault::UnnumberedPoint { points } => Self::UnnumberedPoint { points },
            VerdictFault::MissingPoint { number } => Self::MissingPoint { number },
            VerdictFault::ConflictingPoint { number } => Self::ConflictingPoint { number },
            VerdictFault::UnknownFinding { number } => Self::UnknownFinding { number },
            VerdictFault::UnknownSeverity => Self::UnknownSeverity,
            VerdictFault::MalformedClaims { most } => Self::MalformedClaims { most },
            VerdictFault::UnknownFindingOnAClaim { number } => Self::UnknownFindingOnAClaim { number },
        }
    }
}

kinds! {
    /// What a user is told of a [`VerdictFault`]. No model is sent these words, so they are free to change.
    pub enum UnusableVerdict {
        CutOff => {
            en: "it was cut off before its end",
            zh: "回复没写完就被截断了",
        }
        Unreadable => {
            en: "no scores could be read from it",
            zh: "从回复中读不出分数",
        }
        BrokenJson => {
            en: "its JSON is not valid or not complete",
            zh: "回复中的 JSON 无效或不完整",
        }
        Quoted => {
            en: "its only scores are quoted from the answer",
            zh: "回复中的分数全部引自被评的回答",
        }
        Missing { names: Listed } => {
            en: "it has no score for {names}",
            zh: "缺少 {names} 的评分",
        }
        Conflicting { name: String } => {
            en: "it gives more than one score for {name}",
            zh: "{name} 有不止一个评分",
        }
        OutOfRange { name: String, score: f64, min: i32, max: i32 } => {
            en: "{name} is {score}, outside the range {min} to {max}",
            zh: "{name} 为 {score}，超出了 {min} 到 {max} 的范围",
        }
        BetweenSteps { name: String, score: f64, step: f64 } => {
            en: "{name} is {score}, but scores go in steps of {step}",
            zh: "{name} 为 {score}，但分数的步长是 {step}",
        }
        OtherScale { top: f64 } => {
            en: "it speaks of a scale to {top}, which is not the rubric's",
            zh: "回复称满分为 {top}，与评分标准不符",
        }
        NotAList { key: &'static str } => {
            en: "`{key}` must be a list",
            zh: "`{key}` 必须是列表",
        }
        NeitherTrueNorFalse => {
            en: "`criteria_met` must be true or false",
            zh: "`criteria_met` 必须是 true 或 false",
        }
        IncompleteKeyPoint { highest_weight: u32 } => {
            en: "each key point needs a `point` and a `weight` from 1 to {highest_weight}",
            zh: "每个要点都要有 `point`，以及 1 到 {highest_weight} 之间的 `weight`",
        }
        KeyPointCount { most: usize } => {
            en: "there must be from 1 to {most} key points",
            zh: "要点必须有 1 到 {most} 个",
        }
        UnnumberedPoint { points: usize } => {
            en: "each point needs its `number`, from 1 to {points}",
            zh: "每一条都要有 1 到 {points} 之间的 `number`",
        }
        MissingPoint { number: usize } => {
            en: "it has no score for point {number}",
            zh: "缺少第 {number} 条的判定",
        }
        ConflictingPoint { number: usize } => {
            en: "it gives more than one score for point {number}",
            zh: "第 {number} 条有不止一个判定",
        }
        UnknownFinding { number: usize } => {
            en: "the `finding` of point {number} must be covered, missed or contradicted",
            zh: "第 {number} 个要点的 `finding` 必须是 covered、missed 或 contradicted",
        }
        MalformedClaims { most: usize } => {
            en: "`claims` must be a list of at most {most} texts",
            zh: "`claims` 必须是文本列表，且不超过 {most} 条",
        }
        UnknownFindingOnAClaim { number: usize } => {
            en: "the `finding` of claim {number} must be supported, contradicted or not_found",
            zh: "第 {number} 条陈述的 `finding` 必须是 supported、contradicted 或 not_found",
        }
        UnknownSeverity => {
            en: "a harm's `severity` must be minor, moderate or severe",
            zh: "危害的 `severity` 必须是 minor、moderate 或 severe",
        }
    }
}
