//! `basic`: the new revision at full size, then the old ones to zero.

use rollcage_sdk::{Context, Decision, Refusal, Result, Sizes, Snapshot, Strategy};
use serde::{Deserialize, Serialize};
use shared::{Format, Reserve};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Basic {}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    format: Format,
    reserve: Reserve,
}

impl Strategy for Basic {
    type State = State;

    fn validate(&self, context: &Context) -> Result<(), Refusal> {
        shared::needs_double(context)
    }

    fn decide(&self, state: &mut State, snapshot: &Snapshot) -> Result<Decision> {
        let desired = snapshot.context.desired;
        let old = state.reserve.holding(snapshot, desired);
        if snapshot.new.serving() >= desired || snapshot.sizes().old.max(old) == 0 {
            return Ok(shared::replace(snapshot, 0));
        }
        Ok(snapshot.step_toward(Sizes { new: desired, old }).wait("waiting for all the new pods to be available"))
    }
}

rollcage_sdk::export!(Basic: Strategy);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn state_of_release_0_1_is_read() {
        shared::assert_still_read::<State>(r#"{"format": "v1", "reserve": {"desired": 8, "old": 3}}"#);
    }
}
