//! Makes a failing world smaller, one edit of its JSON at a time.

use crate::scenario::Duration;
use serde_json::{Value, json};

const MOST_TRIALS: usize = 2000;

/// The smallest world found for which `still_fails` holds.
pub fn shrink(mut world: Value, mut still_fails: impl FnMut(&Value) -> bool) -> Value {
    let mut trials = 0;
    'smaller: loop {
        // Removals come first: they make every later trial cheaper.
        for candidate in edits(&world, &removals).into_iter().chain(edits(&world, &reductions)) {
            trials += 1;
            if trials > MOST_TRIALS {
                break;
            }
            if still_fails(&candidate) {
                world = candidate;
                continue 'smaller;
            }
        }
        return world;
    }
}

/// Every copy of `value` that has one of `edit`'s changes at one place, outermost first.
fn edits(value: &Value, edit: &dyn Fn(&Value) -> Vec<Value>) -> Vec<Value> {
    let mut edited = edit(value);
    let mut replace = |index: &dyn serde_json::value::Index, child: &Value| {
        for change in edits(child, edit) {
            let mut copy = value.clone();
            copy[index] = change;
            edited.push(copy);
        }
    };
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, child)| replace(key, child)),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, child)| replace(&index, child)),
        _ => {}
    }
    edited
}

fn removals(value: &Value) -> Vec<Value> {
    match value {
        Value::Object(fields) => {
            let without = |gone| fields.iter().filter(|(key, _)| *key != gone).map(|(k, v)| (k, v.clone())).collect();
            fields.keys().map(without).collect()
        }
        Value::Array(items) => {
            (0..items.len()).map(|gone| Value::Array([&items[..gone], &items[gone + 1..]].concat())).collect()
        }
        _ => Vec::new(),
    }
}

fn reductions(value: &Value) -> Vec<Value> {
    let text = value.as_str().unwrap_or_default();
    if let Some(number) = value.as_u64() {
        below(number).map(Value::from).collect()
    } else if let Some(percent) = text.strip_suffix('%').and_then(|digits| digits.parse::<u64>().ok()) {
        let rounder =
            [25, 50, 100].into_iter().filter(|round| *round < percent).map(|round| json!(format!("{round}%")));
        [json!(0), json!(1)].into_iter().chain(rounder).collect()
    } else if let Ok(Duration(millis)) = text.parse() {
        below(millis.div_ceil(1000)).map(|seconds| json!(Duration::seconds(seconds))).collect()
    } else {
        Vec::new()
    }
}

/// Smaller numbers, smallest first: a few small ones, then ever closer to `number`.
fn below(number: u64) -> impl Iterator<Item = u64> {
    let closing = (1..u64::BITS).map(|shift| number - (number >> shift));
    let smaller: std::collections::BTreeSet<_> = (0..4).chain(closing).filter(|less| *less < number).collect();
    smaller.into_iter()
}
