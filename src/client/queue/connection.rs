//! The connection to the queue's server.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Client, FromRedisValue, RedisResult, Script, TlsCertificates};
use url::Url;

use super::faults::{PASSWORD_VARIABLE, Unavailable};
use super::inspection::{self, Side};
use crate::domain::notice::{Context, Refusal, Result, ensure, kinds};
use crate::text::secrets::without_login;

const PLAIN_SCHEMES: [&str; 2] = ["redis", "valkey"];
const TLS_SCHEMES: [&str; 2] = ["rediss", "valkeys"];
const DEFAULT_PORT: u16 = 6379;
const CONNECT_WITHIN: Duration = Duration::from_secs(5);
/// This is well above the time that a blocking read waits.
const ANSWER_WITHIN: Duration = Duration::from_secs(15);
pub(super) const BLOCKING_READ_MS: usize = 500;
const RETRY_AFTER: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Address {
    pub url: String,
    pub ca_file: Option<PathBuf>,
}

impl fmt::Debug for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&without_login(&self.url))
    }
}

#[derive(Clone)]
pub struct Queue {
    /// This is the host and the port, and never a password.
    pub name: String,
    pub(super) inspected_side: Side,
    client: Client,
    connection: ConnectionManager,
}

impl Queue {
    /// It refuses a server that cannot do all that this side asks of it.
    pub async fn connect(address: &Address, side: Side) -> Result<Self> {
        let url = url_with_password(&address.url)?;
        let name = format!("{}:{}", url.host_str().unwrap_or_default(), url.port().unwrap_or(DEFAULT_PORT));
        let mut root_certificate = None;
        if let Some(path) = &address.ca_file {
            ensure!(TLS_SCHEMES.contains(&url.scheme()), QueueRefusal::CaWithoutTls);
            let pem = std::fs::read(path).with_context(|| QueueRefusal::CannotReadCa { path: path.clone() })?;
            root_certificate = Some(pem);
        }
        Self::open(&name, &url, root_certificate, side)
            .await
            .map_err(|problem| Refusal::new(refusal_for(name, problem)))
    }

    async fn open(name: &str, url: &Url, root_cert: Option<Vec<u8>>, side: Side) -> Result<Self, Unavailable> {
        let client = if root_cert.is_some() {
            Client::build_with_tls(url.as_str(), TlsCertificates { client_tls: None, root_cert })?
        } else {
            Client::open(url.as_str())?
        };
        let connection = new_connection(&client).await?;
        inspection::check_what_it_says_it_is(connection.clone()).await?;
        let inspected_side = inspection::try_at_the_start(connection.clone(), side).await?;
        Ok(Self { name: name.to_owned(), inspected_side, client, connection })
    }

    /// The copy has a connection of its own, since a blocking read holds up everything behind it.
    pub async fn for_waiting(&self) -> Self {
        let connection = persistently(|| async { Ok(new_connection(&self.client).await?) }).await;
        Self { connection, ..self.clone() }
    }

    /// Another handle on the same connection.
    pub(super) fn connection(&self) -> ConnectionManager {
        self.connection.clone()
    }

    pub(super) async fn run_script<T: FromRedisValue>(
        &self,
        script: &Script,
        keys: &[&str],
        arguments: &[&str],
    ) -> Result<T, Unavailable> {
        Ok(script.key(keys).arg(arguments).invoke_async(&mut self.connection()).await?)
    }
}

/// Waits out a server's restart. It is only for steps that are safe to repeat.
pub async fn persistently<T, F: Future<Output = Result<T, Unavailable>>>(step: impl Fn() -> F) -> T {
    loop {
        match step().await {
            Ok(outcome) => return outcome,
            Err(_) => tokio::time::sleep(RETRY_AFTER).await,
        }
    }
}

async fn new_connection(client: &Client) -> RedisResult<ConnectionManager> {
    let config = ConnectionManagerConfig::new()
        .set_connection_timeout(Some(CONNECT_WITHIN))
        .set_response_timeout(Some(ANSWER_WITHIN))
        .set_number_of_retries(0);
    client.get_connection_manager_with_config(config).await
}

/// A password in the address itself comes before the variable's.
fn url_with_password(address: &str) -> Result<Url> {
    let mut url = Url::parse(address).ok().context(QueueRefusal::InvalidAddress)?;
    let has_known_scheme = PLAIN_SCHEMES.contains(&url.scheme()) || TLS_SCHEMES.contains(&url.scheme());
    ensure!(has_known_scheme && url.has_host(), QueueRefusal::InvalidAddress);
    let password = std::env::var(PASSWORD_VARIABLE).unwrap_or_default();
    if url.password().is_none() && !password.is_empty() {
        // Setting it escapes everything but the percent sign.
        _ = url.set_password(Some(&password.replace('%', "%25")));
    }
    Ok(url)
}

fn refusal_for(queue: String, problem: Unavailable) -> QueueRefusal {
    let advice = match &problem {
        Unavailable::Unfit(_) => return QueueRefusal::Unfit { queue, problem },
        // redis does not export the type of a TLS error, so only its text can tell.
        Unavailable::Other(words) if words.to_lowercase().contains("certificate") => QueueAdvice::NameTheCa,
        Unavailable::Away(_) | Unavailable::Other(_) => QueueAdvice::CheckTheServer,
    };
    QueueRefusal::CannotUse { queue, problem, advice }
}

kinds! {
    enum QueueRefusal {
        InvalidAddress => {
            en: "--queue must be an address such as redis://127.0.0.1:6379, or rediss:// for TLS",
            zh: "--queue 必须是形如 redis://127.0.0.1:6379 的地址；使用 TLS 时请写 rediss://",
        }
        CaWithoutTls => {
            en: "--queue-ca needs a rediss:// address",
            zh: "--queue-ca 需要配合 rediss:// 地址使用",
        }
        CannotReadCa { path: PathBuf } => {
            en: "cannot read --queue-ca {path}",
            zh: "无法读取 --queue-ca {path}",
        }
        Unfit { queue: String, problem: Unavailable } => {
            en: "cannot use the queue at {queue}: {problem}",
            zh: "无法使用位于 {queue} 的队列：{problem}",
        }
        CannotUse { queue: String, problem: Unavailable, advice: QueueAdvice } => {
            en: "cannot use the queue at {queue}: {problem}; {advice}",
            zh: "无法使用位于 {queue} 的队列：{problem}；{advice}",
        }
    }
}

kinds! {
    enum QueueAdvice {
        NameTheCa => {
            en: "name its CA with --queue-ca",
            zh: "请用 --queue-ca 指定它的 CA 证书",
        }
        CheckTheServer => {
            en: "check that Valkey or Redis is running there, and whether it wants redis:// or rediss://",
            zh: "请检查该地址上的 Valkey 或 Redis 是否在运行，以及应使用 redis:// 还是 rediss://",
        }
    }
}
