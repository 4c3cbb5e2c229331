//! A job's way: on its model's stream, claimed by a worker, and back on its run's stream of results.
//!
//! A run's hash says of each job in flight `q <entry>` (queued), `t <entry> <tries>` (sent by a worker), `w` with
//! the same (sent, and not to be tried again) or `d` (done). Every step looks there first, which makes it safe to repeat, and lets a result count once.

use std::sync::LazyLock;
use std::time::Duration;

use redis::streams::{StreamAutoClaimOptions, StreamAutoClaimReply, StreamId, StreamReadOptions, StreamReadReply};
use redis::{AsyncCommands, Script};

use super::{PREFIX, Queue, Unavailable};

const GROUP: &str = "workers";
const WAIT_MS: usize = 500;
/// What a run that is never resumed leaves on the server goes after this many seconds.
const KEPT_FOR: &str = "604800";
/// Nobody comes back for a single request.
const KEPT_IF_URGENT: &str = "900";
const URGENT: &str = ":urgent";

/// Keys: the job stream, the run's hash, its results, its mark of having ended. Arguments: the job, the seconds to keep, and the rest.
fn script(body: &str) -> Script {
    Script::new(&format!(
        "local job, kept = ARGV[1], ARGV[2]
        local state, entry, tries = string.match(redis.call('HGET', KEYS[2], job) or '', '(%a) ?(%S*) ?(%d*)')
        local function remove(id) redis.pcall('XACK', KEYS[1], '{GROUP}', id) redis.call('XDEL', KEYS[1], id) end
        local function note(text) redis.call('HSET', KEYS[2], job, text) redis.call('EXPIRE', KEYS[2], kept) end
        local function enqueue(run, payload) note('q ' .. redis.call('XADD', KEYS[1], '*', 'run', run, 'job', job, 'payload', payload)) end
        {body}"
    ))
}

static PUBLISH: LazyLock<Script> =
    LazyLock::new(|| script("redis.call('DEL', KEYS[4]) if not state then enqueue(ARGV[3], ARGV[4]) end"));
static WITHDRAW: LazyLock<Script> = LazyLock::new(|| {
    script(
        "if state == 'q' then remove(entry) redis.call('HDEL', KEYS[2], job) end
        if state == 't' then note('w ' .. entry .. ' ' .. tries) end
        return (state == 'q' or not state) and 1 or 0",
    )
});
static BEGIN: LazyLock<Script> = LazyLock::new(|| {
    script(
        "if entry ~= ARGV[3] then remove(ARGV[3]) return 0 end
        tries = (tonumber(tries) or 0) + 1
        note('t ' .. entry .. ' ' .. tries)
        return tries",
    )
});
static IS_WANTED: LazyLock<Script> = LazyLock::new(|| script("return (state == 'w' or state == 'd') and 0 or 1"));
static HAND_BACK: LazyLock<Script> =
    LazyLock::new(|| script("remove(ARGV[3]) if entry == ARGV[3] then enqueue(ARGV[4], ARGV[5]) end"));
// A result is taken also when the server has lost the job, so that a wipe does not cost the call again.
static FINISH: LazyLock<Script> = LazyLock::new(|| {
    script(
        "remove(ARGV[3])
        if state == 'd' or redis.call('EXISTS', KEYS[4]) == 1 then return end
        if state then remove(entry) end
        note('d')
        redis.call('XADD', KEYS[3], '*', 'job', job, 'payload', ARGV[4])
        redis.call('EXPIRE', KEYS[3], kept)",
    )
});

/// Which job of which run, on which stream.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Ticket {
    pub stream: String,
    pub run: String,
    pub job: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Claim {
    pub ticket: Ticket,
    entry: String,
}

pub struct Delivery {
    pub claim: Claim,
    pub payload: String,
}

pub struct Finished {
    pub job: String,
    pub entry: String,
    pub payload: String,
}

/// Single requests have a stream of their own, so that they do not wait behind a run.
pub fn job_stream(fingerprint: &str, is_urgent: bool) -> String {
    format!("{PREFIX}:jobs:{fingerprint}{}", if is_urgent { URGENT } else { "" })
}

impl Ticket {
    pub fn is_urgent(&self) -> bool {
        self.stream.ends_with(URGENT)
    }
}

fn run_keys(run: &str) -> [String; 3] {
    ["state", "results", "ended"].map(|part| format!("{PREFIX}:run:{run}:{part}"))
}

fn delivery(stream: &str, entry: StreamId) -> Delivery {
    let field = |name| entry.get::<String>(name).unwrap_or_default();
    let ticket = Ticket { stream: stream.to_owned(), run: field("run"), job: field("job") };
    Delivery { payload: field("payload"), claim: Claim { ticket, entry: entry.id.clone() } }
}

impl Queue {
    async fn step<T: redis::FromRedisValue>(
        &self,
        script: &Script,
        ticket: &Ticket,
        rest: &[&str],
    ) -> Result<T, Unavailable> {
        let ([state, results, ended], kept) =
            (run_keys(&ticket.run), if ticket.is_urgent() { KEPT_IF_URGENT } else { KEPT_FOR });
        self.run(script, &[&ticket.stream, &state, &results, &ended], &[&[&*ticket.job, kept], rest].concat()).await
    }

    pub async fn publish(&self, ticket: &Ticket, payload: &str) -> Result<(), Unavailable> {
        self.step(&PUBLISH, ticket, &[&ticket.run, payload]).await
    }

    /// `false` if a worker has begun the job.
    pub async fn withdraw(&self, ticket: &Ticket) -> Result<bool, Unavailable> {
        self.step(&WITHDRAW, ticket, &[]).await
    }

    pub async fn jobs_in_flight(&self, run: &str) -> Result<rustc_hash::FxHashSet<String>, Unavailable> {
        Ok(self.connection.clone().hkeys(&run_keys(run)[0]).await?)
    }

    /// Waits a moment for results that come after the entry `after`.
    pub async fn results(&self, run: &str, after: &str) -> Result<Vec<Finished>, Unavailable> {
        let options = StreamReadOptions::default().block(WAIT_MS).count(1000);
        let reply: Option<StreamReadReply> =
            self.connection.clone().xread_options(&[&run_keys(run)[1]], &[after], &options).await?;
        let finished = |it: StreamId| Finished {
            job: it.get("job").unwrap_or_default(),
            payload: it.get("payload").unwrap_or_default(),
            entry: it.id,
        };
        Ok(reply.into_iter().flat_map(|it| it.keys).flat_map(|it| it.ids).map(finished).collect())
    }

    /// Removes the last trace of a job, once its record is in the journal.
    pub async fn forget(&self, run: &str, job: &str, entry: &str) -> Result<(), Unavailable> {
        let [state, results, _] = run_keys(run);
        Ok(redis::pipe()
            .atomic()
            .hdel(state, job)
            .xdel(results, &[entry])
            .exec_async(&mut self.connection.clone())
            .await?)
    }

    pub async fn forget_run(&self, run: &str) -> Result<(), Unavailable> {
        // A call that was repeated after a wipe can still finish, and must leave no reply behind.
        let [state, results, ended] = run_keys(run);
        Ok(redis::pipe()
            .atomic()
            .del(&[state, results])
            .set_ex(ended, 1, 3600)
            .exec_async(&mut self.connection.clone())
            .await?)
    }

    /// Waits a moment for up to `count` new jobs on each stream.
    pub async fn take(&self, worker: &str, streams: &[String], count: usize) -> Result<Vec<Delivery>, Unavailable> {
        let (options, mut connection) =
            (StreamReadOptions::default().group(GROUP, worker).block(WAIT_MS).count(count), self.connection.clone());
        let reply: redis::RedisResult<Option<StreamReadReply>> =
            connection.xread_options(streams, &vec![">"; streams.len()], &options).await;
        if reply.as_ref().is_err_and(|error| error.code() == Some("NOGROUP")) {
            for stream in streams {
                let made: redis::RedisResult<()> = connection.xgroup_create_mkstream(stream, GROUP, "0").await;
                made.or_else(|error| if error.code() == Some("BUSYGROUP") { Ok(()) } else { Err(error) })?;
            }
            return Ok(Vec::new());
        }
        Ok(reply?
            .into_iter()
            .flat_map(|it| it.keys)
            .flat_map(|it| it.ids.into_iter().map(move |entry| delivery(&it.key, entry)))
            .collect())
    }

    /// Takes over jobs whose worker has not renewed its claim for `lease`. `from` is where the last search ended.
    pub async fn reclaim(
        &self,
        worker: &str,
        stream: &str,
        lease: Duration,
        from: &mut String,
        count: usize,
    ) -> Result<Vec<Delivery>, Unavailable> {
        let options = StreamAutoClaimOptions::default().count(count);
        let reply: StreamAutoClaimReply = self
            .connection
            .clone()
            .xautoclaim_options(stream, GROUP, worker, lease.as_millis() as u64, &*from, options)
            .await?;
        *from = reply.next_stream_id;
        Ok(reply.claimed.into_iter().map(|entry| delivery(stream, entry)).collect())
    }

    pub async fn renew(&self, worker: &str, claims: &[Claim]) -> Result<(), Unavailable> {
        let mut all = redis::pipe();
        claims
            .iter()
            .for_each(|it| _ = all.cmd("XCLAIM").arg(&[&*it.ticket.stream, GROUP, worker, "0", &it.entry, "JUSTID"]));
        if claims.is_empty() { Ok(()) } else { Ok(all.exec_async(&mut self.connection.clone()).await?) }
    }

    /// How often the job has been begun, this time included; 0 if it is no longer wanted.
    pub async fn begin(&self, claim: &Claim) -> Result<u32, Unavailable> {
        self.step(&BEGIN, &claim.ticket, &[&claim.entry]).await
    }

    /// Whether a job that has been begun is to be tried again.
    pub async fn is_wanted(&self, claim: &Claim) -> Result<bool, Unavailable> {
        self.step(&IS_WANTED, &claim.ticket, &[]).await
    }

    pub async fn hand_back(&self, claim: &Claim, payload: &str) -> Result<(), Unavailable> {
        self.step(&HAND_BACK, &claim.ticket, &[&claim.entry, &claim.ticket.run, payload]).await
    }

    pub async fn finish(&self, claim: &Claim, payload: &str) -> Result<(), Unavailable> {
        self.step(&FINISH, &claim.ticket, &[&claim.entry, payload]).await
    }
}
