//! What a report is about.

use crate::analysis::agreement::SavedAgreement;
use crate::analysis::score::Scored;
use crate::domain::record::Record;
use crate::domain::sent_request::SentRequest;

/// It gives the request of a record of the named run, which only the run's journal holds.
pub type RequestLookup<'a> = dyn Fn(&str, &Record) -> Option<SentRequest<'static>> + 'a;

pub struct Subject<'a> {
    pub runs: &'a [Scored<'a>],
    pub studies: &'a [SavedAgreement],
    pub request_of: &'a RequestLookup<'a>,
}
