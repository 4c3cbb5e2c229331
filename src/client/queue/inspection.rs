//! Finds out whether a server can be the queue, by giving it every command that runs and workers use.

use std::sync::LazyLock;

use redis::aio::ConnectionManager;
use redis::{RedisError, Script};

use super::faults::{ServerFault, Unavailable};
use super::ticket::PREFIX;

/// `XAUTOCLAIM` came with this version.
const OLDEST_VERSION: [u32; 2] = [6, 2];

/// This is the script that the commands below load, and it does nothing.
static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new("return"));

/// A word that starts with `@` is a key of the inspection's own, and `SHA` is the script's hash.
const COMMANDS: [&str; 28] = [
    "SETEX @text 60 1",
    "EXISTS @text",
    "SCRIPT LOAD return",
    "EVALSHA SHA 1 @text",
    "HSET @hash field 1",
    "HSETNX @hash field 1",
    "EXPIRE @hash 60",
    "HGET @hash field",
    "HMGET @hash field",
    "HKEYS @hash",
    "HGETALL @hash",
    "HDEL @hash field",
    "ZADD @set 1 member",
    "ZRANGEBYSCORE @set 0 1",
    "ZREM @set member",
    "XGROUP CREATE @stream group 0 MKSTREAM",
    "EXPIRE @stream 60",
    "XADD @stream 1-1 field 1",
    "XREAD STREAMS @stream 0",
    "XREADGROUP GROUP group worker STREAMS @stream >",
    "XCLAIM @stream group worker 0 1-1 JUSTID",
    "XAUTOCLAIM @stream group worker 0 0",
    "XACK @stream group 1-1",
    "XDEL @stream 1-1",
    // A cluster refuses keys that belong to different nodes.
    "DEL @text @hash @set @stream",
    "MULTI",
    "EXISTS @text",
    "EXEC",
];

const ONLY_OF_RUNS: [&str; 7] = ["SETEX", "HKEYS", "HGETALL", "XREAD", "DEL", "MULTI", "EXEC"];
const ONLY_OF_WORKERS: [&str; 11] = [
    "EXISTS",
    "HSETNX",
    "HMGET",
    "ZADD",
    "ZRANGEBYSCORE",
    "ZREM",
    "XGROUP",
    "XREADGROUP",
    "XCLAIM",
    "XAUTOCLAIM",
    "XACK",
];

/// Whose commands are tried.
#[derive(Debug, Clone, Copy)]
pub enum Side {
    Run,
    Worker,
    Both,
}

impl Side {
    fn uses(self, command: &str) -> bool {
        match self {
            Self::Run => !ONLY_OF_WORKERS.contains(&name_of(command)),
            Self::Worker => !ONLY_OF_RUNS.contains(&name_of(command)),
            Self::Both => true,
        }
    }
}

/// Returns whose commands are to be tried from now on. The other side's help to name its faults, but an ACL may
/// rightly keep them from this one.
pub async fn try_at_the_start(connection: ConnectionManager, own_side: Side) -> Result<Side, Unavailable> {
    match try_commands(connection.clone(), Side::Both).await {
        Ok(()) => Ok(Side::Both),
        Err(Unavailable::Unfit(ServerFault::Forbids { .. })) => {
            try_commands(connection, own_side).await?;
            Ok(own_side)
        }
        Err(problem) => Err(problem),
    }
}

/// Many servers forbid `INFO`, and then the commands alone have to tell.
pub async fn check_what_it_says_it_is(mut connection: ConnectionManager) -> Result<(), Unavailable> {
    let info: String = match redis::cmd("INFO").query_async(&mut connection).await {
        Ok(info) => info,
        Err(error) if error.is_io_error() => return Err(error.into()),
        Err(_) => return Ok(()),
    };
    let field = |name: &str| info.lines().find_map(|line| line.strip_prefix(name));
    if field("cluster_enabled:") == Some("1") {
        return Err(Unavailable::Unfit(ServerFault::IsACluster));
    }
    match field("redis_version:") {
        Some(version) if is_too_old(version) => {
            Err(Unavailable::Unfit(ServerFault::IsTooOld { version: version.to_owned() }))
        }
        _ => Ok(()),
    }
}

/// It takes two round trips, and leaves nothing for longer than a minute on a server that passes.
pub async fn try_commands(mut connection: ConnectionManager, side: Side) -> Result<(), Unavailable> {
    // One command goes ahead alone, since a server that wants a password hangs up on a pipeline without saying why.
    let answered = redis::cmd("TIME").exec_async(&mut connection).await;
    answered.map_err(|error| Unavailable::of_command("TIME", error))?;

    let key_prefix = format!("{PREFIX}:inspection:{:016x}:", rand::random::<u64>());
    let fill_in = |word: &str| match word.strip_prefix('@') {
        Some(key) => format!("{key_prefix}{key}"),
        None if word == "SHA" => SCRIPT.get_hash().to_owned(),
        None => word.to_owned(),
    };
    let mut pipeline = redis::pipe();
    let commands: Vec<&str> = COMMANDS.into_iter().filter(|command| side.uses(command)).collect();
    for command in &commands {
        let arguments: Vec<String> = command.split(' ').skip(1).map(fill_in).collect();
        pipeline.cmd(name_of(command)).arg(arguments);
    }
    pipeline.exec_async(&mut connection).await.map_err(|error| first_fault(error, &commands))
}

fn name_of(command: &str) -> &str {
    command.split_once(' ').map_or(command, |(name, _)| name)
}

/// Later errors may only follow from the first.
fn first_fault(error: RedisError, commands: &[&str]) -> Unavailable {
    let by_command = error.clone().into_server_errors().unwrap_or_default();
    let Some((position, first)) = by_command.first() else { return error.into() };
    Unavailable::of_command(name_of(commands[*position]), first.clone().into())
}

fn is_too_old(version: &str) -> bool {
    let numbers: Option<Vec<u32>> = version.split('.').take(2).map(|number| number.parse().ok()).collect();
    numbers.is_some_and(|numbers| numbers.as_slice() < OLDEST_VERSION.as_slice())
}
