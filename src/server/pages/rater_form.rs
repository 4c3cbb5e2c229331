//! Carries out what a rater's form asks for. Whatever was entered ends up in a rating or in a draft.

use indexmap::IndexMap;
use serde::Serialize;

use super::rater_session::RaterSession;
use crate::domain::notice::{Result, kinds};
use crate::output::strings::Strings;
use crate::rating::drafts::Drafts;
use crate::rating::entries::{COMMENT, Entries, score_field};
use crate::rating::questions::{self, RatingQuestion};
use crate::rating::ratings::{LONGEST_COMMENT, Rating};
use crate::server::body::LARGEST_FORM;
use crate::server::error::ApiError;
use crate::store::clock::now;

/// A hidden field with the entries that the page began with, as JSON.
const SHOWN: &str = "shown";
/// A hidden field with the id of the answer that the page shows.
const ANSWER: &str = "answer";

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Save,
    Skip,
    Back,
    /// The page's script sends this while the rater works.
    KeepDraft,
    Discard,
}

/// Each action but saving is asked for by a field of this name.
const ACTION_FIELDS: [(&str, Action); 4] =
    [("skip", Action::Skip), ("back", Action::Back), ("draft", Action::KeepDraft), ("discard", Action::Discard)];

/// A form as it was sent, joined with what other tabs have entered since it was shown.
pub struct SentForm<'a> {
    session: &'a RaterSession,
    strings: &'a Strings,
    place: usize,
    asked: Vec<RatingQuestion>,
    saved: Rating,
    entered: Entries,
    pub action: Action,
}

/// The state of a form. The page's script gets it as JSON.
#[derive(Serialize)]
pub struct FormState {
    pub entries: Entries,
    pub is_unsaved: bool,
    pub problem: Option<Problem>,
    /// The path of the page to go on to. There is none if the rater stays.
    pub next: Option<String>,
}

/// Why a rating was not saved.
#[derive(Serialize)]
pub struct Problem {
    pub message: String,
    pub field: Option<String>,
}

impl<'a> SentForm<'a> {
    pub fn read(
        fields: &IndexMap<String, String>,
        session: &'a RaterSession,
        place: usize,
        strings: &'a Strings,
    ) -> Result<Self, ApiError> {
        let saved = session.rating_of(session.assignment_at(place)?);
        if fields.get(ANSWER).is_some_and(|id| *id != session.answer_id(saved.answer)) {
            return Err(ApiError::conflict(RatingFormRefusal::AnswerHasMoved));
        }
        let asked = questions::for_answer(&session.study.rubric, &session.folder.blinded(saved.answer)?, strings);
        let named_action = ACTION_FIELDS.into_iter().find(|(field, _)| fields.contains_key(*field));
        let action = named_action.map_or(Action::Save, |(_, action)| action);

        let sent = Entries::from_form(fields, &asked);
        let current = session.drafts.laid_over(&saved);
        let entered = match fields.get(SHOWN).and_then(|json| serde_json::from_str(json).ok()) {
            Some(shown) => current.with_changes(&shown, &sent),
            // A program sends a whole rating, and does not say what it has seen.
            None if action == Action::Save => sent,
            None => current.with_changes(&Entries::default(), &sent),
        };
        // Comments that are joined again and again must not grow without end.
        if action != Action::Discard && entered.text(COMMENT).len() > LARGEST_FORM {
            return Err(ApiError::bad_field(COMMENT, RatingFormRefusal::CommentCannotBeKept));
        }
        Ok(Self { session, strings, place, asked, saved, entered, action })
    }

    pub fn carry_out(&self) -> Result<FormState> {
        match self.action {
            Action::Save => self.save(),
            Action::Skip => self.skip(),
            Action::Back => self.go_on(&self.saved, self.entered.clone(), Some(self.place.saturating_sub(1).max(1))),
            Action::Discard => self.go_on(&self.saved, Entries::of(&self.saved), Some(self.place)),
            Action::KeepDraft => self.stay(None),
        }
    }

    /// The form as it was sent, with a problem to show.
    pub fn unchanged(&self, problem: Option<Problem>) -> FormState {
        let is_unsaved = self.entered != Entries::of(&self.saved);
        FormState { entries: self.entered.clone(), is_unsaved, problem, next: None }
    }

    fn save(&self) -> Result<FormState> {
        let mut rating = self.entered.as_remarks_on(&self.saved);
        rating.scores.clear();
        for question in &self.asked {
            let Some(score) = self.entered.score(question) else {
                return self.stay(Some(self.lacking_score(question)));
            };
            rating.scores.insert(question.name.clone(), score);
        }
        if rating.has_too_long_a_comment() {
            return self.stay(Some(self.long_comment()));
        }
        self.add(&rating)?;
        self.go_on(&rating, Entries::of(&rating), self.session.open_place_after(self.place))
    }

    /// Flags and the comment reach the organiser. Scores stay a draft, since the rater has not stood by them.
    fn skip(&self) -> Result<FormState> {
        let rating = self.entered.as_remarks_on(&self.saved);
        if rating.has_too_long_a_comment() {
            return self.stay(Some(self.long_comment()));
        }
        if rating.is_skipped() || rating != self.saved {
            self.add(&rating)?;
        }
        let mut entries = self.entered.clone();
        entries.set(COMMENT, &rating.comment);
        // Going round would lead from one half-filled answer to the other for ever.
        let later_place = self.session.open_place_after(self.place).filter(|&place| place > self.place);
        self.go_on(&rating, entries, later_place)
    }

    fn add(&self, rating: &Rating) -> Result<()> {
        self.session.folder.add(&[Rating { at: now(), ..rating.clone() }])
    }

    fn stay(&self, problem: Option<Problem>) -> Result<FormState> {
        Drafts::keep(&self.session.folder, &self.saved, &self.entered)?;
        Ok(self.unchanged(problem))
    }

    /// Without a place, the next page is the overview.
    fn go_on(&self, saved: &Rating, entries: Entries, place: Option<usize>) -> Result<FormState> {
        Drafts::keep(&self.session.folder, saved, &entries)?;
        let link = self.session.rater().link();
        let next = match place {
            Some(place) => format!("{link}/{place}"),
            None => link,
        };
        Ok(FormState { is_unsaved: entries != Entries::of(saved), entries, problem: None, next: Some(next) })
    }

    fn lacking_score(&self, question: &RatingQuestion) -> Problem {
        let field = score_field(&question.name);
        let message = match question.typed_scale() {
            Some(scale) if !self.entered.text(&field).trim().is_empty() => self.strings.fill(
                "rate_off_the_scale",
                &[("name", &question.title), ("min", &scale.min), ("max", &scale.max), ("step", &scale.step)],
            ),
            _ => self.strings.fill("still_to_rate", &[("name", &question.title)]),
        };
        Problem { message, field: Some(field) }
    }

    fn long_comment(&self) -> Problem {
        let message = self.strings.fill("rate_comment_too_long", &[("most", &LONGEST_COMMENT)]);
        Problem { message, field: Some(COMMENT.to_owned()) }
    }
}

kinds! {
    enum RatingFormRefusal {
        AnswerHasMoved => {
            en: "Not saved: the organiser has changed your list of answers. Go on from the overview.",
            zh: "未能保存：组织者调整了您要评的回答。请从“总览”继续。",
        }
        CommentCannotBeKept => {
            en: "Not saved: the comment is far too long. Shorten it.",
            zh: "未能保存：备注过长，请缩短。",
        }
    }
}
