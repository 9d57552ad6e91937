//! One reconcile: cache, engine, effects, reads.

use crate::lookups::Lookups;
use crate::table::Key;
use crate::writes::{Failure, Writer};
use crate::{Host, api};
use rollcage_api::text;
use rollcage_api::time::{self, Millis, Time};
use rollcage_engine::{Config, Effect, Observed, Plan, Pod, Refusal, RefusalKind, Replies, Revision, Task};
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

/// An error that may pass shows as a condition once it has come this many times in a row.
const PERSISTENT: u32 = 3;
/// A status that only moves counts waits this long, since a rollout usually overtakes it.
const STATUS_DELAY: Millis = 1000;
/// When many configs change at once, those statuses are spread out this far apart, up to a limit.
const STATUS_SPACING: Millis = 100;
const LONGEST_STATUS_DELAY: Millis = 30_000;
/// A config may write in bursts, and then at this pace, so that a plugin that never settles cannot flood the server.
const WRITE_SPACING: Millis = 50;
const WRITE_BURST: Millis = 1000 * WRITE_SPACING;

/// What the host remembers of a config between reconciles. Losing it does no harm.
#[derive(Default)]
pub struct Memo {
    pub replies: Replies,
    pub reading: HashSet<String>,
    failures: u32,
    status_due: Option<Time>,
    /// When the writes made so far would have ended, at the steady pace.
    paced_until: Time,
}

/// A config and what it owns, at one moment.
pub struct View {
    pub config: Arc<Config>,
    pub config_version: Box<str>,
    pub revisions: Vec<Arc<Revision>>,
    pods: Vec<Arc<Pod>>,
    tasks: Vec<Arc<Task>>,
    replies: Replies,
}

impl Host {
    /// Returns when the config must be reconciled again, even if nothing changes.
    pub(crate) async fn reconcile(self: &Arc<Self>, key: &Key) -> Option<Time> {
        let Some(view) = self.view(key) else {
            self.memos.lock().remove(key);
            self.in_flight.lock().remove(key);
            return None;
        };
        let now = time::now();
        let resume = self.memos.lock().get(key).map_or(0, |memo| memo.paced_until.saturating_sub(WRITE_BURST));
        if resume > now {
            return Some(resume);
        }
        let (view, mut plan) = if view.revisions.iter().all(|revision| revision.record.is_finished()) {
            self.in_flight.lock().remove(key);
            self.decide(view)
        } else {
            self.in_flight.lock().insert(key.clone());
            // Plugins may be called, and they must not hold up the watches.
            let host = self.clone();
            match tokio::task::spawn_blocking(move || host.decide(view)).await {
                Ok(decided) => decided,
                Err(error) => std::panic::resume_unwind(error.try_into_panic().ok()?),
            }
        };
        let postponed = self.postpone_status(key, &mut plan, now);
        let wrote = !plan.effects.is_empty();
        let result = Writer { host: self, view: &view }.apply_all(plan.effects).await;
        let retry = self.note(key, &view, wrote, result);
        if retry.is_none() {
            plan.reads.into_iter().for_each(|read| self.start_read(key, &view.config.namespace, read));
        }
        [plan.wake.filter(|wake| retry.is_none() || *wake > now), postponed, retry].into_iter().flatten().min()
    }

    fn view(&self, key: &Key) -> Option<View> {
        let cache = self.cache.lock();
        let config = cache.configs.of(key).pop()?;
        Some(View {
            config_version: cache.configs.get(&config.namespace, &config.name)?.resource_version.clone(),
            config,
            revisions: cache.revisions.of(key),
            pods: cache.pods.of(key),
            tasks: [cache.task_pods.of(key), cache.jobs.of(key)].concat(),
            replies: self.memos.lock().get(key).map(|memo| memo.replies.clone()).unwrap_or_default(),
        })
    }

    fn decide(&self, view: View) -> (View, Plan) {
        let View { config, revisions, pods, tasks, replies, .. } = &view;
        let observed = Observed { now: time::now(), config, revisions, pods, tasks, replies };
        let plan = rollcage_engine::reconcile(&observed, &mut Lookups { host: self, namespace: &config.namespace });
        (view, plan)
    }

    /// Takes a status that is not urgent out of the plan until it is due, and returns when that is.
    fn postpone_status(&self, key: &Key, plan: &mut Plan, now: Time) -> Option<Time> {
        let mut memos = self.memos.lock();
        match plan.effects.first() {
            Some(Effect::Status { urgent: false, .. }) => {}
            Some(Effect::Status { .. }) | None => return memos.get_mut(key)?.status_due.take().and(None),
            Some(_) => return None,
        }
        let memo = memos.entry(key.clone()).or_default();
        let due = *memo.status_due.get_or_insert_with(|| {
            let mut slot = self.status_slot.lock();
            *slot = (*slot + STATUS_SPACING).clamp(now + STATUS_DELAY, now + LONGEST_STATUS_DELAY);
            *slot
        });
        if due <= now {
            return memo.status_due.take().and(None);
        }
        plan.effects.remove(0);
        Some(due)
    }

    /// Remembers how the plan went, and returns when to try again if it failed.
    fn note(&self, key: &Key, view: &View, wrote: bool, result: Result<(), (String, Failure)>) -> Option<Time> {
        let now = time::now();
        let mut memos = self.memos.lock();
        let memo = memos.entry(key.clone()).or_default();
        if wrote {
            memo.paced_until = memo.paced_until.max(now) + WRITE_SPACING;
        }
        let Err((effect, failure)) = result else {
            memo.replies.reads.retain(|read, _| !view.replies.reads.contains_key(read));
            (memo.failures, memo.replies.refusal) = (0, None);
            if memo.reading.is_empty()
                && memo.replies.reads.is_empty()
                && memo.status_due.is_none()
                && memo.paced_until <= now
            {
                memos.remove(key);
            }
            if wrote {
                self.queue.add(key);
            }
            return None;
        };
        memo.failures = memo.failures.saturating_add(1);
        let refused = match failure {
            Failure::Stale => None,
            Failure::Refused(kind, message) => Some((kind, message)),
            Failure::Passing(message) => (memo.failures >= PERSISTENT).then_some((RefusalKind::Other, message)),
        };
        tracing::debug!(config = &**key, effect, "a write did not go through");
        if let Some((kind, message)) = refused {
            if memo.replies.refusal.as_ref().is_none_or(|known| known.effect != effect || known.kind != kind) {
                tracing::warn!(config = &**key, error = text::line(&message, 300), "cannot {effect}");
                self.queue.add(key);
            }
            memo.replies.refusal = Some(Refusal { effect, kind, message });
        }
        Some(
            now + api::backoff(memo.failures, Duration::from_millis(100), Duration::from_secs(15)).as_millis()
                as Millis,
        )
    }
}
