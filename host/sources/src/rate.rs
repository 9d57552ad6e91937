//! Limits how often each namespace may query one source.

use parking_lot::Mutex;
use rollcage_api::contract::limits;
use std::collections::HashMap;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

/// The queries of one request may start together.
const BURST: u32 = limits::QUERIES as u32;

pub struct Rate {
    per_minute: NonZeroU32,
    /// When each namespace will have paid for the queries that it has made.
    paid_at: Mutex<HashMap<String, Instant>>,
}

impl Rate {
    pub fn per_minute(per_minute: NonZeroU32) -> Rate {
        Rate { per_minute, paid_at: Mutex::default() }
    }

    /// Books a query, and says how long it must wait. One that would wait longer than `patience` books nothing.
    pub fn reserve(&self, namespace: &str, now: Instant, patience: Duration) -> Result<Duration, String> {
        let cost = Duration::from_secs(60) / self.per_minute.get();
        let mut paid_at = self.paid_at.lock();
        paid_at.retain(|_, time| *time > now);
        let paid = paid_at.get(namespace).copied().unwrap_or(now) + cost;
        let wait = paid.duration_since(now).saturating_sub(cost * BURST);
        if wait > patience {
            return Err(format!("this namespace is over its limit of {} queries a minute", self.per_minute));
        }
        paid_at.insert(namespace.into(), paid);
        Ok(wait)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_goes_at_once_then_queries_wait_then_they_are_refused() {
        let (rate, start) = (Rate::per_minute(NonZeroU32::new(60).unwrap()), Instant::now());
        let wait = |namespace, seconds| {
            let now = start + Duration::from_secs(seconds);
            rate.reserve(namespace, now, Duration::from_secs(2)).ok().map(|wait| wait.as_secs())
        };
        let waits: Vec<_> = (0..12).map(|_| wait("shop", 0)).collect();
        assert_eq!(waits[..8], [Some(0); 8]);
        assert_eq!(waits[8..], [Some(1), Some(2), None, None]);
        assert_eq!(wait("other", 0), Some(0));
        assert_eq!(wait("shop", 1), Some(2), "refused queries cost nothing");
        assert_eq!(wait("shop", 60), Some(0));
        assert_eq!(rate.paid_at.lock().len(), 1, "idle namespaces are forgotten");
    }
}
