//! The rate limit for requests without a valid token.
//!
//! Behind a proxy they all come from one address, so they share one limit. It must not lock out a
//! valid token, which only the database can tell. So past the limit, tokens that this process has
//! not seen are looked up one at a time, and a flood takes one connection at most.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use axum::http::StatusCode;
use crumbtrail_model::team::MemoryId;
use tokio::sync::{Mutex as Queue, MutexGuard};

use super::{Buckets, Refusal};

const PER_MINUTE: u32 = 60;

pub(crate) struct Strangers {
    per_minute: u32,
    buckets: Buckets,
    /// The digests of the tokens that were valid at their last use.
    known: Mutex<HashSet<MemoryId>>,
    queue: Queue<()>,
}

impl Strangers {
    /// `rate` is the limit for a valid token.
    pub fn new(rate: u32) -> Self {
        let per_minute = rate.min(PER_MINUTE);
        Self {
            per_minute,
            buckets: Buckets::new(per_minute),
            known: Mutex::default(),
            queue: Queue::default(),
        }
    }

    /// What to hold while `token` is looked up.
    pub(super) async fn turn_for(&self, token: &str) -> Option<MutexGuard<'_, ()>> {
        let is_known = self.known().contains(&MemoryId::of(token));
        if is_known || self.buckets.take("look-ups", Instant::now()).is_ok() {
            return None;
        }
        Some(self.queue.lock().await)
    }

    pub(super) fn note(&self, token: &str, is_valid: bool) {
        let digest = MemoryId::of(token);
        if is_valid {
            self.known().insert(digest);
        } else {
            self.known().remove(&digest);
        }
    }

    pub(super) fn refuse(&self, message: &str) -> Refusal {
        match self.buckets.take("refusals", Instant::now()) {
            Ok(()) => Refusal::new(StatusCode::UNAUTHORIZED, "UNAUTHORIZED", message),
            Err(wait) => Refusal::too_many(
                self.per_minute,
                "the token is missing or not valid, and such traffic",
                wait,
            ),
        }
    }

    fn known(&self) -> std::sync::MutexGuard<'_, HashSet<MemoryId>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
