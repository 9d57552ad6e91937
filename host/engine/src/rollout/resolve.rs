//! Finds a rollout's policy and plugins, has each validate its parameters, and freezes them.

use super::{Flow, Run, Step, Stop};
use rollcage_api::config::StrategyType;
use rollcage_api::contract::{Answer, Call, Interface};
use rollcage_api::plugin::{BUILT_INS, PluginRef};
use rollcage_api::policy::{self, Mode, PluginUse};
use rollcage_api::state::{Check, FailureReason, HoldReason, Plan, Stage, Use};
use rollcage_api::{keys, text};
use serde_json::{Value, json};
use std::sync::Arc;

/// The check that runs when the policy lists none.
pub fn default_check() -> Check {
    let uses = Use { plugin: PluginRef::BuiltIn("available".into()), params: "{}".into() };
    Check { name: "available".into(), uses, mode: Mode::Enforce }
}

impl Run<'_> {
    pub(super) fn resolve(&mut self) -> Flow {
        self.state.plan = Some(Arc::new(self.find_plan()?));
        // Until all is well the plan stays open, so that mending the policy or a plugin is enough.
        if let Err(stop) = self.require_traffic_objects().and_then(|()| self.validate()) {
            self.state.plan = None;
            return Err(stop);
        }
        self.enter(Stage::Gates);
        Ok(Step::Again)
    }

    /// With the saved plan lost, today's policy is the best guide to the budget and the traffic pins.
    pub(super) fn recover_plan(&mut self) {
        let found = self.find_plan().unwrap_or_default();
        self.state.plan = Some(Arc::new(Plan { budget: found.budget, traffic: found.traffic, ..Plan::default() }));
    }

    fn find_plan(&self) -> Flow<Plan> {
        let Some(name) = self.config.policy() else {
            return self.plan_from(&policy::Spec::default(), &self.config.namespace);
        };
        let unavailable = |message| Stop::Hold(HoldReason::PolicyUnavailable, message);
        let places = self.places(&self.config.namespace);
        let found = places.iter().find_map(|namespace| Some((namespace, self.host.policy(namespace, name)?)));
        let Some((namespace, policy)) = found else {
            let places = places.join(" or ");
            return Err(unavailable(format!(
                "there is no RolloutPolicy {name} in {places}; create it, or change {}",
                keys::POLICY
            )));
        };
        let policy = policy
            .and_then(|policy| policy.validate().map(|()| policy))
            .map_err(|invalid| unavailable(format!("RolloutPolicy {namespace}/{name} is invalid: {invalid}")))?;
        Ok(Plan { policy: Some(format!("{namespace}/{name}")), ..self.plan_from(&policy, namespace)? })
    }

    fn places<'s>(&'s self, first: &'s str) -> Vec<&'s str> {
        [first].into_iter().chain(self.host.home_namespace().filter(|home| *home != first)).collect()
    }

    fn plan_from(&self, policy: &policy::Spec, namespace: &str) -> Flow<Plan> {
        let named = |plugin: &str| PluginUse { plugin: plugin.into(), params: None };
        let by_type = if self.spec.strategy.r#type == StrategyType::Recreate { "recreate" } else { "rolling" };
        let mut strategy = policy.strategy.clone().unwrap_or_else(|| named(by_type));
        if let Some(period) = self.spec.strategy.rolling().and_then(|rolling| rolling.update_period_seconds)
            && strategy.plugin == "rolling"
            && let Some(params) = strategy.params.get_or_insert_with(|| json!({})).as_object_mut()
        {
            params.entry("updatePeriodSeconds").or_insert(period.into());
        }
        let hook_policy = policy.hook_policy.clone().unwrap_or_else(|| named("hook-policy"));
        let checks = |checks: &[policy::Check]| {
            let find = |check: &policy::Check| {
                let uses = self.find_plugin(namespace, &check.plugin, &check.params)?;
                Ok(Check { name: check.name().into(), uses, mode: check.mode })
            };
            checks.iter().map(find).collect::<Flow<Vec<_>>>()
        };
        Ok(Plan {
            policy: None,
            strategy: Some(self.find_plugin(namespace, &strategy.plugin, &strategy.params)?),
            hook_policy: Some(self.find_plugin(namespace, &hook_policy.plugin, &hook_policy.params)?),
            budget: policy.budget.clone(),
            gates: checks(&policy.gates)?,
            checks: checks(&policy.acceptance)?,
            hooks: policy.hooks.clone(),
            traffic: policy.traffic.as_ref().map(|traffic| traffic.for_config(&self.config.name)),
        })
    }

    fn find_plugin(&self, namespace: &str, name: &str, params: &Option<Value>) -> Flow<Use> {
        let params = params.as_ref().map_or("{}".into(), Value::to_string);
        if BUILT_INS.contains(&name) {
            return Ok(Use { plugin: PluginRef::BuiltIn(name.into()), params });
        }
        let unavailable = |message| Stop::Hold(HoldReason::PluginUnavailable, message);
        let places = self.places(namespace);
        let Some((namespace, spec)) = places.iter().find_map(|place| Some((*place, self.host.plugin(place, name)?)))
        else {
            let places = places.join(" or ");
            return Err(unavailable(format!(
                "plugin {name} is neither a built-in nor a RolloutPlugin in {places}; install it"
            )));
        };
        let spec = spec
            .and_then(|spec| spec.validate().map(|()| spec))
            .map_err(|invalid| unavailable(format!("RolloutPlugin {namespace}/{name} is invalid: {invalid}")))?;
        Ok(Use {
            plugin: PluginRef::Installed { namespace: namespace.into(), name: name.into(), spec: Box::new(spec) },
            params,
        })
    }

    fn validate(&mut self) -> Flow<()> {
        let plan = self.frozen_plan();
        let context = self.context();
        // The default hook policy has no parameters, and most rollouts never call it.
        let hook_policy = plan.hook_policy.iter().filter(|_| plan.policy.is_some());
        let uses = (plan.strategy.iter().map(|uses| (Interface::Strategy, "strategy".to_owned(), uses)))
            .chain(plan.gates.iter().map(|gate| (Interface::Acceptance, format!("gate {}", gate.name), &gate.uses)))
            .chain(
                plan.checks.iter().map(|check| (Interface::Acceptance, format!("check {}", check.name), &check.uses)),
            )
            .chain(hook_policy.map(|uses| (Interface::HookPolicy, "hookPolicy".to_owned(), uses)));
        for (interface, role, uses) in uses {
            let call = Call::Validate { interface, params: uses.params.clone(), context: context.clone() };
            if let Answer::Refused(refusal) = self.call(uses, &call)? {
                let place = plan.policy.as_ref().map_or(String::new(), |policy| format!(" in RolloutPolicy {policy}"));
                let field = refusal.field.map_or(String::new(), |field| format!("{}: ", text::line(&field, 200)));
                let message = format!(
                    "plugin {} refuses to serve as {role}{place}: {field}{}",
                    uses.plugin.name(),
                    refusal.message
                );
                return Err(Stop::Fail(FailureReason::InvalidPolicy, message));
            }
        }
        Ok(())
    }
}
