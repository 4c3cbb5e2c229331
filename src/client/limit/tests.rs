//! The limiter against simulated servers, on tokio's paused clock.

use std::cell::{Cell, RefCell};

use futures_util::future::join_all;
use tokio::time::sleep;

use super::*;
use crate::domain::chat::Usage;

const MINUTE: Duration = Duration::from_secs(60);

/// Makes `calls` calls from 16 workers. `server` gives the tokens used, or refuses with an optional Retry-After.
async fn drive(
    limiter: &Limiter,
    calls: usize,
    latency: Duration,
    server: impl FnMut(usize) -> Result<u64, Option<Duration>>,
) -> (f64, usize) {
    let (server, gauge) = (RefCell::new(server), RefCell::new(TokenGauge::default()));
    let (start, next, refusals) = (Instant::now(), Cell::new(0), Cell::new(0));
    let worker = async || {
        while next.get() < calls {
            let call = next.replace(next.get() + 1);
            loop {
                let estimate = prompt_tokens(call) * 2 / 3;
                let ticket = limiter.admit(|| gauge.borrow().demand(estimate, estimate * 4, Some(700), false)).await;
                let answer = server.borrow_mut()(call);
                sleep(if answer.is_ok() { latency } else { Duration::from_millis(5) }).await;
                match answer {
                    Ok(tokens) => {
                        let prompt_tokens = prompt_tokens(call);
                        let completion_tokens = tokens.saturating_sub(prompt_tokens);
                        gauge.borrow_mut().observe(estimate, Usage { prompt_tokens, completion_tokens });
                        break limiter.settle(ticket, Some(tokens));
                    }
                    Err(retry_after) => assert!(!limiter.throttled(ticket, retry_after)),
                }
                refusals.set(refusals.get() + 1);
            }
        }
    };
    join_all((0..16).map(|_| worker())).await;
    (start.elapsed().as_secs_f64(), refusals.get())
}

fn prompt_tokens(call: usize) -> u64 {
    300 + (call as u64 * 7919) % 1500
}

fn tokens(call: usize) -> u64 {
    prompt_tokens(call) + 100 + (call as u64 * 104_729) % 500
}

/// Accepts `amount` unless that would put more than `limit` into the last `span`.
fn sliding(limit: u64, span: Duration) -> impl FnMut(u64) -> Result<u64, Option<Duration>> {
    let mut taken: Vec<(Instant, u64)> = Vec::new();
    move |amount| {
        let now = Instant::now();
        taken.retain(|(at, _)| *at + span > now);
        if taken.iter().map(|(_, used)| used).sum::<u64>() + amount > limit {
            return Err(Some(Duration::from_secs_f64((taken[0].0 + span - now).as_secs_f64().ceil())));
        }
        taken.push((now, amount));
        Ok(amount)
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_limit_holds_in_every_minute_and_second_and_is_used_in_full() {
    for rpm in [60, 300, 6000, 60_000] {
        let (mut minute, mut second) = (sliding(rpm, MINUTE), sliding(rpm / 60, MINUTE / 60));
        let calls = (rpm as usize * 3).min(6000);
        let limiter = Limiter::new(16, Some(rpm as u32), None);
        let (seconds, refusals) = drive(&limiter, calls, Duration::from_millis(10), |_| second(1).and(minute(1))).await;
        assert_eq!(refusals, 0, "at {rpm}");
        assert!(seconds <= calls as f64 * 60.0 / rpm as f64 * 1.05 + 1.0, "{seconds} s at {rpm}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_token_limit_holds_in_every_minute_and_is_used_in_full() {
    for (tpm, latency_ms) in [(60_000, 50), (200_000, 50), (200_000, 4000), (2_000_000, 300)] {
        let mut minute = sliding(tpm, MINUTE);
        let latency = Duration::from_millis(latency_ms);
        let limiter = Limiter::new(16, None, Some(tpm as u32));
        let (seconds, refusals) = drive(&limiter, 2000, latency, |call| minute(tokens(call))).await;
        let demanded = (0..2000).map(tokens).sum::<u64>() as f64 * 60.0 / tpm as f64;
        assert_eq!(refusals, 0, "at {tpm}");
        assert!(seconds <= demanded * 1.05 + 1.0, "{seconds} s for {demanded} s at {tpm}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_limit_of_a_few_requests_worth_of_tokens_still_holds() {
    let mut minute = sliding(6000, MINUTE);
    let limiter = Limiter::new(16, None, Some(6000));
    assert_eq!(drive(&limiter, 100, Duration::from_secs(1), |call| minute(tokens(call))).await.1, 0);
}

#[tokio::test(start_paused = true)]
async fn a_token_limit_holds_when_replies_suddenly_grow() {
    let mut minute = sliding(12_000, MINUTE);
    let serve = |call| minute(prompt_tokens(call) + if call < 12 { 10 } else { 700 });
    assert_eq!(drive(&Limiter::new(16, None, Some(12_000)), 60, Duration::from_secs(50), serve).await.1, 0);
}

#[tokio::test(start_paused = true)]
async fn an_undeclared_limit_is_found_with_few_refusals() {
    for (limit, span, gives_retry_after) in [(5, 1, true), (5, 1, false), (300, 60, true), (300, 60, false)] {
        let mut server = sliding(limit, Duration::from_secs(span));
        let serve = |_| server(1).map_err(|wait| wait.filter(|_| gives_retry_after));
        let (seconds, refusals) = drive(&Limiter::new(16, None, None), 1248, Duration::from_millis(50), serve).await;
        println!("{limit} in {span} s: {seconds:.0} s, {refusals} refusals");
        assert!(seconds <= 1248.0 / 5.0 * 1.25 && refusals <= 65);
    }
}

#[tokio::test(start_paused = true)]
async fn speed_recovers_after_a_spell_of_refusals() {
    let start = Instant::now();
    let mut narrow = sliding(2, Duration::from_secs(1));
    let serve = |_| if start.elapsed() < Duration::from_secs(5) { narrow(1) } else { Ok(1) };
    // 31 s at full speed, and 5,000 s at the rate of the spell.
    let (seconds, _) = drive(&Limiter::new(16, None, None), 10_000, Duration::from_millis(50), serve).await;
    assert!(seconds < 60.0, "{seconds}");
}

#[tokio::test(start_paused = true)]
async fn refusals_that_ignore_the_rate_do_not_slow_a_run_without_end() {
    let seconds_per_call = async |calls: usize| {
        let mut requests = 0;
        let serve = |_| {
            requests += 1;
            if requests % 10 == 0 { Err(Some(Duration::from_millis(100))) } else { Ok(1) }
        };
        drive(&Limiter::new(16, None, None), calls, Duration::from_millis(50), serve).await.0 / calls as f64
    };
    let (early, late) = (seconds_per_call(1000).await, seconds_per_call(10_000).await);
    assert!(late < 1.25 * early, "{early} s a call became {late} s");
}

#[tokio::test(start_paused = true)]
async fn an_endpoint_that_refuses_everything_is_given_up_after_more_than_a_minute() {
    let (limiter, start) = (Limiter::new(1, None, None), Instant::now());
    while !limiter.throttled(limiter.admit(Demand::default).await, None) {}
    assert!((61..120).contains(&start.elapsed().as_secs()));
}
