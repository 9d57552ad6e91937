//! Version 0.1.0 of the contract.
//!
//! The types are spelled out, not generated, so that a snapshot is copied once: from the engine's data straight into
//! the guest. Wasmtime checks them against each component when it is loaded.

mod answers;
mod failure;
mod revision;
mod snapshot;

use crate::guest::{self, Guest};
use crate::shape;
use answers::{Decision, Judgement, Refusal, Ruling};
use failure::HookFailure;
use rollcage_api::contract::{Answer, Call, Interface};
use snapshot::{Context, Snapshot};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{ComponentExportIndex, ComponentNamedList, InstancePre, Lift, Linker, Lower};
use wasmtime::error::Context as _;
use wasmtime::{Store, bail};

pub const VERSION: &str = "0.1.0";

/// A trap, or else the plugin's own error, or else its answer.
pub type Returned = wasmtime::Result<Result<Answer, String>>;

type Validate<'a> = (&'a str, Context<'a>);
type Validated = (Result<(), Refusal>,);
type Ask<'a, Input> = (&'a str, &'a [u8], Input);
type Answered<T> = (Result<T, String>,);

pub fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    linker.instance(&shape::full_name("console", VERSION))?.func_wrap("log", |mut store, (line,): (String,)| {
        guest::charge(&mut store, line.len() as u64)?;
        store.data_mut().write(line.as_bytes())?;
        store.data_mut().write(b"\n")
    })
}

pub struct Exports(Vec<Functions>);

struct Functions {
    interface: Interface,
    validate: ComponentExportIndex,
    answer: ComponentExportIndex,
}

impl Exports {
    /// Finds and checks the functions of these interfaces, without running any of the component.
    pub fn find(linked: &InstancePre<Guest>, interfaces: &[Interface]) -> wasmtime::Result<Exports> {
        let functions = |&interface: &Interface| {
            let answer = match interface {
                Interface::Strategy => find::<Ask<Snapshot>, Answered<Decision>>(linked, interface, "decide"),
                Interface::Acceptance => find::<Ask<Snapshot>, Answered<Judgement>>(linked, interface, "judge"),
                Interface::HookPolicy => find::<Ask<HookFailure>, Answered<Ruling>>(linked, interface, "rule"),
            }?;
            Ok(Functions { interface, validate: find::<Validate, Validated>(linked, interface, "validate")?, answer })
        };
        interfaces.iter().map(functions).collect::<wasmtime::Result<_>>().map(Exports)
    }

    pub fn call(&self, linked: &InstancePre<Guest>, store: &mut Store<Guest>, call: &Call) -> Returned {
        let Some(functions) = self.0.iter().find(|functions| functions.interface == call.interface()) else {
            bail!("it does not export the {} interface", call.interface().name());
        };
        let answer = &functions.answer;
        Ok(match call {
            Call::Validate { params, context, .. } => {
                let (valid,) =
                    run::<Validate, Validated>(linked, store, &functions.validate, (params, context.into()))?;
                Ok(valid.map_or_else(|refusal| Answer::Refused(refusal.into()), |()| Answer::Valid))
            }
            Call::Decide { params, state, snapshot } => {
                run::<Ask<Snapshot>, Answered<Decision>>(linked, store, answer, (params, &state.0, snapshot.into()))?
                    .0
                    .map(Answer::from)
            }
            Call::Judge { params, state, snapshot } => {
                run::<Ask<Snapshot>, Answered<Judgement>>(linked, store, answer, (params, &state.0, snapshot.into()))?
                    .0
                    .map(Answer::from)
            }
            Call::Rule { params, state, failure } => {
                run::<Ask<HookFailure>, Answered<Ruling>>(linked, store, answer, (params, &state.0, failure.into()))?
                    .0
                    .map(Answer::from)
            }
        })
    }
}

fn find<Params: ComponentNamedList + Lower, Results: ComponentNamedList + Lift>(
    linked: &InstancePre<Guest>,
    interface: Interface,
    name: &str,
) -> wasmtime::Result<ComponentExportIndex> {
    let (component, interface) = (linked.component(), interface.name());
    let instance = component.get_export_index(None, shape::full_name(interface, VERSION).as_str());
    let Some((ComponentItem::ComponentFunc(function), index)) = component.get_export(instance.as_ref(), name) else {
        bail!("{interface} has no function {name}");
    };
    function.typecheck::<Params, Results>(&linked.instance_type()).with_context(|| format!("{interface}.{name}"))?;
    Ok(index)
}

fn run<Params: ComponentNamedList + Lower, Results: ComponentNamedList + Lift>(
    linked: &InstancePre<Guest>,
    store: &mut Store<Guest>,
    function: &ComponentExportIndex,
    params: Params,
) -> wasmtime::Result<Results> {
    linked.instantiate(&mut *store)?.get_typed_func::<Params, Results>(&mut *store, function)?.call(store, params)
}
