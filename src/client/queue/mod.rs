//! Valkey or Redis: jobs and results on streams, the workers' roll, and limits that all workers share.

mod limits;
mod streams;
mod worker_registry;

use std::path::PathBuf;
use std::time::Duration;

pub use limits::SharedLimits;
use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Client, FromRedisValue, RedisError, Script, TlsCertificates};
pub use streams::{Claim, Delivery, Finished, Ticket, job_stream};
pub use worker_registry::Presence;

use crate::domain::notice::{Context, Result, anyhow, ensure};

pub const PASSWORD_VARIABLE: &str = "CLINJUDGE_QUEUE_PASSWORD";
/// Its number is the version of what is stored on the server.
const PREFIX: &str = "clinjudge:1";
const CONNECT_WITHIN: Duration = Duration::from_secs(5);
/// Well above the time that a blocking read waits.
const ANSWER_WITHIN: Duration = Duration::from_secs(15);
const RETRY_AFTER: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Address {
    pub url: String,
    pub ca_file: Option<PathBuf>,
}

impl std::fmt::Debug for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&crate::text::secrets::without_login(&self.url))
    }
}

#[derive(Clone)]
pub struct Queue {
    /// Host and port, and never a password.
    pub name: String,
    client: Client,
    connection: ConnectionManager,
}

/// What the server said, or why it could not be reached. It holds no password.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(String);

impl From<RedisError> for Unavailable {
    fn from(error: RedisError) -> Self {
        Self(crate::text::excerpt::excerpt(&error.to_string(), 200))
    }
}

fn settings() -> ConnectionManagerConfig {
    ConnectionManagerConfig::new()
        .set_connection_timeout(Some(CONNECT_WITHIN))
        .set_response_timeout(Some(ANSWER_WITHIN))
        .set_number_of_retries(0)
}

impl Queue {
    pub async fn connect(address: &Address) -> Result<Self> {
        let url = url::Url::parse(&address.url)
            .ok()
            .filter(|url| ["redis", "rediss", "valkey", "valkeys"].contains(&url.scheme()) && url.has_host());
        let mut url = url.context("--queue must be an address such as redis://127.0.0.1:6379, or rediss:// for TLS")?;
        let name = format!("{}:{}", url.host_str().unwrap_or_default(), url.port().unwrap_or(6379));
        if let Some(password) =
            std::env::var(PASSWORD_VARIABLE).ok().filter(|it| !it.is_empty() && url.password().is_none())
        {
            _ = url.set_password(Some(&password.replace('%', "%25")));
        }
        ensure!(
            address.ca_file.is_none() || url.scheme().ends_with("ss") || url.scheme() == "valkeys",
            "--queue-ca needs a rediss:// address"
        );
        let client = match &address.ca_file {
            Some(path) => {
                let root_cert =
                    Some(std::fs::read(path).with_context(|| format!("cannot read --queue-ca {}", path.display()))?);
                Client::build_with_tls(url.as_str(), TlsCertificates { client_tls: None, root_cert })
            }
            None => Client::open(url.as_str()),
        };
        let connect = async {
            let client = client?;
            let mut connection = client.get_connection_manager_with_config(settings()).await?;
            redis::cmd("PING").exec_async(&mut connection).await.map(|()| (client, connection))
        };
        let (client, connection) = connect.await.map_err(|error| {
            let problem = Unavailable::from(error).0;
            let fix = match problem.to_lowercase() {
                text if text.contains("auth") || text.contains("password") => {
                    format!("check the password in {PASSWORD_VARIABLE}")
                }
                text if text.contains("certificate") => "name its CA with --queue-ca".to_owned(),
                _ => {
                    "check that Valkey or Redis is running there, and whether it wants redis:// or rediss://".to_owned()
                }
            };
            anyhow!("cannot use the queue at {name}: {problem}; {fix}")
        })?;
        Ok(Self { name, client, connection })
    }

    /// With a connection of its own, since a blocking read holds up everything behind it.
    pub async fn for_waiting(&self) -> Self {
        let connection =
            persistently(|| async { Ok(self.client.get_connection_manager_with_config(settings()).await?) }).await;
        Self { connection, ..self.clone() }
    }

    async fn run<T: FromRedisValue>(
        &self,
        script: &Script,
        keys: &[&str],
        arguments: &[&str],
    ) -> Result<T, Unavailable> {
        Ok(script.key(keys).arg(arguments).invoke_async(&mut self.connection.clone()).await?)
    }
}

/// Waits out a server's restart. Only for steps that are safe to repeat.
pub async fn persistently<T, F: Future<Output = Result<T, Unavailable>>>(step: impl Fn() -> F) -> T {
    loop {
        match step().await {
            Ok(outcome) => return outcome,
            Err(_) => tokio::time::sleep(RETRY_AFTER).await,
        }
    }
}
