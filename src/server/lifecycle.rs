//! Starts the server, and drains it at its end.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::net::TcpListener;

use super::connections;
use super::limits::Limits;
use super::router::router;
use super::state::{AccessRules, App, Service, log_warnings};
use super::submission::background;
use crate::client::pool::Pool;
use crate::client::stop::StopReason;
use crate::domain::notice::{Context, Refusal, Result, ensure, kinds};

pub const TOKEN_VARIABLE: &str = "CLINJUDGE_TOKEN";

pub struct Settings {
    pub listen: String,
    pub hosts: Vec<String>,
    pub runs: PathBuf,
    pub limits: Limits,
    pub token: Option<String>,
}

pub struct Server {
    app: App,
    listener: TcpListener,
}

impl Server {
    pub async fn bind(pool: Arc<Pool>, settings: Settings) -> Result<Self> {
        let Settings { listen, hosts, runs, limits, token } = settings;
        let address = resolve(&listen).await.with_context(|| ListenRefusal::NoAddress { listen: listen.clone() })?;
        let is_private = address.ip().is_loopback() && hosts.is_empty();
        ensure!(token.is_some() || is_private, ListenRefusal::NeedsAToken { variable: TOKEN_VARIABLE });
        let listener = connections::bind(address).context(ListenRefusal::CannotListen { listen })?;

        let access = AccessRules::new(token.as_deref(), hosts, &runs);
        let service = Service::new(pool, access, runs, limits)?;
        service.pool.open_cache(&log_warnings());
        Ok(Self { app: Arc::new(service), listener })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        self.listener.local_addr().map_err(Refusal::from_defect)
    }

    /// After `until`, the requests and calls in flight finish. Runs go on at the next start.
    pub async fn serve(self, until: impl Future<Output = ()>) {
        let Self { app, listener } = self;
        background::resume_all(&app);
        let begin_to_drain = async {
            until.await;
            tracing::info!("draining");
            app.draining.raise(StopReason::Interrupted);
            app.runs.interrupt_all();
        };
        connections::accept(listener, router(&app), app.limits.client_timeout, begin_to_drain).await;
        app.runs.wait_for_all().await;
        app.grading.wait_for_all().await;
        _ = tokio::task::spawn_blocking(move || app.pool.close_cache(&log_warnings())).await;
    }
}

async fn resolve(listen: &str) -> Option<SocketAddr> {
    tokio::net::lookup_host(listen).await.ok()?.next()
}

kinds! {
    enum ListenRefusal {
        NoAddress { listen: String } => {
            en: "--listen {listen} is no address; write one such as 127.0.0.1:8750",
            zh: "--listen {listen} 不是有效的地址；请写成 127.0.0.1:8750 这样的形式",
        }
        NeedsAToken { variable: &'static str } => {
            en: "without {variable} the server is for this machine alone; set it to a long secret, or listen on \
                 127.0.0.1 without --host",
            zh: "未设置 {variable} 时，服务器只供本机使用；请把它设为一个较长的口令，或只监听 127.0.0.1 且不加 --host",
        }
        CannotListen { listen: String } => {
            en: "cannot listen on {listen}; choose another --listen",
            zh: "无法监听 {listen}；请用 --listen 另选一个地址",
        }
    }
}
