//! Connections: a bound on their number and on a slow client's time, and draining.

use std::io;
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

use super::timed_socket::TimedSocket;

/// With the system's own choice of megabytes, a client that reads slowly could not be told from one that has stopped.
const SEND_BUFFER: u32 = 128 << 10;
const LARGEST_BUFFER: usize = 64 << 10;
const MOST_CONNECTIONS: u64 = 4096;
const PAUSE_AFTER_A_FAILED_ACCEPT: Duration = Duration::from_millis(100);
/// A client that does not read its answer must not keep the server from ending.
const DRAIN_WITHIN: Duration = Duration::from_secs(120);

pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(cfg!(unix))?;
    socket.set_send_buffer_size(SEND_BUFFER)?;
    socket.bind(address)?;
    socket.listen(MOST_CONNECTIONS as u32)
}

/// Serves connections until `until` ends, and then lets those that are open finish.
pub async fn accept(listener: TcpListener, router: Router, client_timeout: Duration, until: impl Future<Output = ()>) {
    let graceful = GracefulShutdown::new();
    tokio::select! {
        () = accept_for_ever(&listener, router, client_timeout, &graceful) => {}
        () = until => {}
    }
    drop(listener);
    _ = tokio::time::timeout(DRAIN_WITHIN, graceful.shutdown()).await;
}

async fn accept_for_ever(
    listener: &TcpListener,
    router: Router,
    client_timeout: Duration,
    graceful: &GracefulShutdown,
) {
    let places = Arc::new(Semaphore::new(connection_limit()));
    let mut http = http1::Builder::new();
    // The time for the headers also closes a connection that is idle between requests.
    http.timer(TokioTimer::new()).header_read_timeout(client_timeout).max_buf_size(LARGEST_BUFFER);

    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((socket, _)) = listener.accept().await else {
            tokio::time::sleep(PAUSE_AFTER_A_FAILED_ACCEPT).await;
            continue;
        };
        _ = socket.set_nodelay(true);
        let socket = TimedSocket::new(socket, client_timeout);
        let connection = http.serve_connection(TokioIo::new(socket), TowerToHyperService::new(router.clone()));
        let connection = graceful.watch(connection);
        tokio::spawn(async move {
            _ = connection.await;
            drop(place);
        });
    }
}

/// Half of the files that the process may open are left for the calls to models.
pub fn connection_limit() -> usize {
    let wanted_files = 2 * MOST_CONNECTIONS;
    let files = rlimit::increase_nofile_limit(wanted_files).unwrap_or(wanted_files);
    MOST_CONNECTIONS.min(files / 2) as usize
}
