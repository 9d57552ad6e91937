//! How many pods and how much traffic each side has at a step.

use crate::steps::Step;
use rollcage_sdk::{Context, Sizes, Snapshot, TrafficKind};

pub struct Share {
    percent: u8,
    /// Set from a `pods` step until the next `weight` step.
    pods: Option<u32>,
    /// Whether the host can split traffic apart from the pod count.
    steered: bool,
}

/// Rounded up, so that a side with any share has a pod.
fn part(whole: u32, percent: u8) -> u32 {
    (u64::from(whole) * u64::from(percent)).div_ceil(100) as u32
}

impl Share {
    pub fn after(steps: &[Step], context: &Context) -> Share {
        let steered = matches!(context.traffic, TrafficKind::Selector | TrafficKind::Route);
        let mut share = Share { percent: 0, pods: None, steered };
        for step in steps {
            match step {
                Step::Weight(percent) => (share.percent, share.pods) = ((*percent).min(100), None),
                Step::Pods(pods) if steered => share.pods = Some(*pods),
                Step::Pods(pods) => (share.percent, share.pods) = (0, Some(*pods)),
                _ => {}
            }
        }
        share
    }

    pub fn sizes(&self, context: &Context) -> Sizes {
        let Context { desired, budget, .. } = *context;
        let rest = 100 - self.percent;
        let wanted = part(desired, self.percent).max(self.pods.unwrap_or(0).min(desired));
        // Until the last percent the stable side keeps a pod, and enough of them for the traffic that it is sent.
        let least_old = if self.steered { part(budget.floor.max(1), rest) } else { u32::from(rest > 0) };
        let new = wanted.min(budget.ceiling.saturating_sub(least_old).max(1));
        let old = if self.steered { part(desired, rest) } else { (desired - new).max(least_old) };
        Sizes { new, old: old.min(desired).min(budget.ceiling.saturating_sub(new)) }
    }

    pub fn weight(&self, snapshot: &Snapshot) -> Option<u8> {
        let weight = match self.sizes(&snapshot.context) {
            // No side can gain traffic while there are no pods.
            Sizes { new: 0, old: 0 } => snapshot.weight.unwrap_or(0),
            // A ceiling of one pod leaves nothing to split between.
            Sizes { old: 0, .. } => 100,
            _ => self.percent,
        };
        shared::can_steer(snapshot, weight).then_some(weight)
    }
}
