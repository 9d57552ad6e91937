//! The cached objects of one kind, by name and by the config that they belong to.

use crate::objects::{Cached, Object};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Bound;
use std::sync::Arc;

/// A config: `<namespace>/<its name as a label value>`.
pub type Key = Arc<str>;

/// A reply can be overtaken by the deletion of its object only while the request is in flight.
const REMEMBERED_DELETIONS: usize = 512;

pub struct Entry<T> {
    pub value: Arc<T>,
    pub resource_version: Box<str>,
    pub key: Key,
    /// Hashes of the parts that are costly to read, to tell when they need no reading.
    pub digests: [u64; 2],
    uid: Box<str>,
    /// The table's `lists` when the object was last seen.
    seen: u64,
}

pub struct Table<T> {
    /// By `<namespace>/<name>`.
    entries: BTreeMap<Box<str>, Entry<T>>,
    /// By key, then by UID.
    members: HashMap<Key, BTreeMap<Box<str>, Arc<T>>>,
    deleted: VecDeque<(Box<str>, Option<u64>)>,
    lists: u64,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { entries: BTreeMap::new(), members: HashMap::new(), deleted: VecDeque::new(), lists: 0 }
    }
}

impl<T: Cached> Table<T> {
    pub fn get(&self, namespace: &str, name: &str) -> Option<&Entry<T>> {
        self.entries.get(format!("{namespace}/{name}").as_str())
    }

    pub fn of(&self, key: &str) -> Vec<Arc<T>> {
        self.members.get(key).map(|members| members.values().cloned().collect()).unwrap_or_default()
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    fn within(&self, namespace: Option<&str>) -> impl Iterator<Item = (&str, &Entry<T>)> {
        let prefix = namespace.map_or(String::new(), |namespace| format!("{namespace}/"));
        let from = self.entries.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        from.take_while(move |(path, _)| path.starts_with(&prefix)).map(|(path, entry)| (&**path, entry))
    }

    /// Stores an object unless a later version is known. Calls `wake` for each config that this is news to.
    pub fn apply(&mut self, object: &Object, listed: bool, mut wake: impl FnMut(&Key)) {
        let meta = &object.metadata;
        let version = meta.resource_version.parse::<u64>().ok();
        let path = format!("{}/{}", meta.namespace, meta.name);
        let not_after = |known: Option<u64>| version.zip(known).is_some_and(|(version, known)| version <= known);
        match self.entries.get_mut(path.as_str()) {
            Some(known)
                if not_after(known.resource_version.parse().ok())
                    && !(listed && went_back(known, object, self.lists)) =>
            {
                known.seen = self.lists;
                return;
            }
            None if self.deleted.iter().any(|(uid, at)| **uid == *meta.uid && not_after(*at)) => return,
            _ => {}
        }
        let previous = self.take(&path);
        let same = previous.as_ref().filter(|previous| *previous.uid == *meta.uid);
        let Some(read) = T::read(object, same) else {
            return previous.iter().for_each(|previous| wake(&previous.key));
        };
        let key: Key = match same.filter(|same| same.key.split_once('/') == Some((meta.namespace, &read.config))) {
            Some(same) => same.key.clone(),
            None => format!("{}/{}", meta.namespace, read.config).into(),
        };
        previous.iter().filter(|previous| previous.key != key).for_each(|previous| wake(&previous.key));
        if same.is_none_or(|same| same.key != key || same.digests != read.digests || read.value.is_news(&same.value)) {
            wake(&key);
        }
        let (value, uid) = (Arc::new(read.value), Box::<str>::from(meta.uid));
        self.members.entry(key.clone()).or_default().insert(uid.clone(), value.clone());
        let resource_version = meta.resource_version.into();
        self.entries
            .insert(path.into(), Entry { value, resource_version, key, digests: read.digests, uid, seen: self.lists });
    }

    /// `version` is that of the deletion, or None if the host has made it.
    pub fn delete(&mut self, namespace: &str, name: &str, uid: &str, version: Option<&str>) -> Option<Key> {
        self.deleted.push_back((uid.into(), version.map_or(Some(u64::MAX), |version| version.parse().ok())));
        self.deleted.drain(..self.deleted.len().saturating_sub(REMEMBERED_DELETIONS));
        self.get(namespace, name).filter(|entry| *entry.uid == *uid)?;
        self.take(&format!("{namespace}/{name}")).map(|entry| entry.key)
    }

    /// Shows a write whose reply does not hold the object.
    pub fn amend(&mut self, namespace: &str, name: &str, uid: &str, change: impl FnOnce(&T) -> T) {
        if let Some(entry) =
            self.entries.get_mut(format!("{namespace}/{name}").as_str()).filter(|entry| *entry.uid == *uid)
        {
            entry.value = Arc::new(change(&entry.value));
            self.members.entry(entry.key.clone()).or_default().insert(entry.uid.clone(), entry.value.clone());
        }
    }

    /// Returns what `end_list` needs.
    pub fn start_list(&mut self) -> u64 {
        self.lists += 1;
        self.lists
    }

    pub fn end_list(&mut self, namespace: Option<&str>, started: u64, mut wake: impl FnMut(&Key)) {
        let gone: Vec<_> =
            self.within(namespace).filter(|(_, entry)| entry.seen < started).map(|(path, _)| path.to_owned()).collect();
        gone.iter().filter_map(|path| self.take(path)).for_each(|entry| wake(&entry.key));
    }

    fn take(&mut self, path: &str) -> Option<Entry<T>> {
        let entry = self.entries.remove(path)?;
        if let Some(members) = self.members.get_mut(&entry.key) {
            members.remove(&entry.uid);
            if members.is_empty() {
                self.members.remove(&entry.key);
            }
        }
        Some(entry)
    }
}

/// A fresh list shows an older version than the cache has held since before it: etcd was restored from a backup.
fn went_back<T>(known: &Entry<T>, object: &Object, lists: u64) -> bool {
    known.seen < lists && *known.resource_version != *object.metadata.resource_version
}
