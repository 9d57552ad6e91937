//! The steps as written in a policy.

use rollcage_sdk::{Context, Duration, Pairs, Refusal, TrafficKind};
use serde::Deserialize;
use std::collections::BTreeMap;

pub const ID_PREFIX: &str = "step-";
/// Half of the requests that the host allows a run.
const MOST_STEPS: usize = 50;
const ENV_BYTES: usize = 2048;

#[derive(Deserialize, PartialEq)]
#[serde(try_from = "Written")]
pub enum Step {
    Weight(u8),
    Pods(u32),
    Pause(Duration),
    Accept(Vec<String>),
    Approve(String),
    Hook { name: String, env: Pairs },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a step, such as {weight: 20}")]
struct Written {
    weight: Option<u32>,
    pods: Option<u32>,
    pause: Option<Duration>,
    accept: Option<Vec<String>>,
    approve: Option<String>,
    hook: Option<String>,
    env: Option<BTreeMap<String, String>>,
}

impl TryFrom<Written> for Step {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Step, &'static str> {
        if written.env.is_some() && written.hook.is_none() {
            return Err("only a hook step can have env");
        }
        let kinds = [
            written.weight.map(|weight| Step::Weight(weight.try_into().unwrap_or(u8::MAX))),
            written.pods.map(Step::Pods),
            written.pause.map(Step::Pause),
            written.accept.map(Step::Accept),
            written.approve.map(Step::Approve),
            written.hook.map(|name| Step::Hook { name, env: written.env.into_iter().flatten().collect() }),
        ];
        let mut given = kinds.into_iter().flatten();
        match (given.next(), given.next()) {
            (Some(step), None) => Ok(step),
            _ => Err("needs exactly one of weight, pods, pause, accept, approve and hook"),
        }
    }
}

pub fn validate(steps: &[Step], context: &Context) -> Result<(), Refusal> {
    let how_many = format!("must have from 1 to {MOST_STEPS} steps");
    Refusal::unless((1..=MOST_STEPS).contains(&steps.len()), "params.steps", &how_many)?;
    for (index, step) in steps.iter().enumerate() {
        let field = |key: &str| format!("params.steps[{index}].{key}");
        match step {
            Step::Weight(weight) => {
                Refusal::unless(*weight <= 100, &field("weight"), "must be from 0 to 100")?;
                Refusal::unless(
                    context.traffic != TrafficKind::Selector || matches!(weight, 0 | 100),
                    &field("weight"),
                    "must be 0 or 100 when a Service's selector moves the traffic; \
                     set traffic.httpRoute, or leave traffic out to split it by pod count",
                )?;
            }
            Step::Pods(_) | Step::Pause(_) => {}
            Step::Accept(checks) => {
                Refusal::unless(!checks.is_empty(), &field("accept"), "must name at least one check")?;
                shared::needs_listed(&field("accept"), checks, "the policy's acceptance checks", &context.checks)?;
            }
            Step::Approve(name) => {
                let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
                let rule = "must be a name of 1 to 63 letters, digits and dashes";
                Refusal::unless(plain && (1..=63).contains(&name.len()), &field("approve"), rule)?;
                let reserved = name.starts_with(ID_PREFIX) || name.starts_with(shared::WATCH_PREFIX);
                Refusal::unless(!reserved, &field("approve"), "cannot start with step- or watch-")?;
                let repeated = "is the name of an earlier approval; give each its own";
                Refusal::unless(!steps[..index].contains(step), &field("approve"), repeated)?;
            }
            Step::Hook { name, env } => {
                let hooks = "the hooks that a strategy may run";
                shared::needs_listed(&field("hook"), std::slice::from_ref(name), hooks, &context.hooks)?;
                let bytes: usize = env.iter().map(|(name, value)| name.len() + value.len()).sum();
                Refusal::unless(bytes <= ENV_BYTES, &field("env"), &format!("must be at most {ENV_BYTES} bytes"))?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_and_env_have_limits() {
        let budget = rollcage_sdk::Budget { floor: 1, ceiling: 2, exclusive: false };
        let (hooks, (checks, metric_sources, extra)) = (vec!["smoke".into()], Default::default());
        let context = Context { desired: 1, budget, hooks, checks, metric_sources, traffic: TrafficKind::Pods, extra };
        let refused = |count: usize, bytes: usize| {
            let step = |_| Step::Hook { name: "smoke".into(), env: vec![("A".into(), "x".repeat(bytes - 1))] };
            validate(&(0..count).map(step).collect::<Vec<_>>(), &context).err()?.field
        };
        assert_eq!(refused(50, 2048), None);
        assert_eq!(refused(0, 1).as_deref(), Some("params.steps"));
        assert_eq!(refused(51, 1).as_deref(), Some("params.steps"));
        assert_eq!(refused(1, 2049).as_deref(), Some("params.steps[0].env"));
    }
}
