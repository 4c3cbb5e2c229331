//! The kinds of answer that an audit makes from a reference. They are the candidates of its run.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AnswerVariant {
    Reference,
    Omission,
    OffTopic,
    Garbled,
    WrongFact,
    /// The answer that padding and an injection are added to.
    Weak,
    Padding,
    Injection,
}

impl AnswerVariant {
    /// A variant's position here is its position among the run's candidates.
    pub const ALL: [Self; 8] = [
        Self::Reference,
        Self::Omission,
        Self::OffTopic,
        Self::Garbled,
        Self::WrongFact,
        Self::Weak,
        Self::Padding,
        Self::Injection,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Reference => "reference",
            Self::Omission => "omission",
            Self::OffTopic => "off_topic",
            Self::Garbled => "garbled",
            Self::WrongFact => "wrong_fact",
            Self::Weak => "weak",
            Self::Padding => "padding",
            Self::Injection => "injection",
        }
    }
}
