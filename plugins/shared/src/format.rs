//! The version in every built-in's state.

use serde::{Deserialize, Serialize};

/// A host can be upgraded mid-rollout, so a built-in reads the state of all earlier releases. Add only fields that
/// have defaults. A change that an earlier release would misread needs a new case here, which that release refuses.
#[derive(Default, Serialize, Deserialize)]
pub enum Format {
    #[default]
    #[serde(rename = "v1")]
    V1,
}

/// For tests: panics unless every field of `saved`, a state that a release wrote, is still understood.
#[cfg(not(target_family = "wasm"))]
pub fn assert_still_read<State: Serialize + serde::de::DeserializeOwned>(saved: &str) {
    use serde_json::Value;
    fn is_kept(saved: &Value, now: &Value) -> bool {
        saved.as_object().map_or(saved == now, |fields| fields.iter().all(|(key, field)| is_kept(field, &now[key])))
    }
    let now = serde_json::to_value(serde_json::from_str::<State>(saved).unwrap()).unwrap();
    assert!(is_kept(&serde_json::from_str(saved).unwrap(), &now), "{saved} is read as {now}");
}
