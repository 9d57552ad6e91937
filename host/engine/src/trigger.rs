//! When a config gets a new version.

use crate::fleet::Fleet;
use crate::record::strategy_fingerprint;
use crate::{Config, Observed};
use rollcage_api::config::Spec;
use rollcage_api::status::{Details, Phase, Status};

/// The status to write if the latest version must rise.
pub fn next_version(observed: &Observed, fleet: &Fleet) -> Option<Status> {
    let config = observed.config;
    let highest = fleet.members.last().map_or(0, |member| member.revision.record.version);
    if highest > config.status.latest_version {
        // Adopted revisions, or a config restored from a backup, which has no status.
        return Some(Status { latest_version: highest, ..config.status.clone() });
    }
    let details = due(config, fleet).filter(|_| config.may_start() && config.status.latest_version < i64::MAX)?;
    let mut status = Status { observed_generation: config.generation, ..config.status.clone() };
    status.start_rollout(details, observed.now);
    Some(status)
}

/// Why the config's triggers call for a rollout, if they do.
pub fn due(config: &Config, fleet: &Fleet) -> Option<Details> {
    let spec = config.spec.as_ref()?;
    let template = spec.template.as_ref()?;
    if config.status.latest_version <= 0 {
        let triggered = spec.has_config_trigger() || spec.image_triggered_containers().next().is_some();
        return triggered.then(Details::config_change);
    }
    // While the latest revision does not exist yet, further edits are folded into it.
    let record = &fleet.members[fleet.latest?].revision.record;
    let Some(frozen) = &record.frozen else {
        return (record.is_finished() && spec.has_config_trigger()).then(Details::config_change);
    };
    let new_images: Vec<_> = template
        .containers()
        .iter()
        .filter(|container| spec.image_triggered_containers().any(|name| name == container.name))
        .filter(|container| {
            !frozen.images.iter().any(|(name, image)| *name == container.name && image == container.image())
        })
        .map(|container| container.image().to_owned())
        .collect();
    if !new_images.is_empty() {
        return Some(Details::image_change(new_images));
    }
    let cancelled_with = record.state().and_then(|state| state.failure.as_ref()?.cancelled_strategy.as_ref());
    let mended = || {
        record.phase() == Phase::Failed
            && strategy_fingerprint(spec) != frozen.strategy
            && cancelled_with.is_none_or(|digest| *digest != strategy_digest(spec))
    };
    (spec.has_config_trigger() && (template.fingerprint() != frozen.template || mended())).then(Details::config_change)
}

/// Unlike a fingerprint, this may be stored.
pub fn strategy_digest(spec: &Spec) -> String {
    rollcage_api::plugin::sha256(&serde_json::to_vec(&spec.strategy).unwrap_or_default())[..16].into()
}
