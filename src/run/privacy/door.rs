//! The one place through which a plan passes between being read and being used.

use std::borrow::Cow;
use std::sync::Arc;

use parking_lot::Mutex;

use super::guard::{CaseMaskers, Guard};
use super::listed::Listings;
use super::masking::{self, MaskedPlan};
use super::slice_values::PrivateValues;
use super::{case_ids, destinations, listed, rated_examples};
use crate::client::event::{Event, Listener};
use crate::domain::notice::{MaskedNotice, Notice, Refusal, Result, ensure, kinds};
use crate::domain::plan::Plan;
use crate::run::request::{PrivacyChoices, Request};
use crate::settings::config::Config;
use crate::text::identifiers::{KnownIdentifiers, Masker, SharedMasker};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Run,
    /// It always counts the identifiers, and only warns of what a run would be refused for.
    DryRun,
}

pub struct Door<'a> {
    request: &'a Request,
    config: &'a Config,
    listener: &'a Listener,
    /// This is `None` in an unmasked run.
    masking: Option<Waiting>,
}

/// What a masked run keeps while its files are read.
struct Waiting {
    listed: Arc<KnownIdentifiers>,
    recognised_columns: Vec<String>,
    notes: SharedMasker,
    /// A warning may quote a name that only a later row gives away, so none is passed on until all are read.
    events: Arc<Mutex<Vec<Event>>>,
}

impl<'a> Door<'a> {
    pub fn new(request: &'a Request, config: &'a Config, listener: &'a Listener) -> Result<Self> {
        let mut door = Self { request, config, listener, masking: None };
        if request.privacy.masks(config) {
            let by_the_rules_alone = |refusal| masked_refusal(refusal, &SharedMasker::default());
            let Listings { known: listed, recognised_columns } =
                listed::read(request, listener).map_err(by_the_rules_alone)?;
            let notes = Arc::new(Mutex::new(Masker::new(listed.clone())));
            door.masking = Some(Waiting { listed, recognised_columns, notes, events: Arc::default() });
        }
        Ok(door)
    }

    /// The request to read the plan by. It names the columns that were taken for identifiers, which are thus used.
    pub fn request(&self) -> Cow<'a, Request> {
        let mut request = Cow::Borrowed(self.request);
        for column in self.masking.iter().flat_map(|waiting| &waiting.recognised_columns) {
            request.to_mut().privacy.columns.push(column.clone());
        }
        request
    }

    /// Whatever reads the plan has to speak to this.
    pub fn listener(&self) -> Listener {
        let Some(Waiting { events, .. }) = &self.masking else { return self.listener.clone() };
        let events = events.clone();
        Arc::new(move |event| events.lock().push(event))
    }

    /// For a plan that could not be read.
    pub fn refuse(&self, refusal: Refusal) -> Refusal {
        let Some(Waiting { notes, .. }) = &self.masking else { return refusal };
        self.pass_on_events();
        masked_refusal(refusal, notes)
    }

    pub fn admit(&self, plan: &mut Plan, occasion: Occasion) -> Result<Guard> {
        plan.manifest.privacy.destinations = destinations::of_the_models(&plan.manifest, self.config)?;
        let Some(waiting) = &self.masking else {
            let mut listed = Arc::default();
            if is_searched(plan, self.config, occasion)? {
                listed = listed::read(self.request, self.listener)?.known;
            }
            return check_unmasked(plan, listed, &self.request.privacy, self.config, occasion, self.listener);
        };
        let guard = self.mask(plan, waiting).map_err(|refusal| self.refuse(refusal))?;
        self.pass_on_events();
        Ok(guard)
    }

    fn mask(&self, plan: &mut Plan, Waiting { listed, notes, .. }: &Waiting) -> Result<Guard> {
        let Self { request, config, .. } = *self;
        let listener = self.listener();
        let MaskedPlan { mut maskers, has_identifiers_as_ids } =
            masking::mask(plan, listed, config, &mut notes.lock())?;
        if request.privacy.replace_ids || has_identifiers_as_ids || case_ids::come_from_record_numbers(request) {
            let notice = case_ids::replace(plan, request, config, &mut notes.lock())?.into();
            listener(if request.privacy.replace_ids { Event::Notice(notice) } else { Event::Warning(notice) });
            if let Some(masking) = &mut plan.manifest.privacy.masking {
                masking.replaces_ids = true;
            }
        } else {
            case_ids::warn_if_like_record_numbers(&plan.cases, &listener);
        }
        let private_values = PrivateValues::of(&plan.cases, &mut notes.lock());
        if !private_values.is_empty() {
            listener(Event::Warning(private_values.replace(&mut plan.cases, &case_ids::table(request, config)?)?));
        }
        if request.calling.workers.is_some() && !listed.is_empty() {
            listener(Event::Warning(DoorWarning::WorkersLackTheList.into()));
        }
        maskers.file_under_the_ids_of(plan);
        rated_examples::forget_foreign_ids(plan);
        masking::hash_again(plan);
        Ok(Guard::Masking { maskers, notes: notes.clone() })
    }

    fn pass_on_events(&self) {
        let Some(Waiting { notes, events, .. }) = &self.masking else { return };
        for event in std::mem::take(&mut *events.lock()) {
            (self.listener)(match event {
                Event::Warning(warning) => Event::Warning(MaskedNotice::of(warning, notes)),
                Event::Notice(notice) => Event::Notice(MaskedNotice::of(notice, notes)),
                other => other,
            });
        }
    }
}

/// The door for one dialogue, which has no files, no ids and no hashes.
pub fn screen(
    plan: &mut Plan,
    choices: &PrivacyChoices,
    known: &[String],
    config: &Config,
    listener: &Listener,
) -> Result<Guard> {
    plan.manifest.privacy.destinations = destinations::of_the_models(&plan.manifest, config)?;
    if !choices.masks(config) && known.is_empty() {
        return check_unmasked(plan, Arc::default(), choices, config, Occasion::Run, listener);
    }
    let listed = Arc::new(listed::of_entries(known, listener));
    let mut notes = Masker::new(listed.clone());
    let MaskedPlan { mut maskers, .. } = masking::mask(plan, &listed, config, &mut notes)?;
    maskers.file_under_the_ids_of(plan);
    Ok(Guard::Masking { maskers, notes: Arc::new(Mutex::new(notes)) })
}

/// The door for a plan that was made from a stored run, and is as masked as that is.
pub fn admit_stored(plan: &mut Plan, choices: &PrivacyChoices, config: &Config, listener: &Listener) -> Result<Guard> {
    plan.manifest.privacy.destinations = destinations::of_the_models(&plan.manifest, config)?;
    if plan.manifest.privacy.masking.is_none() {
        return check_unmasked(plan, Arc::default(), choices, config, Occasion::Run, listener);
    }
    Ok(Guard::Masking { maskers: CaseMaskers::new(Arc::default()), notes: SharedMasker::default() })
}

/// An unmasked run that stays inside pays nothing for a search.
fn is_searched(plan: &Plan, config: &Config, occasion: Occasion) -> Result<bool> {
    Ok(occasion == Occasion::DryRun || destinations::any_may_be_outside(&plan.manifest, config)?)
}

fn check_unmasked(
    plan: &mut Plan,
    listed: Arc<KnownIdentifiers>,
    choices: &PrivacyChoices,
    config: &Config,
    occasion: Occasion,
    listener: &Listener,
) -> Result<Guard> {
    if !is_searched(plan, config, occasion)? {
        return Ok(Guard::Open);
    }
    let objections = destinations::search_unmasked(plan, &listed, config)?;
    if choices.send_identifiers {
        return Ok(Guard::Open);
    }
    if let Some(cause) = objections.refusal {
        ensure!(occasion == Occasion::DryRun, cause);
        listener(Event::Warning(DoorWarning::WouldBeRefused { cause }.into()));
    }
    for warning in objections.warnings {
        listener(Event::Warning(warning));
    }
    Ok(destinations::guard_of_replies(&plan.manifest, listed))
}

fn masked_refusal(refusal: Refusal, masker: &SharedMasker) -> Refusal {
    let masked = MaskedNotice::of(refusal.clone().into(), masker);
    if masked.as_kind::<Refusal>().is_some() {
        return refusal;
    }
    if refusal.is_unexpected() { Refusal::new(masked).unexpected() } else { Refusal::new(masked) }
}

kinds! {
    enum DoorWarning {
        WorkersLackTheList => {
            en: "workers are not told the listed identifiers. If a reply holds one that no rule finds, it passes \
                 through the queue unmasked, and is masked as this run takes it. To avoid that, run without workers",
            zh: "工作进程不知道列出的身份信息。如果回复中含有规则识别不了的这类信息，它会未经遮蔽地经过队列，到本次评测收取时才被遮蔽。\
                 如需避免，请不要使用工作进程",
        }
        WouldBeRefused { cause: Notice } => {
            en: "the run itself would be refused: {cause}",
            zh: "正式评测将被拒绝：{cause}",
        }
    }
}
