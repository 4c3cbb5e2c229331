//! A rater at work: their answers in their own order, and how far they have come. A place in that order counts from 1.

use axum::http::StatusCode;
use serde::Serialize;

use crate::domain::notice::kinds;
use crate::rating::drafts::Drafts;
use crate::rating::ratings::{AnswerState, LatestRatings, Rating};
use crate::rating::study::{Assignment, Rater, Study};
use crate::rating::study_folder::StudyFolder;
use crate::server::error::{ApiError, NoSuch};
use crate::server::state::App;
use crate::text::digest;

pub struct RaterSession {
    pub folder: StudyFolder,
    pub study: Study,
    pub drafts: Drafts,
    /// A position in the study's raters.
    position: usize,
    ratings: LatestRatings,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PlaceState {
    Open,
    /// Something is entered and not saved. The answer counts as open, even if it was rated or skipped before.
    Unsaved,
    Skipped,
    Rated,
}

impl RaterSession {
    pub fn open(app: &App, token: &str) -> Result<Self, ApiError> {
        let dead_link = || ApiError::new(StatusCode::UNAUTHORIZED, RaterLinkRefusal::Dead);
        let owner = app.links.owner(token).ok_or_else(dead_link)?;
        let study = owner.folder.study()?;
        let rater = study.raters.get(owner.rater).ok_or_else(dead_link)?;
        if rater.token != token || (rater.is_revoked && rater.handed_on.is_empty()) {
            return Err(dead_link());
        }
        if rater.is_revoked || study.is_archived {
            let why = if rater.is_revoked { RaterLinkRefusal::HandedOn } else { RaterLinkRefusal::StudyIsClosed };
            // The field tells the pages that this message is for the rater, and that no new link would help.
            let closed = ApiError::new(StatusCode::UNAUTHORIZED, why).in_field("study");
            return Err(ApiError { study_language: Some(study.language), ..closed });
        }
        let ratings = owner.folder.ratings(&study)?;
        let drafts = Drafts::read(&owner.folder, owner.rater);
        Ok(Self { folder: owner.folder, study, drafts, position: owner.rater, ratings })
    }

    pub fn rater(&self) -> &Rater {
        &self.study.raters[self.position]
    }

    pub fn assignment_at(&self, place: usize) -> Result<Assignment, ApiError> {
        let answer = place.checked_sub(1).and_then(|position| self.rater().order.get(position));
        match answer {
            Some(&answer) => Ok(Assignment { rater: self.position, answer }),
            None => Err(ApiError::not_found(NoSuch::Answer)),
        }
    }

    /// The rating is blank if the rater has said nothing yet.
    pub fn rating_of(&self, assignment: Assignment) -> Rating {
        self.ratings.get(&assignment).cloned().unwrap_or_else(|| Rating::blank(assignment))
    }

    /// The id tells this rater's answers apart, and gives away neither the answer nor the link.
    pub fn answer_id(&self, answer: usize) -> String {
        digest::short(digest::of_json(&("page", &self.rater().token, answer)))
    }

    /// How many answers have a whole rating that is saved.
    pub fn rated(&self) -> usize {
        self.rater().order.iter().filter(|&&answer| self.saved_state_of(answer) == PlaceState::Rated).count()
    }

    /// The state of each place, in order.
    pub fn states(&self) -> Vec<PlaceState> {
        self.rater().order.iter().map(|&answer| self.state_of(answer)).collect()
    }

    pub fn first_open_place(&self) -> Option<usize> {
        (1..=self.rater().order.len()).find(|&place| self.is_open(place))
    }

    /// The search goes round, and leaves out `place` itself.
    pub fn open_place_after(&self, place: usize) -> Option<usize> {
        let later = place + 1..=self.rater().order.len();
        later.chain(1..place).find(|&other| self.is_open(other))
    }

    fn is_open(&self, place: usize) -> bool {
        matches!(self.state_of(self.rater().order[place - 1]), PlaceState::Open | PlaceState::Unsaved)
    }

    fn state_of(&self, answer: usize) -> PlaceState {
        let saved = self.rating_of(Assignment { rater: self.position, answer });
        if self.drafts.differ_from(&saved) { PlaceState::Unsaved } else { self.saved_state_of(answer) }
    }

    fn saved_state_of(&self, answer: usize) -> PlaceState {
        let saved = self.ratings.get(&Assignment { rater: self.position, answer });
        match AnswerState::of(saved, &self.study.answers[answer]) {
            AnswerState::Open => PlaceState::Open,
            AnswerState::Skipped => PlaceState::Skipped,
            AnswerState::Rated => PlaceState::Rated,
        }
    }
}

kinds! {
    enum RaterLinkRefusal {
        Dead => {
            en: "this link is unknown or has been revoked",
            zh: "此链接无效或已被撤销",
        }
        StudyIsClosed => {
            en: "This study is closed, and takes no more ratings. Those that you have saved still count. Thank you.",
            zh: "此评分任务已结束，不再接收评分。您已保存的评分仍然有效，谢谢。",
        }
        HandedOn => {
            en: "Your remaining answers were handed on to someone else, so this link takes no more ratings. Those \
                 that you have saved still count. Thank you.",
            zh: "您未评的回答已转交他人，此链接不再接收评分。您已保存的评分仍然有效，谢谢。",
        }
    }
}
