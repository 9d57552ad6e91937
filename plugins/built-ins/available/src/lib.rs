//! `available`: accepts once every pod that the new revision is asked to have is available.

use rollcage_sdk::{Acceptance, Judgement, Result, Snapshot};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Available {}

impl Acceptance for Available {
    type State = ();

    fn judge(&self, _: &mut (), Snapshot { new, .. }: &Snapshot) -> Result<Judgement> {
        let reason = format!("{} of {} new pods are available", new.serving(), new.size);
        Ok(if new.is_available() { Judgement::accept(reason) } else { Judgement::wait(reason) })
    }
}

rollcage_sdk::export!(Available: Acceptance);
