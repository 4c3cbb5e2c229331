//! Why the queue's server cannot be used, and what to do about it.

use std::fmt;

use redis::{ErrorKind, RedisError};

use crate::domain::notice::{Wording, Words, kinds};
use crate::text::excerpt::excerpt;

pub const PASSWORD_VARIABLE: &str = "CLINJUDGE_QUEUE_PASSWORD";
const SHOWN_OF_AN_ERROR: usize = 200;

/// It holds no password.
#[derive(Debug, Clone)]
pub enum Unavailable {
    /// The server is there, and will not do until somebody changes it.
    Unfit(ServerFault),
    Away(NoConnection),
    /// What the server said, or why it could not be reached, in words that are not ours.
    Other(String),
}

impl Unavailable {
    /// An error may be about the command that drew it, which the server's words do not always name.
    pub(super) fn of_command(command: &str, error: RedisError) -> Self {
        let words = servers_words(&error);
        if words.starts_with("unknown command") {
            return Self::Unfit(ServerFault::LacksACommand { command: command.to_owned() });
        }
        // `EXEC` gives the code among its words.
        if error.code() == Some("NOPERM") || words.contains("noperm") {
            return Self::Unfit(ServerFault::Forbids { command: command.to_owned(), said: said_in(&error) });
        }
        error.into()
    }
}

impl From<RedisError> for Unavailable {
    fn from(error: RedisError) -> Self {
        match fault_behind(&error) {
            Some(fault) => Self::Unfit(fault),
            None if error.is_connection_refusal() => Self::Away(NoConnection::Refused),
            None if was_dropped(&error) => Self::Away(NoConnection::Dropped),
            None => Self::Other(excerpt(&error.to_string(), SHOWN_OF_AN_ERROR)),
        }
    }
}

impl Words for Unavailable {
    fn write(&self, wording: Wording, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unfit(fault) => fault.write(wording, out),
            Self::Away(cause) => cause.write(wording, out),
            Self::Other(words) => out.write_str(words),
        }
    }
}

fn fault_behind(error: &RedisError) -> Option<ServerFault> {
    let password = ServerFault::WrongPassword { variable: PASSWORD_VARIABLE };
    if error.kind() == ErrorKind::AuthenticationFailed {
        return Some(password);
    }
    match error.code()? {
        "NOAUTH" | "WRONGPASS" => Some(password),
        "MOVED" | "ASK" | "CLUSTERDOWN" | "CROSSSLOT" => Some(ServerFault::IsACluster),
        "READONLY" | "MASTERDOWN" => Some(ServerFault::IsAReplica),
        "OOM" => Some(ServerFault::IsFull),
        "MISCONF" | "NOREPLICAS" => Some(ServerFault::TakesNoWrites { said: said_in(error) }),
        // Where the address names a database, redis drops the server's code and keeps only the server's own words.
        "ERR" => match servers_words(error) {
            words if words.contains("authentication") || words.contains("password") => Some(password),
            words if words.contains("cluster mode") => Some(ServerFault::IsACluster),
            words if words.contains("db index") => Some(ServerFault::LacksTheDatabase),
            _ => None,
        },
        _ => None,
    }
}

/// redis also calls a connection dropped that failed for its certificate or its host's name.
fn was_dropped(error: &RedisError) -> bool {
    let words = error.to_string();
    error.is_connection_dropped() && (words.contains("os error") || words.contains("broken pipe"))
}

fn servers_words(error: &RedisError) -> String {
    error.detail().unwrap_or_default().to_lowercase()
}

fn said_in(error: &RedisError) -> String {
    excerpt(error.detail().unwrap_or_default(), SHOWN_OF_AN_ERROR)
}

kinds! {
    pub enum NoConnection {
        Refused => {
            en: "the connection was refused",
            zh: "连接被拒绝",
        }
        Dropped => {
            en: "the connection broke",
            zh: "连接中断",
        }
    }
}

kinds! {
    pub enum ServerFault {
        WrongPassword { variable: &'static str } => {
            en: "the password is wrong or missing; check the password in {variable}, or the login in the address",
            zh: "密码错误或没有提供；请检查 {variable} 中的密码，或地址中的用户名和密码",
        }
        IsACluster => {
            en: "the server is in cluster mode, which is not supported; use one with `cluster-enabled no`",
            zh: "服务器处于集群（cluster）模式，不受支持；请改用设置了 `cluster-enabled no` 的服务器",
        }
        LacksTheDatabase => {
            en: "the server has no database of that number, as in cluster mode; take the number out of the address",
            zh: "服务器没有该编号的数据库（集群模式下即是如此）；请去掉地址末尾的编号",
        }
        IsTooOld { version: String } => {
            en: "the server's version is {version}; use Redis 6.2 or later, or Valkey",
            zh: "服务器的版本是 {version}；请使用 Redis 6.2 或更高版本，或使用 Valkey",
        }
        LacksACommand { command: String } => {
            en: "the server does not know the command {command}: it is disabled or renamed, or the server is older \
                 than Redis 6.2; remove its `rename-command` line, or use another server",
            zh: "服务器不认识命令 {command}：该命令已被禁用或改名，或服务器的版本低于 Redis 6.2；\
                 请删除对应的 `rename-command` 设置，或改用另一台服务器",
        }
        Forbids { command: String, said: String } => {
            en: "the server's ACL forbids {command} ({said}); allow this user that command, and the keys `clinjudge:*`",
            zh: "服务器的 ACL 禁止执行 {command}（{said}）；请允许该用户使用此命令和 `clinjudge:*` 键",
        }
        IsAReplica => {
            en: "the server is a read-only replica; use the address of its primary",
            zh: "服务器是只读副本（replica）；请改用其主节点的地址",
        }
        IsFull => {
            en: "the server is full: it is out of memory (OOM); raise its `maxmemory`, or remove other data from it",
            zh: "服务器内存已满（OOM）；请提高它的 `maxmemory`，或清除其中的其他数据",
        }
        TakesNoWrites { said: String } => {
            en: "the server takes no writes ({said}); check its disk and its replicas",
            zh: "服务器拒绝写入（{said}）；请检查它的磁盘和副本",
        }
    }
}
