//! WASI 0.2 that reaches nothing, so that components from ordinary toolchains load.
//!
//! No function here touches the operating system. The few that a language's runtime needs have harmless answers, and
//! every other one refuses.

use crate::guest::{Guest, charge};
use crate::{limits, shape};
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{
    Component, ComponentNamedList, ComponentType, Lift, Linker, LinkerInstance, Lower, Resource, ResourceType, Type,
    Val,
};
use wasmtime::{Result, StoreContextMut, bail};

/// Every WASI resource. None has any state.
struct Nothing;
type Handle = Resource<Nothing>;

#[derive(ComponentType, Lower)]
#[component(record)]
struct Datetime {
    seconds: u64,
    nanoseconds: u32,
}

#[derive(ComponentType, Lower)]
#[component(variant)]
enum StreamError {
    #[component(name = "last-operation-failed")]
    #[expect(dead_code, reason = "it is part of the type")]
    Failed(Handle),
    #[component(name = "closed")]
    Closed,
}

type Streamed<T> = (std::result::Result<T, StreamError>,);

pub fn link(linker: &mut Linker<Guest>, component: &Component) -> Result<()> {
    let engine = component.engine();
    for (import, item) in component.component_type().imports(engine) {
        let (Some(interface), ComponentItem::ComponentInstance(items)) = (shape::wasi_name(import), item.ty) else {
            continue;
        };
        let mut instance = linker.instance(import)?;
        for (name, item) in items.exports(engine) {
            match item.ty {
                ComponentItem::Resource(_) => {
                    instance.resource(name, ResourceType::host::<Nothing>(), |_, _| Ok(()))?
                }
                ComponentItem::ComponentFunc(_) => Function { instance: &mut instance, interface, name }.define()?,
                _ => {}
            }
        }
    }
    Ok(())
}

struct Function<'a, 'b> {
    instance: &'a mut LinkerInstance<'b, Guest>,
    interface: &'a str,
    name: &'a str,
}

impl Function<'_, '_> {
    fn define(self) -> Result<()> {
        let handle = || (Handle::new_own(0),);
        match (self.interface, self.name.trim_start_matches("[method]")) {
            ("cli/environment", "get-environment") => self.is(|_, ()| Ok((Vec::<(String, String)>::new(),))),
            ("cli/environment", "get-arguments") => self.is(|_, ()| Ok((Vec::<String>::new(),))),
            ("cli/environment", "initial-cwd") => self.is(|_, ()| Ok((None::<String>,))),
            ("filesystem/preopens", "get-directories") => self.is(|_, ()| Ok((Vec::<(Handle, String)>::new(),))),
            ("cli/terminal-stdin" | "cli/terminal-stdout" | "cli/terminal-stderr", _) => {
                self.is(|_, ()| Ok((None::<Handle>,)))
            }
            ("cli/stdin" | "cli/stdout" | "cli/stderr" | "sockets/instance-network", _) => {
                self.is(move |_, ()| Ok(handle()))
            }

            ("clocks/wall-clock", "now") => self.is(|store, ()| Ok((datetime(store.data().now),))),
            ("clocks/wall-clock", "resolution") => self.is(|_, ()| Ok((datetime(1),))),
            ("clocks/monotonic-clock", "now") => self.is(|store, ()| Ok((store.data().now.saturating_mul(1_000_000),))),
            ("clocks/monotonic-clock", "resolution") => self.is(|_, ()| Ok((1_000_000u64,))),
            ("clocks/monotonic-clock", "subscribe-instant" | "subscribe-duration") => {
                self.is(move |_, _: (u64,)| Ok(handle()))
            }

            ("random/random" | "random/insecure", "get-random-u64" | "get-insecure-random-u64") => {
                self.is(|store, ()| Ok((store.data_mut().random(),)))
            }
            ("random/random" | "random/insecure", _) => self.is(random_bytes),
            ("random/insecure-seed", _) => {
                self.is(|store, ()| Ok(((store.data_mut().random(), store.data_mut().random()),)))
            }

            // Everything is ready at once, so a sleep takes no time.
            ("io/poll", "pollable.ready") => self.is(|_, _: (Handle,)| Ok((true,))),
            ("io/poll", "pollable.block") => self.is(|_, _: (Handle,)| Ok(())),
            ("io/poll", "poll") => self.is(|store, (all,): (Vec<Handle>,)| {
                charge(store, all.len() as u64 * 100)?;
                Ok(((0..all.len() as u32).collect::<Vec<_>>(),))
            }),

            ("io/streams", "input-stream.subscribe" | "output-stream.subscribe") => {
                self.is(move |_, _: (Handle,)| Ok(handle()))
            }
            ("io/streams", "input-stream.read" | "input-stream.blocking-read") => {
                self.is(|_, _: (Handle, u64)| -> Result<Streamed<Vec<u8>>> { Ok((Err(StreamError::Closed),)) })
            }
            ("io/streams", "output-stream.check-write") => {
                self.is(|_, _: (Handle,)| -> Result<Streamed<u64>> { Ok((Ok(limits::OUTPUT_BYTES as u64),)) })
            }
            ("io/streams", "output-stream.write" | "output-stream.blocking-write-and-flush") => self.is(write),
            ("io/streams", "output-stream.flush" | "output-stream.blocking-flush") => {
                self.is(|_, _: (Handle,)| -> Result<Streamed<()>> { Ok((Ok(()),)) })
            }
            _ => self.refuses(),
        }
    }

    fn is<Params, Results>(
        self,
        body: impl Fn(&mut StoreContextMut<'_, Guest>, Params) -> Result<Results> + Send + Sync + 'static,
    ) -> Result<()>
    where
        Params: ComponentNamedList + Lift + 'static,
        Results: ComponentNamedList + Lower + 'static,
    {
        self.instance.func_wrap(self.name, move |mut store, params| {
            charge(&mut store, 0)?;
            body(&mut store, params)
        })
    }

    /// Answers `access-denied` where the function's type allows, and otherwise ends the call.
    fn refuses(self) -> Result<()> {
        let name = format!("wasi:{}#{}", self.interface, self.name);
        self.instance.func_new(self.name, move |mut store, function, params, results| {
            charge(&mut store, 0)?;
            let (Some(denied), [result]) = (access_denied(&function), results) else {
                if name.starts_with("wasi:cli/exit#") {
                    bail!("it exited without an answer");
                }
                bail!("it called {name}, which the sandbox does not allow");
            };
            for param in params {
                if let Val::Resource(handle) = param {
                    handle.resource_drop(&mut store)?;
                }
            }
            *result = denied;
            Ok(())
        })
    }
}

fn access_denied(function: &ComponentFunc) -> Option<Val> {
    let Type::Result(result) = function.results().next()? else { return None };
    let Type::Enum(codes) = result.err()? else { return None };
    let code = codes.names().find(|code| *code == "access-denied")?;
    Some(Val::Result(Err(Some(Box::new(Val::Enum(code.into()))))))
}

fn datetime(millis: u64) -> Datetime {
    Datetime { seconds: millis / 1000, nanoseconds: (millis % 1000) as u32 * 1_000_000 }
}

fn write(store: &mut StoreContextMut<'_, Guest>, (_, bytes): (Handle, Vec<u8>)) -> Result<Streamed<()>> {
    charge(store, bytes.len() as u64)?;
    store.data_mut().write(&bytes)?;
    Ok((Ok(()),))
}

fn random_bytes(store: &mut StoreContextMut<'_, Guest>, (count,): (u64,)) -> Result<(Vec<u8>,)> {
    if count > limits::RANDOM_BYTES {
        bail!("it asked for more than the limit of {} random bytes at once", limits::RANDOM_BYTES);
    }
    charge(store, count)?;
    let bytes = std::iter::repeat_with(|| store.data_mut().random().to_le_bytes()).flatten();
    Ok((bytes.take(count as usize).collect(),))
}
