//! The signals that the commands answer. Everything here needs a running runtime.

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::exit::Exit;
use super::host;

/// While the result is held, a write past a limit on file size fails and can be reported. It would otherwise end the
/// process.
pub fn survive_a_file_size_limit() -> impl Sized {
    #[cfg(unix)]
    signal(SignalKind::from_raw(libc::SIGXFSZ))
}

/// Ctrl-C and SIGTERM, from the moment that this is made, and the end of a host.
pub struct StopSignals {
    #[cfg(unix)]
    interrupt: Option<Signal>,
    #[cfg(unix)]
    terminate: Option<Signal>,
}

impl StopSignals {
    pub fn listen() -> Self {
        Self {
            #[cfg(unix)]
            interrupt: signal(SignalKind::interrupt()).ok(),
            #[cfg(unix)]
            terminate: signal(SignalKind::terminate()).ok(),
        }
    }

    pub async fn next(&mut self) {
        tokio::select! {
            () = self.next_of_the_system() => {}
            () = host::departure() => {}
        }
    }

    async fn next_of_the_system(&mut self) {
        #[cfg(unix)]
        if let Some(interrupt) = &mut self.interrupt
            && let Some(terminate) = &mut self.terminate
        {
            tokio::select! {
                _ = interrupt.recv() => return,
                _ = terminate.recv() => return,
            }
        }
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }

    pub async fn exit_on_the_next(mut self) {
        self.next().await;
        std::process::exit(Exit::Incomplete as i32);
    }
}
