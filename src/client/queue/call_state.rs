//! The scripts that move a call from one state to the next.
//!
//! A run's hash holds the state of each of its calls in flight:
//!
//! - `q <entry>`: it is queued, as this entry of its stream.
//! - `t <entry> <tries>`: a worker has sent it.
//! - `w <entry> <tries>`: a worker has sent it, and it is not to be tried again.
//! - `d`: it is done.
//!
//! Every step looks there first, which makes it safe to repeat, and lets a result count once.
//!
//! The server does not undo a script that fails half way. So a step writes in an order in which no state is ever left
//! without its entry or its result. An entry without a state does no harm, since `BEGIN` drops it.

use std::sync::LazyLock;

use redis::{FromRedisValue, Script};

use super::connection::Queue;
use super::faults::Unavailable;
use super::ticket::{GROUP, Priority, RunKeys, Ticket};

/// What a run that is never resumed leaves on the server goes after a week.
const SECONDS_KEPT: &str = "604800";
/// Nobody comes back for a single request.
const SECONDS_KEPT_IF_URGENT: &str = "900";

pub static PUBLISH: LazyLock<Script> = LazyLock::new(|| {
    step_script(
        "local run, payload = ARGV[3], ARGV[4]
        redis.call('DEL', ended)
        if not state then enqueue(run, payload) end",
    )
});

pub static WITHDRAW: LazyLock<Script> = LazyLock::new(|| {
    step_script(
        "if not state then return 1 end
        if state == 'q' then
            redis.call('HDEL', states, call)
            remove(entry)
            return 1
        end
        if state == 't' then set_state('w ' .. entry .. ' ' .. tries) end
        return 0",
    )
});

pub static BEGIN: LazyLock<Script> = LazyLock::new(|| {
    step_script(
        "local claimed_entry = ARGV[3]
        if entry ~= claimed_entry then
            remove(claimed_entry)
            return 0
        end
        tries = (tonumber(tries) or 0) + 1
        set_state('t ' .. entry .. ' ' .. tries)
        return tries",
    )
});

pub static IS_WANTED: LazyLock<Script> = LazyLock::new(|| {
    step_script(
        "if state == 'w' or state == 'd' then return 0 end
        return 1",
    )
});

pub static HAND_BACK: LazyLock<Script> = LazyLock::new(|| {
    step_script(
        "local claimed_entry, run, payload = ARGV[3], ARGV[4], ARGV[5]
        if entry == claimed_entry then enqueue(run, payload) end
        remove(claimed_entry)",
    )
});

/// A result is taken also when the server has lost the call, so that a wipe does not cost the call again.
pub static FINISH: LazyLock<Script> = LazyLock::new(|| {
    step_script(
        "local claimed_entry, payload = ARGV[3], ARGV[4]
        -- This deletes nothing. It shows that a result can be taken back, and a full server then lets the script go on.
        redis.call('XDEL', results, '0-0')
        if state ~= 'd' and redis.call('EXISTS', ended) == 0 then
            local result = redis.call('XADD', results, '*', 'job', call, 'payload', payload)
            local marked = redis.pcall('HSET', states, call, 'd')
            local is_an_error = type(marked) == 'table'
            if is_an_error then
                redis.call('XDEL', results, result)
                return marked
            end
            expire(states)
            expire(results)
            if state then remove(entry) end
        end
        remove(claimed_entry)",
    )
});

/// Puts what all steps share before `body`.
fn step_script(body: &str) -> Script {
    Script::new(&format!(
        "local stream, states, results, ended = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
        local call, seconds_kept = ARGV[1], ARGV[2]
        local state, entry, tries = string.match(redis.call('HGET', states, call) or '', '(%a) ?(%S*) ?(%d*)')
        local function remove(id)
            redis.call('XDEL', stream, id)
            redis.pcall('XACK', stream, '{GROUP}', id)
        end
        local function expire(key)
            redis.pcall('EXPIRE', key, seconds_kept)
        end
        local function set_state(text)
            redis.call('HSET', states, call, text)
            expire(states)
        end
        local function enqueue(run, payload)
            local new_entry = redis.call('XADD', stream, '*', 'run', run, 'job', call, 'payload', payload)
            set_state('q ' .. new_entry)
        end
        {body}"
    ))
}

/// Runs one of this file's scripts. `own_arguments` are its arguments from the third on.
pub async fn take_step<T: FromRedisValue>(
    queue: &Queue,
    script: &Script,
    ticket: &Ticket,
    own_arguments: &[&str],
) -> Result<T, Unavailable> {
    let RunKeys { states, results, ended } = RunKeys::of(&ticket.run);
    let seconds_kept = match ticket.priority() {
        Priority::Urgent => SECONDS_KEPT_IF_URGENT,
        Priority::Normal => SECONDS_KEPT,
    };
    let mut arguments = vec![ticket.call_name.as_str(), seconds_kept];
    arguments.extend_from_slice(own_arguments);
    queue.run_script(script, &[&ticket.stream, &states, &results, &ended], &arguments).await
}
