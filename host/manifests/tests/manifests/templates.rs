use crate::{read, read_with, refusal};
use proptest::prelude::*;
use rollcage_manifests::template::{Expression, Substitution};
use rollcage_manifests::{Generated, Options};
use serde_json::json;

fn template(parameters: &str, spec: &str) -> String {
    format!(
        "apiVersion: v1
kind: Template
parameters: {parameters}
labels: {{from: 'of-${{A}}', shared: template}}
objects:
- apiVersion: example.com/v1
  kind: Thing
  metadata: {{name: one, namespace: fixed, labels: {{own: kept, shared: object}}}}
  spec: {spec}
"
    )
}

#[test]
fn references_are_filled_once_and_unknown_ones_stay() {
    let spec =
        "{text: '${A}-${A}', json: '${{N}}', word: '${{A}}', inside: 'x${{N}}', shell: '${HOME} $A', '${A}': '${B}'}";
    let object =
        &read(&template("[{name: A, value: a}, {name: N}, {name: B}]", spec), &["N=[3]", "B=${A}\"\n=x"]).objects[0];
    let expected =
        json!({"text": "a-a", "json": [3], "word": "a", "inside": "x${{N}}", "shell": "${HOME} $A", "a": "${A}\"\n=x"});
    assert_eq!(object.value["spec"], expected);
    assert_eq!(
        object.value["metadata"],
        json!({"name": "one", "labels": {"from": "of-a", "own": "kept", "shared": "template"}})
    );
    assert_eq!(object.line(), 6);
}

#[test]
fn a_namespace_from_a_parameter_is_kept() {
    let text = template("[{name: A, value: shop}]", "{}").replace("fixed", "'${A}'");
    assert_eq!(read(&text, &[]).objects[0].namespace(), Some("shop"));
}

#[test]
fn an_unquoted_default_keeps_its_spelling() {
    for written in ["1.10", "0644", "yes", "8080"] {
        let text = template(&format!("[{{name: A, value: {written}}}]"), "'${A}'");
        assert_eq!(read(&text, &[]).objects[0].value["spec"], written);
    }
}

#[test]
fn every_missing_parameter_is_named_with_its_flag() {
    let text = template("[{name: A, required: true}, {name: B, generate: expression, from: x}, {name: C}]", "{}");
    let message = refusal(&text, &[]);
    assert!(message.contains("in.yaml:3: template: parameters[0]: A is required: pass -p A=VALUE"), "{message}");
    assert!(message.contains("-p B=VALUE") && !message.contains("-p C"), "{message}");
    assert!(refusal(&text, &["A=", "B=b"]).contains("A is required"));
    assert!(refusal(&text, &["D=1"]).contains("-p D: no Template in the input has this parameter; there are A, B, C"));
}

#[test]
fn a_generated_value_is_random_unless_one_is_given() {
    let text = template("[{name: A, generate: expression, from: 'pw[a-f0-9]{32}'}]", "'${A}'");
    let options = Options { generated: Generated::Random(Default::default()), ..Options::default() };
    let value =
        |flags| read_with(&text, flags, &options).unwrap().objects[0].value["spec"].as_str().unwrap().to_string();
    let first = value(&[]);
    assert!(
        first.len() == 34 && first.starts_with("pw") && first[2..].chars().all(|c| c.is_ascii_hexdigit()),
        "{first}"
    );
    assert_ne!(first, value(&[]));
    assert_eq!(value(&["A=mine"]), "mine");
}

#[test]
fn a_bad_expression_is_refused() {
    for (text, why) in [
        ("[z-a]{2}", "backwards"),
        ("[a-z]{256}", "1 to 255"),
        ("[a-z]{0}", "1 to 255"),
        ("[\\q]{1}", "classes"),
        ("[]{1}", "empty"),
    ] {
        assert!(Expression::parse(text).unwrap_err().contains(why), "{text}");
    }
    assert!(Expression::parse(&"[a]{255}".repeat(17)).unwrap_err().contains("limit of 4096"));
}

#[test]
fn parameters_cannot_grow_a_template_without_limit() {
    let text = template(&format!("[{{name: A, value: {}}}]", "x".repeat(1 << 20)), &format!("'{}'", "${A}".repeat(17)));
    assert!(refusal(&text, &[]).contains("limit of 16 MiB"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_generated_value_fits_its_expression(parts in prop::collection::vec(("[a-zé-]{0,3}", 0..5usize, 1..20usize), 0..4)) {
        type Class = (&'static str, fn(char) -> bool);
        let classes: [Class; 5] = [
            ("a-f", |c| ('a'..='f').contains(&c)),
            ("A-Z\\d", |c| c.is_ascii_uppercase() || c.is_ascii_digit()),
            ("\\w", |c| c.is_ascii_alphanumeric() || c == '_'),
            ("\\A", |c| c.is_ascii_punctuation()),
            ("x_!", |c| "x_!".contains(c)),
        ];
        let text: String = parts.iter().map(|(word, class, count)| format!("{word}[{}]{{{count}}}", classes[*class].0)).collect();
        let value = Expression::parse(&text).unwrap().random().unwrap();
        let mut rest = value.as_str();
        for (word, class, count) in &parts {
            let (drawn, after) = rest.strip_prefix(word.as_str()).unwrap().split_at(*count);
            prop_assert!(drawn.chars().all(classes[*class].1), "{text}: {value}");
            rest = after;
        }
        prop_assert_eq!(rest, "");
    }

    #[test]
    fn any_expression_is_refused_or_gives_its_length(text in "[\\[\\]{}\\\\az19wé-]{0,16}") {
        if let Ok(expression) = Expression::parse(&text) {
            prop_assert_eq!(expression.random().unwrap().chars().count(), expression.length());
        }
    }

    #[test]
    fn a_value_is_put_in_as_it_is(pieces in prop::collection::vec("[${}Bé ]{0,5}", 2..4), value in "[${}A\"\\\\é]{0,6}") {
        let values = [("A".to_string(), value.clone())].into();
        prop_assert_eq!(Substitution::new(&values).value(&pieces.join("${A}").into()).unwrap(), pieces.join(&value));
    }
}
