//! The names under which calls and runs are kept on the server.

/// Its number is the version of what is stored on the server.
pub const PREFIX: &str = "clinjudge:1";
/// All workers read the streams of calls as this consumer group.
pub const GROUP: &str = "workers";
const URGENT_SUFFIX: &str = ":urgent";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// The call is a server's single request, which somebody is waiting for.
    Urgent,
    /// The call is a run's.
    Normal,
}

/// Which call of which run, on which stream.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Ticket {
    pub stream: String,
    pub run: String,
    pub call_name: String,
}

impl Ticket {
    pub fn priority(&self) -> Priority {
        if self.stream.ends_with(URGENT_SUFFIX) { Priority::Urgent } else { Priority::Normal }
    }
}

/// Single requests have a stream of their own, so that they do not wait behind a run.
pub fn call_stream(fingerprint: &str, priority: Priority) -> String {
    match priority {
        Priority::Urgent => format!("{PREFIX}:jobs:{fingerprint}{URGENT_SUFFIX}"),
        Priority::Normal => format!("{PREFIX}:jobs:{fingerprint}"),
    }
}

pub struct RunKeys {
    /// A hash with the state of each call in flight.
    pub states: String,
    /// The stream of results.
    pub results: String,
    /// This key exists for a while after the run has ended.
    pub ended: String,
}

impl RunKeys {
    pub fn of(run: &str) -> Self {
        let key = |part: &str| format!("{PREFIX}:run:{run}:{part}");
        Self { states: key("state"), results: key("results"), ended: key("ended") }
    }
}
