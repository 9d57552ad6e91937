//! Reads generated parameters back from the objects that hold them, so that applying a Template again keeps its
//! passwords. Nothing else is stored, and objects that OpenShift made serve as well.

use super::{Session, plain};
use crate::Source;
use crate::object::refuse_all;
use crate::path::{set, text};
use base64::Engine;
use serde_json::Value;
use std::collections::BTreeMap;

impl Session {
    pub(super) async fn generated_earlier(
        &mut self,
        source: &Source,
    ) -> anyhow::Result<BTreeMap<(usize, String), String>> {
        let outline = source.outline(&self.options)?;
        self.kinds.define(&outline.objects);
        let mut seen = Vec::new();
        for object in outline.objects.iter().filter(|o| outline.has_blank(o) && outline.blank_in_name(o).is_none()) {
            let Some(target) = self.locate(object).await? else { continue };
            let unreadable = |error| object.error("", format!("cannot read its generated values: {}", plain(error)));
            let Some(mut live) = target.live().await.map_err(unreadable)? else { continue };
            if object.is("", "Secret") {
                let decoded = decoded(&live["data"]);
                set(&mut live, "stringData", decoded);
            }
            let mut sightings = Vec::new();
            outline.sight(&object.value, &live, &mut sightings);
            seen.extend(sightings.into_iter().map(|sighting| (sighting, object)));
        }
        // The surest sighting of each comes first: a Secret is where a password is changed.
        seen.sort_by_key(|(sighting, object)| (sighting.value.is_none(), !sighting.alone, object.kind() != "Secret"));
        let (mut values, mut problems) = (BTreeMap::new(), Vec::new());
        for (index, blank) in outline.blanks.iter().enumerate() {
            let Some((sighting, object)) = seen.iter().find(|(sighting, _)| sighting.blank == index) else { continue };
            let name = &blank.name;
            match &sighting.value {
                Some(value) => drop(values.insert((blank.position, name.clone()), value.clone())),
                None => problems.push(object.says(
                    "",
                    format!("the text around {name} has changed, so its value cannot be kept: pass -p {name}=VALUE"),
                )),
            }
        }
        refuse_all(problems).map(|()| values)
    }
}

fn decoded(data: &Value) -> Value {
    let decode = |value| String::from_utf8(base64::prelude::BASE64_STANDARD.decode(text(value)).ok()?).ok();
    data.as_object().into_iter().flatten().filter_map(|(key, value)| Some((key.clone(), decode(value)?))).collect()
}
