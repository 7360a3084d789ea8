//! When to repeat a request.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;

const FIRST_WAIT: Duration = Duration::from_millis(500);
/// Someone is waiting at a terminal. Asked to wait longer, we tell them instead.
pub const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Request time-out, rate limit, and server errors, Anthropic's 529 "overloaded" among them.
pub fn may_pass(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..)
}

/// Doubles with each attempt, less up to a quarter so that clients do not return in step.
pub fn backoff(attempt: u32) -> Duration {
    let jitter = (RandomState::new().hash_one(attempt) % 250) as f32 / 1000.0;
    let wait = FIRST_WAIT.saturating_mul(2_u32.saturating_pow(attempt));
    wait.min(LONGEST_WAIT).mul_f32(1.0 - jitter)
}

/// Reads a `Retry-After` header: seconds, or a date.
pub fn parse_retry_after(value: &str, now: Timestamp) -> Option<Duration> {
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let date = DateTimeParser::new().parse_timestamp(value).ok()?;
            Some(date.duration_since(now).try_into().unwrap_or_default())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2026-03-02T10:00:00Z".parse().unwrap();
        for (value, millis) in [
            ("7", Some(7000)),
            ("0.5", Some(500)),
            ("Mon, 02 Mar 2026 10:00:20 GMT", Some(20_000)),
            ("Mon, 02 Mar 2026 09:00:00 GMT", Some(0)),
            ("-1", None),
            ("inf", None),
            ("soon", None),
        ] {
            let expected = millis.map(Duration::from_millis);
            assert_eq!(parse_retry_after(value, now), expected, "{value}");
        }
    }

    #[test]
    fn backoff_grows_up_to_a_limit() {
        assert!(backoff(0) < backoff(1) && backoff(1) < backoff(2));
        assert!(backoff(u32::MAX) <= LONGEST_WAIT);
    }
}
