//! Whether this process holds the cache, is a guest or is left outside, and how that changes as others come and go.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use std::{mem, thread};

use parking_lot::Mutex;

use super::error::CacheError;
use super::guest::{Guest, is_silence};
use super::holder::Holder;
use super::messages::{Answer, Request};

/// For this long the store may be locked with nobody to answer for it, as it is between one holder and the next.
const LONGEST_HANDOVER: Duration = Duration::from_secs(3);
const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(20);
/// A request may meet several holders that are just ending.
const MOST_HOLDERS_ASKED: usize = 10;
const UPKEEP_EVERY: Duration = Duration::from_secs(1);
/// This bounds the memory of a process that is left outside.
const MOST_UNCONFIRMED: usize = 10_000;

pub struct Membership {
    state: Mutex<State>,
}

struct State {
    folder: PathBuf,
    role: Role,
    /// These writes are not known to be on disk. A killed holder may lose them, so they are repeated to the next.
    unconfirmed: Vec<Request>,
}

enum Role {
    Holder(Holder),
    Guest(Guest),
    /// Another process has the store and does not answer. That may change.
    Outside,
    /// The process has left, or cannot open the store.
    Ended(CacheError),
}

impl Membership {
    pub fn join(folder: &Path) -> Arc<Self> {
        let role = find_role(folder);
        let needs_upkeep = matches!(role, Role::Guest(_) | Role::Outside);
        let state = State { folder: folder.to_owned(), role, unconfirmed: Vec::new() };
        let membership = Arc::new(Self { state: Mutex::new(state) });
        if needs_upkeep {
            let watched = Arc::downgrade(&membership);
            _ = thread::Builder::new().spawn(move || keep_up(&watched));
        }
        membership
    }

    pub fn ask(&self, request: Request) -> Result<Answer, CacheError> {
        let mut state = self.state.lock();
        if let Role::Holder(holder) = &state.role {
            // The holder's own threads need not wait for each other.
            let store = holder.store.clone();
            drop(state);
            return store.answer(&request);
        }
        let answer = state.ask(&request);
        state.remember(request, &answer);
        answer
    }

    pub fn leave(&self) {
        self.state.lock().role = Role::Ended(CacheError::Locked);
    }

    /// Looks for the holder without keeping the process's calls waiting.
    fn try_to_get_in(&self, folder: &Path) {
        let role = find_role(folder);
        let mut state = self.state.lock();
        if matches!(state.role, Role::Outside) {
            state.take_role(role);
        }
    }
}

impl State {
    fn ask(&mut self, request: &Request) -> Result<Answer, CacheError> {
        for _ in 0..MOST_HOLDERS_ASKED {
            let error = match &mut self.role {
                Role::Holder(holder) => return holder.store.answer(request),
                Role::Guest(guest) => match guest.ask(request) {
                    Ok(answer) => return answer,
                    Err(error) => error,
                },
                Role::Outside => return Err(CacheError::Locked),
                Role::Ended(fault) => return Err(fault.clone()),
            };
            let next_role = if is_silence(&error) { Role::Outside } else { find_role(&self.folder) };
            self.take_role(next_role);
        }
        Err(CacheError::Locked)
    }

    fn remember(&mut self, request: Request, answer: &Result<Answer, CacheError>) {
        let has_room = self.unconfirmed.len() < MOST_UNCONFIRMED;
        let may_get_a_new_holder = matches!(self.role, Role::Guest(_) | Role::Outside);
        match request {
            Request::Flush if answer.is_ok() => self.unconfirmed.clear(),
            Request::Refill { .. } if matches!(answer, Ok(Answer::Nothing)) => {}
            Request::Put { .. } | Request::Refill { .. } if has_room && may_get_a_new_holder => {
                self.unconfirmed.push(request);
            }
            _ => {}
        }
    }

    fn take_role(&mut self, role: Role) {
        self.role = role;
        match &mut self.role {
            Role::Holder(holder) => {
                for write in mem::take(&mut self.unconfirmed) {
                    _ = holder.store.answer(&write);
                }
            }
            Role::Guest(guest) => {
                // A connection that has broken fails the next request too. A silent one may yet give a late answer.
                let repeated = self.unconfirmed.iter().try_for_each(|write| guest.ask(write).map(drop));
                if repeated.is_err_and(|error| is_silence(&error)) {
                    self.role = Role::Outside;
                }
            }
            Role::Outside | Role::Ended(_) => {}
        }
    }
}

fn find_role(folder: &Path) -> Role {
    let started_at = Instant::now();
    loop {
        match Holder::start(folder) {
            Ok(holder) => return Role::Holder(holder),
            Err(CacheError::Locked) => {}
            Err(fault) => return Role::Ended(fault),
        }
        match Guest::connect(folder) {
            Ok(guest) => return Role::Guest(guest),
            Err(_) if started_at.elapsed() < LONGEST_HANDOVER => thread::sleep(PAUSE_BETWEEN_LOOKS),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Role::Ended(CacheError::unusable(error));
            }
            Err(_) => return Role::Outside,
        }
    }
}

/// Has a guest's writes confirmed, and brings in a process that is outside, whether or not it is making calls.
fn keep_up(membership: &Weak<Membership>) {
    loop {
        thread::sleep(UPKEEP_EVERY);
        let Some(membership) = membership.upgrade() else { return };
        let state = membership.state.lock();
        match state.role {
            Role::Holder(_) | Role::Ended(_) => return,
            Role::Guest(_) if state.unconfirmed.is_empty() => {}
            Role::Guest(_) => {
                drop(state);
                _ = membership.ask(Request::Flush);
            }
            Role::Outside => {
                let folder = state.folder.clone();
                drop(state);
                membership.try_to_get_in(&folder);
            }
        }
    }
}
