//! Reads objects into the little that the host keeps of them. One malformed object affects nothing else.

mod config;
mod pod;
mod revision;
mod shared;
mod task;

pub use shared::{Policy, Zone};

use crate::table::Entry;
use rollcage_api::{Map, keys};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};

pub trait Cached: Sized {
    /// None for an object that is of no interest. `previous` is an earlier version of the same object.
    fn read(object: &Object, previous: Option<&Entry<Self>>) -> Option<Reading<Self>>;

    /// Whether its config must be reconciled, given that the digests are the same.
    fn is_news(&self, previous: &Self) -> bool;
}

pub struct Reading<T> {
    pub value: T,
    /// The config that it belongs to, as a label value.
    pub config: String,
    pub digests: [u64; 2],
}

#[derive(Deserialize)]
pub struct Object<'a> {
    #[serde(borrow)]
    pub metadata: Metadata<'a>,
    spec: Option<&'a RawValue>,
    status: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Metadata<'a> {
    pub name: Cow<'a, str>,
    pub namespace: &'a str,
    pub uid: &'a str,
    pub resource_version: &'a str,
    generation: i64,
    creation_timestamp: Option<&'a str>,
    pub deletion_timestamp: Option<&'a str>,
    labels: Option<&'a RawValue>,
    annotations: Option<&'a RawValue>,
    #[serde(borrow)]
    owner_references: Vec<Owner<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Owner<'a> {
    #[serde(borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    uid: Cow<'a, str>,
    controller: bool,
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a [u8]) -> Option<Object<'a>> {
        serde_json::from_slice(json).inspect_err(|error| tracing::warn!(%error, "skipping an unreadable object")).ok()
    }

    pub fn is_controlled_by(&self, uid: &str) -> bool {
        self.metadata.controller().is_some_and(|owner| owner.uid == uid)
    }
}

impl<'a> Metadata<'a> {
    pub fn labels(&self) -> Map {
        part(self.labels)
    }

    /// Without copies of whole objects, which are large and may hold secrets.
    fn annotations(&self) -> Map {
        let all: std::collections::BTreeMap<String, &RawValue> = part(self.annotations);
        all.into_iter()
            .filter(|(key, _)| !keys::holds_a_copy(key))
            .map(|(key, value)| (key, part(Some(value))))
            .collect()
    }

    fn controller(&self) -> Option<&Owner<'a>> {
        self.owner_references.iter().find(|owner| owner.controller)
    }
}

/// A part that the API server has validated. A missing one is empty.
fn part<'a, T: Deserialize<'a> + Default>(json: Option<&'a RawValue>) -> T {
    json.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
}

fn digest(json: Option<&RawValue>) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(json.map_or("", RawValue::get).as_bytes());
    hasher.finish()
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Condition {
    r#type: String,
    status: String,
    reason: String,
    message: String,
    last_transition_time: Option<String>,
}

fn true_condition<'c>(conditions: &'c [Condition], r#type: &str) -> Option<&'c Condition> {
    conditions.iter().find(|condition| condition.r#type == r#type && condition.status == "True")
}
