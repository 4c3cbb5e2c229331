//! How long the server asks us to wait, in any of the forms that are in use.

use std::time::{Duration, SystemTime};

use http::HeaderMap;
use httpdate::parse_http_date;
use jiff::SignedDuration;

/// A larger number could overflow a duration.
const MOST_SECONDS: f64 = 1e8;

pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    in_milliseconds(headers).or_else(|| in_seconds_or_as_a_date(headers)).or_else(|| {
        let for_requests = until_reset(headers, "requests");
        let for_tokens = until_reset(headers, "tokens");
        for_requests.into_iter().chain(for_tokens).max()
    })
}

fn in_milliseconds(headers: &HeaderMap) -> Option<Duration> {
    let milliseconds: f64 = header(headers, "retry-after-ms")?.parse().ok()?;
    from_seconds(milliseconds / 1000.0)
}

fn in_seconds_or_as_a_date(headers: &HeaderMap) -> Option<Duration> {
    let text = header(headers, "retry-after")?;
    if let Ok(seconds) = text.parse() {
        return from_seconds(seconds);
    }
    let date = parse_http_date(text).ok()?;
    // The server's own clock counts where it gives one, since ours may be off.
    let servers_now = header(headers, "date").and_then(|now| parse_http_date(now).ok());
    let now = servers_now.unwrap_or_else(SystemTime::now);
    Some(date.duration_since(now).unwrap_or_default())
}

/// Only a limit that is used up asks for a wait.
fn until_reset(headers: &HeaderMap, limit: &str) -> Option<Duration> {
    let remaining = header(headers, &format!("x-ratelimit-remaining-{limit}"))?;
    if remaining != "0" {
        return None;
    }
    let span: SignedDuration = header(headers, &format!("x-ratelimit-reset-{limit}"))?.parse().ok()?;
    from_seconds(span.as_secs_f64())
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

fn from_seconds(seconds: f64) -> Option<Duration> {
    if seconds >= 0.0 { Some(Duration::from_secs_f64(seconds.min(MOST_SECONDS))) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn milliseconds(headers: &[(&str, &str)]) -> Option<u128> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        retry_after(&headers).map(|wait| wait.as_millis())
    }

    #[test]
    fn a_wait_is_read_in_every_form() {
        assert_eq!(milliseconds(&[("retry-after", "2")]), Some(2000));
        assert_eq!(milliseconds(&[("retry-after", "0.25")]), Some(250));
        assert_eq!(milliseconds(&[("retry-after", "9"), ("retry-after-ms", "120")]), Some(120));
        let dated = [("retry-after", "Sun, 06 Nov 1994 08:49:40 GMT"), ("date", "Sun, 06 Nov 1994 08:49:37 GMT")];
        assert_eq!(milliseconds(&dated), Some(3000));
        let used_up = [("x-ratelimit-remaining-tokens", "0"), ("x-ratelimit-reset-tokens", "1m0.5s")];
        assert_eq!(milliseconds(&used_up), Some(60_500));
    }

    #[test]
    fn a_limit_with_room_left_or_an_impossible_number_asks_for_no_wait() {
        assert_eq!(milliseconds(&[("x-ratelimit-remaining-tokens", "7"), ("x-ratelimit-reset-tokens", "6m0s")]), None);
        assert_eq!(milliseconds(&[("retry-after", "-1")]), None);
        assert_eq!(milliseconds(&[("retry-after", "NaN")]), None);
    }
}
