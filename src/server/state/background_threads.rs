//! The threads that carry out runs and grades, apart from those that answer requests.

use tokio::runtime::{Builder, Handle, Runtime};

use crate::domain::notice::{Refusal, Result};

pub struct BackgroundThreads {
    pub handle: Handle,
    /// It is `None` only while it is dropped.
    runtime: Option<Runtime>,
}

impl BackgroundThreads {
    pub fn start() -> Result<Self> {
        let runtime = Builder::new_multi_thread().enable_all().build().map_err(Refusal::from_defect)?;
        Ok(Self { handle: runtime.handle().clone(), runtime: Some(runtime) })
    }
}

impl Drop for BackgroundThreads {
    fn drop(&mut self) {
        // Simply dropping a runtime waits for its threads, which asynchronous code must not do.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
