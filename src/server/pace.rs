//! Gives up on a request's body that stalls or trickles. One that keeps coming may take as long as it needs.

use std::error::Error;
use std::time::Duration;

use axum::BoxError;
use axum::body::{Body, BodyDataStream, Bytes};
use axum::extract::Request;
use futures_util::{StreamExt, stream};
use tokio::time::{Instant, timeout_at};

pub const SLOWEST_BYTES_A_SECOND: u64 = 1024;
/// A body may fall behind the slowest pace by this many timeouts.
const TIMEOUTS_OF_GRACE: u32 = 2;

#[derive(Debug, thiserror::Error)]
#[error("the body came too slowly")]
pub struct TooSlow {
    pub timeout: Duration,
}

impl TooSlow {
    pub fn among_the_causes_of<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a Self> {
        error.downcast_ref().or_else(|| Self::among_the_causes_of(error.source()?))
    }
}

struct Arrival {
    chunks: BodyDataStream,
    timeout: Duration,
    /// Each chunk puts this off by the time that it would take at the slowest pace.
    falls_behind_at: Instant,
}

/// Reading the body then fails with [`TooSlow`] if it is.
pub fn enforce(request: Request, timeout: Duration) -> Request {
    if request.method().is_safe() {
        return request;
    }
    request.map(|body| {
        let falls_behind_at = Instant::now() + TIMEOUTS_OF_GRACE * timeout;
        let arrival = Arrival { chunks: body.into_data_stream(), timeout, falls_behind_at };
        Body::from_stream(stream::try_unfold(arrival, next_chunk))
    })
}

async fn next_chunk(mut arrival: Arrival) -> Result<Option<(Bytes, Arrival)>, BoxError> {
    let deadline = arrival.falls_behind_at.min(Instant::now() + arrival.timeout);
    let Ok(next) = timeout_at(deadline, arrival.chunks.next()).await else {
        return Err(TooSlow { timeout: arrival.timeout }.into());
    };
    let Some(chunk) = next.transpose()? else { return Ok(None) };
    arrival.falls_behind_at += Duration::from_secs_f64(chunk.len() as f64 / SLOWEST_BYTES_A_SECOND as f64);
    Ok(Some((chunk, arrival)))
}
