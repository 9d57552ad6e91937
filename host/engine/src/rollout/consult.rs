//! Calling plugins, and running their metric queries.

use super::{Flow, Run, Stop};
use crate::{Read, Reply};
use rollcage_api::contract::{
    Answer, Call, Fault, Measurement, MetricsRequest, Notes, RequestResult, Snapshot, limits,
};
use rollcage_api::plugin::{PluginRef, Source};
use rollcage_api::state::{FailureReason, HoldReason, Memory, Query, Use};
use rollcage_api::text;
use rollcage_api::time::{Millis, Time};
use std::hash::{DefaultHasher, Hash, Hasher};

/// A plugin that asks for a time that has passed is called after this, not at once.
const SHORTEST_WAIT: Millis = 100;
/// The same for one that has changed its state, which costs a write each time.
const SHORTEST_WAIT_AFTER_A_WRITE: Millis = 1000;

impl Run<'_> {
    pub(super) fn call(&mut self, uses: &Use, call: &Call) -> Flow<Answer> {
        let name = uses.plugin.name();
        let answer = self.check_access(&uses.plugin).and_then(|()| self.host.call(self.name(), &uses.plugin, call));
        answer.map_err(|fault| match fault {
            Fault::Loading => Stop::Loading(format!("plugin {name} to load")),
            Fault::Unavailable(why) => {
                Stop::Hold(HoldReason::PluginUnavailable, format!("plugin {name} cannot be loaded: {why}"))
            }
            Fault::Failed(why) => plugin_failed(uses, &why),
        })
    }

    /// The reference comes from saved state, which tenants can edit.
    fn check_access(&self, plugin: &PluginRef) -> Result<(), Fault> {
        let PluginRef::Installed { namespace, name, spec } = plugin else { return Ok(()) };
        if *namespace == self.config.namespace {
            return Ok(());
        }
        if self.host.home_namespace() != Some(namespace) {
            return Err(Fault::Failed(format!("it is in namespace {namespace}, which this config may not use")));
        }
        let shared = self.host.plugin(namespace, name).and_then(Result::ok);
        if shared.is_some_and(|shared| is_a_version_of(&spec.source, &shared.source, name)) {
            return Ok(());
        }
        Err(Fault::Unavailable(format!("{namespace} no longer shares it")))
    }

    /// The snapshot to call a plugin with, unless it has answered this one and its time has not come. Otherwise a
    /// plugin whose state changes with every call would keep the host writing.
    pub(super) fn news_for(
        &mut self,
        user: &str,
        memory: &mut Memory,
        results: Vec<RequestResult>,
    ) -> Option<Snapshot> {
        self.collect_measurements(user, memory);
        let snapshot = self.snapshot(memory, results);
        let mut hasher = DefaultHasher::new();
        snapshot.hash(&mut hasher);
        let answered = std::mem::replace(&mut memory.answered, hasher.finish());
        let due = memory.wake.is_some_and(|wake| wake <= self.now);
        (due || answered != memory.answered).then_some(Snapshot { now: self.now, ..snapshot })
    }

    pub(super) fn keep(&self, memory: &mut Memory, notes: Notes, wake: Option<Time>) {
        let wrote = std::mem::replace(&mut memory.state, notes.state) != memory.state;
        memory.reason = text::line(&notes.reason, limits::REASON_BYTES);
        memory.wake = wake.map(|wake| match wake {
            _ if wrote => wake.max(self.now + SHORTEST_WAIT_AFTER_A_WRITE),
            wake if wake > self.now => wake,
            _ => self.now + SHORTEST_WAIT,
        });
    }

    pub(super) fn start_query(&self, memory: &mut Memory, request: &MetricsRequest) {
        if memory.query.as_ref().is_none_or(|query| query.request.id != request.id) {
            memory.query = Some(Query { request: request.clone(), started: self.now, result: None });
        }
    }

    /// Arranges for the plugin's query to run and its time to come.
    pub(super) fn attend(&mut self, user: &str, memory: &Memory) {
        self.plan.wake_at(memory.wake);
        if let Some(read) = memory.query.as_ref().and_then(|query| self.read_for(user, query)) {
            self.plan.reads.push(read);
        }
    }

    fn read_for(&self, user: &str, query: &Query) -> Option<Read> {
        let key = || format!("{}/{user}/{}/{}", self.state.revision_uid, query.started, query.request.id);
        // Judged again, since it was read back from saved state.
        let queries = query.request.queries.iter().take(limits::QUERIES).cloned();
        query.result.is_none().then(|| Read::Metrics { key: key(), queries: queries.collect() })
    }

    fn collect_measurements(&self, user: &str, memory: &mut Memory) {
        let Some(query) = &mut memory.query else { return };
        let reply = self.read_for(user, query).and_then(|read| self.observed.replies.reads.get(&read.key()));
        if let Some(Reply::Measured(measured)) = reply {
            let size = serde_json::to_vec(measured).map_or(usize::MAX, |json| json.len());
            let too_large = format!("the results have over {} bytes; aggregate them", limits::MEASUREMENTS_BYTES);
            let refused = || vec![Measurement::Error(too_large); measured.len()];
            query.result =
                Some((self.now, if size <= limits::MEASUREMENTS_BYTES { measured.clone() } else { refused() }));
            // Only the id is needed from now on.
            query.request.queries.clear();
        }
    }
}

pub fn plugin_failed(uses: &Use, why: &str) -> Stop {
    Stop::Fail(FailureReason::PluginFailed, format!("plugin {} failed: {why}", uses.plugin.name()))
}

pub fn broke_rule(uses: &Use, rule: &str) -> Stop {
    Stop::Fail(FailureReason::GuardViolation, format!("plugin {} broke the rule {rule}", uses.plugin.name()))
}

pub fn wrong_answer(uses: &Use) -> Stop {
    plugin_failed(uses, "it answered another call than the one made")
}

/// Whether a frozen source reaches no further into the host's namespace than the shared plugin does now.
fn is_a_version_of(frozen: &Source, shared: &Source, plugin: &str) -> bool {
    let repository = |reference: &str| {
        let (path, last) = reference.rsplit_once('/').unwrap_or(("", reference));
        format!("{path}/{}", last.split([':', '@']).next().unwrap_or_default())
    };
    match (&frozen.config_map, &frozen.oci, &shared.oci) {
        // Each version has its own ConfigMap, named by `rollcage plugin install` or after the plugin.
        (Some(map), None, _) => {
            frozen == shared || ["rollcage-plugin", plugin].iter().any(|stem| map.name.starts_with(&format!("{stem}-")))
        }
        (None, Some(oci), _) if oci.pull_secret.is_none() => true,
        (None, Some(oci), Some(now)) => {
            oci.pull_secret == now.pull_secret && repository(&oci.reference) == repository(&now.reference)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn forged_state_reaches_no_other_secret_repository_or_config_map_of_the_host() {
        let oci = |reference: &str, secret: &str| json!({"oci": {"reference": reference, "pullSecret": secret}});
        let map = |name: &str| json!({"configMap": {"name": name, "key": "plugin.wasm"}});
        let shared = serde_json::from_value(oci("r.example:5000/team/zones:2", "pull")).unwrap();
        for (frozen, allowed) in [
            (oci("r.example:5000/team/zones:1", "pull"), true),
            (oci("r.example:5000/team/zones@sha256:00", "pull"), true),
            (oci("r.example:5000/bank/zones:1", "pull"), false),
            (oci("r.example:5000/team/zones:1", "admin"), false),
            (map("zones-1f0c"), true),
            (map("rollcage-plugin-1f0c"), true),
            (map("settings"), false),
        ] {
            assert_eq!(
                is_a_version_of(&serde_json::from_value(frozen.clone()).unwrap(), &shared, "zones"),
                allowed,
                "{frozen}"
            );
        }
    }
}
