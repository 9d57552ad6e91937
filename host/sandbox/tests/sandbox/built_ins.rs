//! Each interface, through components that the SDK built.

use crate::{assert_fails, decide, decision, sandbox};
use rollcage_api::contract::*;
use rollcage_api::plugin::BUILT_INS;
use rollcage_sandbox::CallLimits;
use std::sync::Arc;

fn revision(name: &str, size: u32) -> Revision {
    let labels = Arc::new((0..8).map(|n| (format!("app.kubernetes.io/label-{n}"), "some-value".into())).collect());
    let pod = |n| Pod {
        name: format!("{name}-{n:05}"),
        labels: Arc::clone(&labels),
        annotations: Arc::clone(&labels),
        node: Some(format!("node-{n}")),
        phase: PodPhase::Running,
        ready_since: Some(1),
        available: true,
        containers: vec![Container { name: "app".into(), ready: true, ..Container::default() }; 2],
        ..Pod::default()
    };
    let counts = Counts { active: size, ready: size, available: size, terminating: 0 };
    Revision { name: name.into(), size, counts, pods: (0..size).map(pod).collect(), ..Revision::default() }
}

fn update(desired: u32) -> Snapshot {
    let budget = Budget { floor: desired - 2, ceiling: desired + 3, exclusive: false };
    Snapshot {
        context: Context { desired, budget, ..Context::default() },
        new: revision("web-2", 0),
        stable: Some(revision("web-1", desired)),
        ..Snapshot::default()
    }
}

#[test]
fn every_built_in_loads_and_is_compiled_once() {
    let (sandbox, _cache) = sandbox();
    for name in BUILT_INS {
        assert!(Arc::ptr_eq(&sandbox.built_in(name).unwrap(), &sandbox.built_in(name).unwrap()));
    }
    assert_eq!(sandbox.built_in("rollin").unwrap_err().to_string(), "there is no built-in plugin named \"rollin\"");
}

#[test]
fn a_strategy_decides_on_5000_pods_within_a_quarter_of_the_default_limits() {
    let (sandbox, _cache) = sandbox();
    let CallLimits { fuel, memory_mib } = CallLimits::default();
    let limits = CallLimits { fuel: fuel / 4, memory_mib: memory_mib / 4 };
    let decided = decision(sandbox.built_in("rolling").unwrap().call(&decide(update(5000)), limits));
    assert!(decided.new > 0 && decided.old >= 4998 && decided.new + decided.old <= 5003, "{decided:?}");
}

#[test]
fn a_check_judges_a_hook_policy_rules_and_validation_names_the_field() {
    let (sandbox, _cache) = sandbox();
    let call = |name, call| sandbox.built_in(name).unwrap().call(&call, CallLimits::default());
    let (params, state) = ("{}".to_string(), Bytes::default());

    let snapshot = Snapshot { new: revision("web-2", 3), ..update(3) };
    let judged = call("available", Call::Judge { params: params.clone(), state: state.clone(), snapshot }).answer;
    assert!(matches!(judged, Ok(Answer::Judgement(Judgement { verdict: Verdict::Accept, .. }))), "{judged:?}");

    let failure = HookFailure {
        now: 0,
        hook: "pre".into(),
        declared: DeclaredPolicy::Retry,
        attempt: 3,
        fault: HookFault::ExitCode(1),
        message: String::new(),
        context: Context::default(),
    };
    let ruled = call("hook-policy", Call::Rule { params, state, failure }).answer;
    assert!(matches!(ruled, Ok(Answer::Ruling(Ruling { action: Action::Retry(4000), .. }))), "{ruled:?}");

    let validate = |interface| Call::Validate { interface, params: r#"{"a":1}"#.into(), context: Context::default() };
    let Ok(Answer::Refused(refusal)) = call("available", validate(Interface::Acceptance)).answer else { panic!() };
    assert_eq!(refusal.field.as_deref(), Some("params.a"));
    assert_fails(call("available", validate(Interface::Strategy)), "it does not export the strategy interface");
}
