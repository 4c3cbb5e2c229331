//! Connections: a bound on their number and on a slow client's time, and draining.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Semaphore;

/// It also closes a connection that is idle between requests.
const HEADERS_WITHIN: Duration = Duration::from_secs(30);
const MOST_CONNECTIONS: u64 = 4096;
/// A client that does not read its answer must not keep the server from ending.
const DRAIN_WITHIN: Duration = Duration::from_secs(120);

pub fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(MOST_CONNECTIONS as u32)
}

pub async fn accept(listener: TcpListener, router: Router, until: impl Future<Output = ()>) {
    // Half of the files are left for the calls to models.
    let files = rlimit::increase_nofile_limit(2 * MOST_CONNECTIONS).unwrap_or(2 * MOST_CONNECTIONS);
    let (places, graceful) =
        (Arc::new(Semaphore::new(MOST_CONNECTIONS.min(files / 2) as usize)), GracefulShutdown::new());
    let accepting = async {
        while let Ok(place) = places.clone().acquire_owned().await {
            let Ok((socket, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            _ = socket.set_nodelay(true);
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new()).header_read_timeout(HEADERS_WITHIN).max_buf_size(64 << 10);
            let connection =
                graceful.watch(http.serve_connection(TokioIo::new(socket), TowerToHyperService::new(router.clone())));
            tokio::spawn(async move { (connection.await, place) });
        }
    };
    tokio::select! {
        () = accepting => {}
        () = until => {}
    }
    drop(listener);
    _ = tokio::time::timeout(DRAIN_WITHIN, graceful.shutdown()).await;
}
