//! The limiter against simulated servers, on tokio's paused clock.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, sleep};

use super::limiter::Limiter;
use super::throttle::Prospect;
use super::tokens::{Demand, ReplyCharge, TokenGauge};
use crate::domain::chat::Usage;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
const USUAL_LATENCY: Duration = Duration::from_millis(50);
const REFUSAL_LATENCY: Duration = Duration::from_millis(5);
const CONCURRENCY: u32 = 16;
const MAX_TOKENS: u64 = 700;

#[derive(Clone, Copy)]
enum Simulated {
    Accepted { tokens: u64 },
    Refused { retry_after: Option<Duration> },
}

struct Driven {
    seconds: f64,
    refusals: usize,
}

/// Makes `calls` calls, many at once, each until it is accepted. `server` is given the number of the call.
async fn drive(limiter: Limiter, calls: usize, latency: Duration, server: impl FnMut(usize) -> Simulated) -> Driven {
    let server = RefCell::new(server);
    let gauge = RefCell::new(TokenGauge::default());
    let next_call = Cell::new(0);
    let refusals = Cell::new(0);

    let make_call = async |call: usize| {
        let prompt_tokens = prompt_tokens(call);
        let estimate = prompt_tokens * 2 / 3;
        let prompt = Demand { likely: estimate, most: estimate * 4 };
        let demand = || gauge.borrow().demand(prompt, Some(MAX_TOKENS), ReplyCharge::AsWritten);
        loop {
            let admission = limiter.admit(demand).await;
            let response = server.borrow_mut()(call);
            match response {
                Simulated::Accepted { tokens } => {
                    sleep(latency).await;
                    let completion_tokens = tokens.saturating_sub(prompt_tokens);
                    gauge.borrow_mut().observe(estimate, Usage { prompt_tokens, completion_tokens });
                    limiter.settle(admission, Some(tokens));
                    return;
                }
                Simulated::Refused { retry_after } => {
                    sleep(REFUSAL_LATENCY).await;
                    assert_eq!(limiter.throttled(admission, retry_after), Prospect::WorthWaiting);
                    refusals.set(refusals.get() + 1);
                }
            }
        }
    };
    let make_calls = async || {
        while next_call.get() < calls {
            let call = next_call.get();
            next_call.set(call + 1);
            make_call(call).await;
        }
    };

    let start = Instant::now();
    join_all((0..CONCURRENCY).map(|_| make_calls())).await;
    Driven { seconds: start.elapsed().as_secs_f64(), refusals: refusals.get() }
}

fn without_limits() -> Limiter {
    Limiter::new(CONCURRENCY, None, None)
}

fn with_token_limit(tpm: u64) -> Limiter {
    Limiter::new(CONCURRENCY, None, Some(tpm as u32))
}

/// A prime factor scatters the sizes.
fn prompt_tokens(call: usize) -> u64 {
    300 + (call as u64 * 7919) % 1500
}

fn total_tokens(call: usize) -> u64 {
    prompt_tokens(call) + 100 + (call as u64 * 104_729) % 500
}

/// Accepts an amount unless that would put more than `limit` into the last `span`.
fn sliding_limit(limit: u64, span: Duration) -> impl FnMut(u64) -> Simulated {
    let mut taken: Vec<(Instant, u64)> = Vec::new();
    move |amount| {
        let now = Instant::now();
        taken.retain(|(taken_at, _)| *taken_at + span > now);
        let used: u64 = taken.iter().map(|(_, amount)| amount).sum();
        if used + amount > limit {
            let (oldest, _) = taken[0];
            let whole_seconds = (oldest + span - now).as_secs_f64().ceil();
            return Simulated::Refused { retry_after: Some(Duration::from_secs_f64(whole_seconds)) };
        }
        taken.push((now, amount));
        Simulated::Accepted { tokens: amount }
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_limit_holds_in_every_minute_and_second_and_is_used_in_full() {
    for rpm in [60, 300, 6000, 60_000] {
        let mut per_minute = sliding_limit(rpm, MINUTE);
        let mut per_second = sliding_limit(rpm / 60, SECOND);
        let server = |_| match per_second(1) {
            Simulated::Accepted { .. } => per_minute(1),
            refused => refused,
        };
        let calls = (rpm as usize * 3).min(6000);
        let limiter = Limiter::new(CONCURRENCY, Some(rpm as u32), None);
        let Driven { seconds, refusals } = drive(limiter, calls, Duration::from_millis(10), server).await;
        let least_seconds = calls as f64 * 60.0 / rpm as f64;
        assert_eq!(refusals, 0, "at {rpm}");
        assert!(seconds <= least_seconds * 1.05 + 1.0, "{seconds} s at {rpm}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_token_limit_holds_in_every_minute_and_is_used_in_full() {
    let calls = 2000;
    for (tpm, latency_ms) in [(60_000, 50), (200_000, 50), (200_000, 4000), (2_000_000, 300)] {
        let mut per_minute = sliding_limit(tpm, MINUTE);
        let server = |call| per_minute(total_tokens(call));
        let latency = Duration::from_millis(latency_ms);
        let Driven { seconds, refusals } = drive(with_token_limit(tpm), calls, latency, server).await;
        let least_seconds = (0..calls).map(total_tokens).sum::<u64>() as f64 * 60.0 / tpm as f64;
        assert_eq!(refusals, 0, "at {tpm}");
        assert!(seconds <= least_seconds * 1.05 + 1.0, "{seconds} s for {least_seconds} s at {tpm}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_limit_of_a_few_requests_worth_of_tokens_still_holds() {
    let mut per_minute = sliding_limit(6000, MINUTE);
    let driven = drive(with_token_limit(6000), 100, SECOND, |call| per_minute(total_tokens(call))).await;
    assert_eq!(driven.refusals, 0);
}

#[tokio::test(start_paused = true)]
async fn a_token_limit_holds_when_replies_suddenly_grow() {
    let mut per_minute = sliding_limit(12_000, MINUTE);
    let server = |call| {
        let reply_tokens = if call < 12 { 10 } else { MAX_TOKENS };
        per_minute(prompt_tokens(call) + reply_tokens)
    };
    let driven = drive(with_token_limit(12_000), 60, 50 * SECOND, server).await;
    assert_eq!(driven.refusals, 0);
}

#[tokio::test(start_paused = true)]
async fn an_undeclared_limit_is_found_with_few_refusals() {
    let calls = 1248;
    let least_seconds = calls as f64 / 5.0;
    for (limit, span) in [(5, SECOND), (300, MINUTE)] {
        for gives_retry_after in [true, false] {
            let mut undeclared = sliding_limit(limit, span);
            let server = |_| match undeclared(1) {
                Simulated::Refused { .. } if !gives_retry_after => Simulated::Refused { retry_after: None },
                response => response,
            };
            let Driven { seconds, refusals } = drive(without_limits(), calls, USUAL_LATENCY, server).await;
            println!("{limit} in {} s: {seconds:.0} s, {refusals} refusals", span.as_secs());
            assert!(seconds <= least_seconds * 1.25);
            assert!((1..=65).contains(&refusals));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn speed_recovers_after_a_spell_of_refusals() {
    let start = Instant::now();
    let mut narrow = sliding_limit(2, SECOND);
    let server = |_| if start.elapsed() < 5 * SECOND { narrow(1) } else { Simulated::Accepted { tokens: 1 } };
    // The calls take 31 s at full speed, and 5,000 s at the rate of the spell.
    let Driven { seconds, refusals } = drive(without_limits(), 10_000, USUAL_LATENCY, server).await;
    assert!(refusals > 0);
    assert!((31.0..60.0).contains(&seconds), "{seconds}");
}

#[tokio::test(start_paused = true)]
async fn refusals_that_ignore_the_rate_do_not_slow_a_run_without_end() {
    let seconds_per_call = async |calls: usize| {
        let mut requests = 0;
        let server = |_| {
            requests += 1;
            if requests % 10 == 0 {
                Simulated::Refused { retry_after: Some(Duration::from_millis(100)) }
            } else {
                Simulated::Accepted { tokens: 1 }
            }
        };
        drive(without_limits(), calls, USUAL_LATENCY, server).await.seconds / calls as f64
    };
    let in_a_short_run = seconds_per_call(1000).await;
    let in_a_long_run = seconds_per_call(10_000).await;
    assert!(in_a_long_run < 1.25 * in_a_short_run, "{in_a_short_run} s a call became {in_a_long_run} s");
}

#[tokio::test(start_paused = true)]
async fn an_endpoint_that_refuses_everything_is_given_up_after_more_than_a_minute() {
    let limiter = Limiter::new(1, None, None);
    let start = Instant::now();
    loop {
        let admission = limiter.admit(Demand::default).await;
        if limiter.throttled(admission, None) == Prospect::Futile {
            break;
        }
    }
    assert!((61..120).contains(&start.elapsed().as_secs()));
}
