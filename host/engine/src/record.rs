//! What a revision's annotations say. Tenants can edit them, so anything may be missing or malformed.

use rollcage_api::config::Spec;
use rollcage_api::contract::Cause;
use rollcage_api::state::{Stage, State};
use rollcage_api::status::{Phase, Status};
use rollcage_api::{keys, template};
use serde::Deserialize;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// -1 if it is missing.
    pub version: i64,
    pub fence: Fence,
    pub(crate) status_reason: Option<String>,
    pub(crate) approved: Option<String>,
    /// Something other than the host drives this revision.
    pub(crate) driven_elsewhere: bool,
    pub(crate) frozen: Option<Arc<Frozen>>,
    pub(crate) state: Option<Result<Arc<State>, String>>,
    frozen_text: u64,
}

/// The annotations that every save tests, exactly as they were read. None means absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fence {
    pub sequence: Option<String>,
    pub phase: Option<String>,
    pub cancelled: Option<String>,
}

/// The config as it was when the revision was made.
#[derive(Debug)]
pub(crate) struct Frozen {
    pub template: u64,
    pub strategy: u64,
    /// Each container's name and image.
    pub images: Vec<(String, String)>,
    pub cause: Cause,
    /// Dropped once the rollout has ended: most revisions in a cluster have, and this is most of their size.
    pub spec: Option<Box<Spec>>,
}

impl Record {
    /// `previous` is an earlier record of the same revision. It only saves work.
    pub fn read<'a>(annotation: impl Fn(&str) -> Option<&'a str>, previous: Option<&Record>) -> Record {
        let owned = |key| annotation(key).map(str::to_owned);
        let mut record = Record {
            version: annotation(keys::VERSION).and_then(|text| text.parse().ok()).unwrap_or(-1),
            fence: Fence {
                sequence: owned(keys::SEQUENCE),
                phase: owned(keys::PHASE),
                cancelled: owned(keys::CANCELLED),
            },
            status_reason: owned(keys::STATUS_REASON),
            approved: owned(keys::APPROVED),
            driven_elsewhere: annotation(keys::DEPLOYER_IGNORE).is_some(),
            state: annotation(keys::STATE).map(read_state),
            frozen: None,
            frozen_text: 0,
        };
        if let Some(text) = annotation(keys::ENCODED_CONFIG) {
            let keep_spec = !record.is_finished();
            let mut hasher = DefaultHasher::new();
            (text, keep_spec).hash(&mut hasher);
            record.frozen_text = hasher.finish();
            record.frozen = match previous {
                Some(previous) if previous.frozen_text == record.frozen_text => previous.frozen.clone(),
                _ => Frozen::read(text, keep_spec).map(Arc::new),
            };
        }
        record
    }

    pub fn phase(&self) -> Phase {
        Phase::read(self.fence.phase.as_deref())
    }

    pub fn cancelled(&self) -> bool {
        self.fence.cancelled.as_deref().is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
    }

    /// Once a rollout has ended, only its outcome is kept here.
    pub fn state(&self) -> Option<&State> {
        self.state.as_ref()?.as_deref().ok()
    }

    /// Its rollout has ended, and so has any restore.
    pub fn is_finished(&self) -> bool {
        self.phase().is_terminal() && self.state().is_none_or(|state| state.stage == Stage::Done)
    }
}

fn read_state(text: &str) -> Result<Arc<State>, String> {
    let state = State::read(text).map_err(|invalid| invalid.to_string())?;
    if state.stage != Stage::Done {
        return Ok(Arc::new(state));
    }
    let State { format, config_uid, revision_uid, run, stage, failure, .. } = state;
    Ok(Arc::new(State { format, config_uid, revision_uid, run, stage, failure, ..State::default() }))
}

impl Frozen {
    fn read(text: &str, keep_spec: bool) -> Option<Frozen> {
        #[derive(Deserialize)]
        struct Encoded {
            spec: Spec,
            status: Option<Status>,
        }
        let Encoded { spec, status } = serde_json::from_str(text).ok()?;
        let template = spec.template.as_ref()?;
        let cause = status.and_then(|status| status.details?.causes.into_iter().next());
        Some(Frozen {
            template: template.fingerprint(),
            strategy: strategy_fingerprint(&spec),
            images: template.containers().iter().map(|c| (c.name.clone(), c.image().into())).collect(),
            cause: match cause.as_ref().map(|cause| cause.r#type.as_str()) {
                Some("ConfigChange") => Cause::ConfigChange,
                Some("ImageChange") => Cause::ImageChange,
                Some("Manual") | None => Cause::Manual,
                Some(other) => Cause::Other(other.into()),
            },
            spec: keep_spec.then(|| Box::new(spec)),
        })
    }
}

pub(crate) fn strategy_fingerprint(spec: &Spec) -> u64 {
    template::fingerprint(serde_json::to_value(crate::revision::frozen_strategy(spec)).unwrap_or_default())
}
