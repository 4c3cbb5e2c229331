//! Finds the judged answer that a row of ratings is of, from whatever the row says about it.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::answer_key::{AnswerKey, are_given_and_differ, fingerprint};
use super::key_matching::{AmbiguousRating, telling_column};
use super::ratings::Ratings;
use crate::domain::notice::{Notice, kinds};

/// Each heading is searched for each of these names, so their number is bounded.
pub const MOST_NAMES_SEARCHED: usize = 200;

#[derive(Default)]
pub struct JudgedAnswers {
    by_case: FxHashMap<String, Vec<JudgedAnswer>>,
    models: Vec<String>,
    pub last_repeat: u32,
    pub tasks: IndexSet<String>,
    pub ids_in_several_tasks: FxHashSet<String>,
}

struct JudgedAnswer {
    /// It is the whole answer's key, without a point.
    key: AnswerKey,
    has_repeat: bool,
    fingerprint: Option<u64>,
}

/// What a row says about the answer that it rates.
pub struct AnswerClues<'a> {
    pub case: &'a str,
    pub turn: Option<u32>,
    pub model: Option<&'a str>,
    pub repeat: Option<u32>,
    pub point: u32,
    pub text: Option<&'a str>,
}

pub struct FoundAnswer {
    /// There are several only where repeats of one answer have the same text.
    pub keys: Vec<AnswerKey>,
    /// Where neither side gives the repeat, the key's 0 stands for any.
    pub has_repeat: bool,
    pub findings: Vec<Finding>,
}

/// A row fits several answers, which `column` would tell apart.
pub struct Doubt {
    pub column: &'static str,
    pub notice: Notice,
}

/// What has to be said about the way in which a row was joined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Finding {
    ByText,
    ByEqualTexts,
    OtherText,
    OnlyOneJudged { column: &'static str },
    JudgesDoNotSay { column: &'static str },
}

impl AnswerClues<'_> {
    pub fn key(&self) -> AnswerKey {
        AnswerKey {
            case: self.case.to_owned(),
            turn: self.turn,
            model: self.model.map(str::to_owned),
            repeat: self.repeat.unwrap_or(0),
            point: self.point,
        }
    }

    fn fit(&self, judged: &JudgedAnswer) -> bool {
        let repeat = judged.has_repeat.then_some(judged.key.repeat);
        !are_given_and_differ(&self.turn, &judged.key.turn)
            && !are_given_and_differ(&self.model, &judged.key.model.as_deref())
            && !are_given_and_differ(&self.repeat, &repeat)
    }

    /// The row's own key, with whatever it leaves out taken from the judged answer.
    fn completed_by(&self, judged: &JudgedAnswer) -> AnswerKey {
        let own = self.key();
        AnswerKey {
            turn: own.turn.or(judged.key.turn),
            model: own.model.or_else(|| judged.key.model.clone()),
            repeat: self.repeat.unwrap_or(judged.key.repeat),
            ..own
        }
    }
}

impl JudgedAnswers {
    pub fn of(judges: &Ratings) -> Self {
        let mut all = Self {
            tasks: judges.tasks.clone(),
            ids_in_several_tasks: judges.ids_in_several_tasks.clone(),
            ..Self::default()
        };
        let mut models = IndexSet::new();
        let mut seen = FxHashSet::default();
        for (position, (key, text)) in judges.answers.iter().enumerate() {
            let whole = AnswerKey { point: 0, ..key.clone() };
            if !seen.insert(whole.clone()) {
                continue;
            }
            models.extend(key.model.as_ref());
            all.last_repeat = all.last_repeat.max(key.repeat);
            let text = judges.answers.get(&whole).unwrap_or(text).as_ref();
            all.by_case.entry(key.case.clone()).or_default().push(JudgedAnswer {
                key: whole,
                has_repeat: !judges.answers_without_repeat.contains(&position),
                fingerprint: text.map(|text| fingerprint(&text.answer)),
            });
        }
        all.models = models.into_iter().take(MOST_NAMES_SEARCHED).cloned().collect();
        all
    }

    pub fn has_answers(&self) -> bool {
        !self.by_case.is_empty()
    }

    pub fn has_case(&self, case: &str) -> bool {
        self.by_case.contains_key(case)
    }

    pub fn has_model(&self, model: &str) -> bool {
        self.models.iter().any(|known| known == model)
    }

    pub fn models_to_search(&self) -> &[String] {
        &self.models
    }

    /// A row that fits no judged answer keeps its own key.
    pub fn find(&self, clues: &AnswerClues) -> Result<FoundAnswer, Doubt> {
        let of_the_case = self.by_case.get(clues.case).map_or(&[][..], Vec::as_slice);
        let mut fitting: Vec<&JudgedAnswer> = of_the_case.iter().filter(|judged| clues.fit(judged)).collect();
        let own_text = clues.text.map(fingerprint);
        let findings = match fitting.as_slice() {
            [] => {
                return Ok(FoundAnswer {
                    keys: vec![clues.key()],
                    has_repeat: clues.repeat.is_some(),
                    findings: Vec::new(),
                });
            }
            [only] => self.findings_on(only, clues, own_text),
            [one, other, ..] => {
                let doubt = doubt_between(one, other, clues);
                fitting.retain(|judged| own_text.is_some() && judged.fingerprint == own_text);
                let Some(first) = fitting.first() else { return Err(doubt) };
                let is_a_repeat =
                    |other: &JudgedAnswer| other.key.model == first.key.model && other.key.turn == first.key.turn;
                if let Some(other) = fitting.iter().find(|other| !is_a_repeat(other)) {
                    return Err(doubt_between(first, other, clues));
                }
                vec![if fitting.len() == 1 { Finding::ByText } else { Finding::ByEqualTexts }]
            }
        };
        let has_repeat = clues.repeat.is_some() || fitting[0].has_repeat;
        Ok(FoundAnswer {
            keys: fitting.iter().map(|judged| clues.completed_by(judged)).collect(),
            has_repeat,
            findings,
        })
    }

    /// One answer fits, but perhaps only because the judges left out the one that was meant.
    fn findings_on(&self, only: &JudgedAnswer, clues: &AnswerClues, own_text: Option<u64>) -> Vec<Finding> {
        if own_text.is_some() && own_text == only.fingerprint {
            return Vec::new();
        }
        let judged = &only.key;
        let possible = [
            (are_given_and_differ(&own_text, &only.fingerprint), Finding::OtherText),
            (clues.model.is_none() && self.models.len() > 1, Finding::OnlyOneJudged { column: "model" }),
            (clues.turn.is_none() && judged.turn > Some(1), Finding::OnlyOneJudged { column: "turn" }),
            (clues.repeat.is_none() && self.last_repeat > 0, Finding::OnlyOneJudged { column: "repeat" }),
            (clues.model.is_some() && judged.model.is_none(), Finding::JudgesDoNotSay { column: "model" }),
            (clues.turn > Some(1) && judged.turn.is_none(), Finding::JudgesDoNotSay { column: "turn" }),
            (clues.repeat > Some(0) && !only.has_repeat, Finding::JudgesDoNotSay { column: "repeat" }),
        ];
        possible.into_iter().filter(|(holds, _)| *holds).map(|(_, finding)| finding).collect()
    }
}

fn doubt_between(one: &JudgedAnswer, other: &JudgedAnswer, clues: &AnswerClues) -> Doubt {
    let (rated, column) = (clues.key(), telling_column(&one.key, &other.key));
    let notice = match (clues.text, one.fingerprint) {
        (Some(_), Some(_)) => AmbiguousRating::TextSettlesNothing { rated, column },
        (None, Some(_)) => AmbiguousRating::NeedsTextOrColumn { rated, column },
        (_, None) => AmbiguousRating::FitsSeveralAnswers { rated, column },
    };
    Doubt { column, notice: notice.into() }
}

impl Finding {
    /// The words follow a number of rows.
    pub fn words(self) -> Notice {
        Notice::from(match self {
            Self::ByText => JoinedRows::ByText,
            Self::ByEqualTexts => JoinedRows::ByEqualTexts,
            Self::OtherText => JoinedRows::OtherText,
            Self::OnlyOneJudged { column } => JoinedRows::OnlyOneJudged { column },
            Self::JudgesDoNotSay { column } => JoinedRows::JudgesDoNotSay { column },
        })
    }
}

kinds! {
    enum JoinedRows {
        ByText => {
            en: "do not say which model, turn or repeat they rate, and were joined by the answer's text",
            zh: "没有写明所评的模型、轮次或遍次（repeat），已按回答的文本对应",
        }
        ByEqualTexts => {
            en: "have no `repeat` and a text that several repeats share, and were joined to those repeats in order",
            zh: "没有 `repeat`，且多遍回答的文本相同，已依次对应到这些回答",
        }
        OtherText => {
            en: "were joined by their ids although they give another text for the answer; check that they rate the \
                 same answers",
            zh: "所附的回答文本与别处的不同，仍按编号对应；请核对所评的是否为同一个回答",
        }
        OnlyOneJudged { column: &'static str } => {
            en: "have no `{column}`, and were joined to the only judged answer that fits",
            zh: "没有 `{column}`，已对应到唯一符合的已评审回答",
        }
        JudgesDoNotSay { column: &'static str } => {
            en: "give a `{column}` where the judges give none, and were joined without it",
            zh: "写明了 `{column}`，而评审的分数没有，对应时未考虑这一列",
        }
    }
}
