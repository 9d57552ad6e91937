//! What the engine may look up or call. Nothing here may wait on the network.

use crate::Id;
use rollcage_api::contract::{Answer, Call, Fault};
use rollcage_api::plugin::{self, PluginRef};
use rollcage_api::{Invalid, policy};
use std::sync::Arc;

pub trait Host {
    /// Where shared policies and plugins live.
    fn home_namespace(&self) -> Option<&str>;

    fn deployer_image(&self) -> Option<&str>;

    fn policy(&self, namespace: &str, name: &str) -> Option<Result<Arc<policy::Spec>, Invalid>>;

    fn plugin(&self, namespace: &str, name: &str) -> Option<Result<plugin::Spec, Invalid>>;

    /// A Service in the config's namespace.
    fn service(&self, name: &str) -> Option<Service>;

    /// A route in the config's namespace.
    fn route(&self, name: &str) -> Option<Route>;

    fn zone(&self, node: &str) -> Option<String>;

    /// The sources that the config's namespace may query.
    fn metric_sources(&self) -> Vec<String>;

    /// Calls a plugin on behalf of the named revision.
    fn call(&mut self, revision: &str, plugin: &PluginRef, call: &Call) -> Result<Answer, Fault>;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Service {
    pub id: Id,
    pub managed_by: Option<String>,
    pub has_selector: bool,
    /// The `deployment` key of its selector.
    pub pin: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub id: Id,
    pub managed_by: Option<String>,
    /// Its backends that are Services in its own namespace.
    pub backends: Vec<Backend>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Backend {
    pub rule: usize,
    /// Its place in the rule's `backendRefs`.
    pub index: usize,
    pub service: String,
    pub weight: Option<u32>,
}
