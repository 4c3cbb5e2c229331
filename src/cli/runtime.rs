//! Runs a command's asynchronous work to its end.

use tokio::runtime::{Builder, Runtime};

use crate::domain::notice::{Context, Refusal, Result, kinds};

/// One thread keeps up with thousands of calls a second, and wakes no other.
pub fn on_one_thread<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = Builder::new_current_thread().enable_all().build();
    let runtime = runtime.context(RuntimeRefusal::CannotStart).map_err(Refusal::unexpected)?;
    complete(runtime, work)
}

pub fn on_every_core<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = Builder::new_multi_thread().enable_all().build().context(RuntimeRefusal::CannotStart)?;
    complete(runtime, work)
}

fn complete<T>(runtime: Runtime, work: impl Future<Output = T>) -> T {
    let outcome = runtime.block_on(work);
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

kinds! {
    enum RuntimeRefusal {
        CannotStart => {
            en: "cannot start",
            zh: "无法启动",
        }
    }
}
