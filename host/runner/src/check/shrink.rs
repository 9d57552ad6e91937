//! Makes a failing world smaller, one edit of its JSON at a time.

use crate::scenario::Duration;
use serde_json::{Value, json};

/// The smallest world found for which `still_fails` holds.
pub fn shrink(mut world: Value, mut still_fails: impl FnMut(&Value) -> bool) -> Value {
    // Removals come first: they make every later trial cheaper.
    let ways: [fn(&Value) -> Vec<Value>; 3] =
        [|world| edits(world, &removals), scaled_from_the_start, |world| edits(world, &reductions)];
    loop {
        let before = world.clone();
        for candidates in ways {
            // Edits that were of no use are not tried again until the next round.
            let mut tried = 0;
            while let Some((index, smaller)) =
                candidates(&world).into_iter().enumerate().skip(tried).find(|(_, candidate)| still_fails(candidate))
            {
                (tried, world) = (index, smaller);
            }
        }
        if world == before {
            return world;
        }
    }
}

/// For each scaling, the world that has that size from the start.
fn scaled_from_the_start(world: &Value) -> Vec<Value> {
    let events = world["events"].as_array().map_or(&[][..], Vec::as_slice);
    let folded = |(index, event): (usize, &Value)| {
        let mut copy = world.clone();
        copy["config"]["replicas"] = event.get("scale")?.clone();
        copy["events"].as_array_mut()?.remove(index);
        Some(copy)
    };
    events.iter().enumerate().filter_map(folded).collect()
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
