//! A process's connection to the holder.

use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use socket2::Socket;

use super::error::CacheError;
use super::messages::{self, Answer, Request, VERSION};
use super::socket;
use crate::text::compact_json;

/// A holder that is running greets a guest at once.
const PATIENCE: Duration = Duration::from_secs(3);
/// A holder may be busy for this long, as it is while it opens or compacts a large store.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub struct Guest {
    folder: PathBuf,
    connection: BufReader<Socket>,
}

impl Guest {
    pub fn connect(folder: &Path) -> io::Result<Self> {
        let connection = BufReader::new(socket::connect(folder, PATIENCE)?);
        let mut guest = Self { folder: folder.to_owned(), connection };
        let greeting = guest.ask(&Request::Hello { version: VERSION })?;
        greeting.map_err(|_| ErrorKind::InvalidData)?;
        Ok(guest)
    }

    /// After an outer error the connection is of no more use. The inner one is the holder's answer.
    pub fn ask(&mut self, request: &Request) -> io::Result<Result<Answer, CacheError>> {
        messages::send(self.connection.get_ref(), request)?;
        let asked_at = Instant::now();
        let mut line = Vec::new();
        while let Err(error) = self.connection.read_until(b'\n', &mut line) {
            let is_worth_waiting = is_silence(&error) && may_still_come(request, asked_at) && self.holder_is_running();
            if !is_worth_waiting {
                return Err(error);
            }
        }
        compact_json::from_bytes(&line).ok_or(ErrorKind::UnexpectedEof.into())
    }

    /// It is also true of a holder that has just ended, which the next read finds out.
    fn holder_is_running(&self) -> bool {
        !Self::connect(&self.folder).is_err_and(|error| is_silence(&error))
    }
}

/// Whether the holder is there and has not answered in time.
pub fn is_silence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
}

fn may_still_come(request: &Request, asked_at: Instant) -> bool {
    match request {
        Request::Hello { .. } => false,
        // It takes as long as the store is large, and holds up no run.
        Request::TakeStock { .. } => true,
        _ => asked_at.elapsed() < LONGEST_WAIT,
    }
}
