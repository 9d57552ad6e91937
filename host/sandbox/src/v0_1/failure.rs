//! What a hook policy is given.

use super::revision::Pairs;
use super::snapshot::Context;
use rollcage_api::contract;
use wasmtime::component::{ComponentType, Lower};

#[derive(ComponentType, Lower)]
#[component(variant)]
pub enum DeclaredPolicy<'a> {
    #[component(name = "abort")]
    Abort,
    #[component(name = "retry")]
    Retry,
    #[component(name = "ignore")]
    Ignore,
    #[component(name = "other")]
    Other(&'a str),
}

impl<'a> From<&'a contract::DeclaredPolicy> for DeclaredPolicy<'a> {
    fn from(it: &'a contract::DeclaredPolicy) -> Self {
        match it {
            contract::DeclaredPolicy::Abort => Self::Abort,
            contract::DeclaredPolicy::Retry => Self::Retry,
            contract::DeclaredPolicy::Ignore => Self::Ignore,
            contract::DeclaredPolicy::Other(value) => Self::Other(value),
        }
    }
}

#[derive(ComponentType, Lower)]
#[component(variant)]
pub enum HookFault<'a> {
    #[component(name = "exit-code")]
    ExitCode(i32),
    #[component(name = "deleted")]
    Deleted,
    #[component(name = "timed-out")]
    TimedOut,
    #[component(name = "evicted")]
    Evicted,
    #[component(name = "not-created")]
    NotCreated,
    #[component(name = "other")]
    Other(&'a str),
}

impl<'a> From<&'a contract::HookFault> for HookFault<'a> {
    fn from(it: &'a contract::HookFault) -> Self {
        match it {
            contract::HookFault::ExitCode(value) => Self::ExitCode(*value),
            contract::HookFault::Deleted => Self::Deleted,
            contract::HookFault::TimedOut => Self::TimedOut,
            contract::HookFault::Evicted => Self::Evicted,
            contract::HookFault::NotCreated => Self::NotCreated,
            contract::HookFault::Other(value) => Self::Other(value),
        }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct HookFailure<'a> {
    now: u64,
    hook: &'a str,
    declared: DeclaredPolicy<'a>,
    attempt: u32,
    fault: HookFault<'a>,
    message: &'a str,
    context: Context<'a>,
    extra: Pairs<'a>,
}

impl<'a> From<&'a contract::HookFailure> for HookFailure<'a> {
    fn from(it: &'a contract::HookFailure) -> Self {
        Self {
            now: it.now,
            hook: &it.hook,
            declared: (&it.declared).into(),
            attempt: it.attempt,
            fault: (&it.fault).into(),
            message: &it.message,
            context: (&it.context).into(),
            extra: Vec::new(),
        }
    }
}
