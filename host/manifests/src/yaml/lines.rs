//! Where each value of a document was written.

use std::collections::BTreeMap;

/// A tree with the shape of a value.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    /// Counted from 1. For a field, the line of its key.
    pub line: usize,
    pub(super) inside: Inside,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Inside {
    #[default]
    Nothing,
    /// How a number or a boolean was written.
    Spelling(String),
    Items(Vec<Lines>),
    Fields(BTreeMap<String, Lines>),
}

impl Lines {
    /// The line of a field such as `spec.containers[0].name`, or of its nearest parent that is written.
    pub fn line_of(&self, path: &str) -> usize {
        self.at(path).line
    }

    /// The part of the tree at a path, or at its nearest parent that is written.
    pub fn at(&self, path: &str) -> &Lines {
        let step = match &self.inside {
            Inside::Fields(fields) => crate::path::field(path, |key| fields.contains_key(key))
                .and_then(|(key, rest)| Some((fields.get(key)?, rest))),
            Inside::Items(items) => {
                crate::path::item(path).and_then(|(index, rest)| Some((items.get(index.parse::<usize>().ok()?)?, rest)))
            }
            _ => None,
        };
        step.map_or(self, |(child, rest)| child.at(rest))
    }

    /// The text of a number or a boolean as it was written, such as `1.10` or `yes`.
    pub fn spelling(&self) -> Option<&str> {
        if let Inside::Spelling(text) = &self.inside { Some(text) } else { None }
    }

    /// For a value that was made from what is written at `line`.
    pub fn only(line: usize) -> Lines {
        Lines { line, inside: Inside::Nothing }
    }
}
