//! Puts names into a query.

use rollcage_sdk::{Revision, Snapshot};
use std::fmt::Write;

/// The host's limit on an expression.
const MOST_BYTES: usize = 2048;

struct Names<'a> {
    namespace: &'a str,
    name: &'a str,
    revision: &'a str,
}

pub fn for_side(template: &str, snapshot: &Snapshot, side: &Revision) -> Result<String, String> {
    fill(template, &Names { namespace: &snapshot.namespace, name: &snapshot.name, revision: &side.name })
}

pub fn validate(template: &str) -> Result<(), String> {
    let long = &"x".repeat(63);
    match fill(template, &Names { namespace: long, name: long, revision: long })? {
        query if query.trim().is_empty() => Err("is required".into()),
        query if query.len() > MOST_BYTES => Err(format!("must be at most {MOST_BYTES} bytes, counting 63 for a name")),
        _ => Ok(()),
    }
}

pub fn tells_sides_apart(template: &str) -> bool {
    let with = |revision| fill(template, &Names { namespace: "", name: "", revision });
    with("new") != with("stable")
}

fn fill(mut template: &str, names: &Names) -> Result<String, String> {
    let mut query = String::new();
    while let Some((before, after)) = template.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            query.extend([before, "${"]);
            template = after;
            continue;
        }
        let (placeholder, rest) = after.split_once('}').ok_or("has a ${ with no closing }")?;
        let (key, in_regex) = placeholder.strip_suffix(":regex").map_or((placeholder, false), |key| (key, true));
        let name = match key {
            "namespace" => names.namespace,
            "name" => names.name,
            "revision" => names.revision,
            _ => {
                let known = "use ${namespace}, ${name} or ${revision}, or write $${ for a plain ${";
                return Err(format!("has the unknown name ${{{placeholder}}}: {known}"));
            }
        };
        query.push_str(before);
        push_escaped(&mut query, name, in_regex);
        template = rest;
    }
    Ok(query + template)
}

/// Writes `name` so that it stays text inside a quoted PromQL string, and inside a regular expression if asked.
fn push_escaped(query: &mut String, name: &str, in_regex: bool) {
    for character in name.chars() {
        // Writing to a String cannot fail.
        let _ = match character {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '-' | '_' => query.write_char(character),
            '.' if in_regex => query.write_str(r"\\."),
            '.' => query.write_char('.'),
            _ if in_regex => write!(query, r"\\x{{{:x}}}", u32::from(character)),
            _ => write!(query, r"\U{:08x}", u32::from(character)),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let names = Names { namespace: "shop", name: "a\"} or b", revision: "web.eu-2" };
        for (template, query) in [
            ("up{namespace=\"${namespace}\"}", "up{namespace=\"shop\"}"),
            ("${revision} ${revision:regex}", r"web.eu-2 web\\.eu-2"),
            ("${name}", r"a\U00000022\U0000007d\U00000020or\U00000020b"),
            ("${name:regex}", r"a\\x{22}\\x{7d}\\x{20}or\\x{20}b"),
            ("$1 $${1} ${namespace}$", "$1 ${1} shop$"),
        ] {
            assert_eq!(fill(template, &names).as_deref(), Ok(query));
        }
    }

    #[test]
    fn a_query_must_fit_with_the_longest_names() {
        assert_eq!(validate(&("x".repeat(MOST_BYTES - 63) + "${name}")), Ok(()));
        assert!(validate(&("x".repeat(MOST_BYTES - 62) + "${name}")).unwrap_err().contains("2048 bytes"));
    }
}
