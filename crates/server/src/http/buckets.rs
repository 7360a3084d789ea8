//! The rate limit. Each process keeps its own count, so none has to write on every request.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_secs(60);

/// A bucket for each token, which holds a minute's requests and refills evenly.
pub(crate) struct Buckets {
    /// What one request takes to come back; `None` for no limit.
    refill: Option<Duration>,
    /// When each will be full again. Only valid tokens get here, which bounds their number.
    full_at: Mutex<HashMap<String, Instant>>,
}

impl Buckets {
    pub fn new(per_minute: u32) -> Self {
        Self {
            refill: MINUTE.checked_div(per_minute),
            full_at: Mutex::default(),
        }
    }

    /// Fails with how long to wait.
    pub fn take(&self, token_id: &str, now: Instant) -> Result<(), Duration> {
        let Some(refill) = self.refill else {
            return Ok(());
        };
        let mut all = self.full_at.lock().unwrap_or_else(PoisonError::into_inner);
        let full_at = all.entry(token_id.to_owned()).or_insert(now);
        let after = now.max(*full_at) + refill;
        if after > now + MINUTE {
            return Err(after - (now + MINUTE));
        }
        *full_at = after;
        Ok(())
    }
}

#[test]
fn a_bucket_empties_and_refills_for_its_token_alone() {
    let (buckets, start, second) = (Buckets::new(2), Instant::now(), Duration::from_secs(1));
    let outcomes = [(); 3].map(|()| buckets.take("a", start));
    assert_eq!(outcomes, [Ok(()), Ok(()), Err(second * 30)]);
    assert_eq!(buckets.take("b", start), Ok(()));
    assert_eq!(buckets.take("a", start + second * 30), Ok(()));
    assert_eq!(buckets.take("a", start + second * 31), Err(second * 29));
}
