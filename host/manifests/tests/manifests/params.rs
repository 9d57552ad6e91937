use proptest::prelude::*;
use rollcage_manifests::params::parse;

#[test]
fn values_are_read_as_in_an_env_file() {
    for (line, value) in [
        ("A=1", "1"),
        ("export A = two words  # note", "two words"),
        ("A=", ""),
        ("A= # note", ""),
        ("A=#fff", "#fff"),
        ("A=p#ss=$HOME\\n", "p#ss=$HOME\\n"),
        ("A='it # \"is\" \\n' # note", "it # \"is\" \\n"),
        ("A=\"one\\ntwo \\\"C:\\d\\\"\"", "one\ntwo \"C:\\d\""),
        ("A=\"one\r\ntwo\"", "one\ntwo"),
        ("A: http://host:1/?a=b", "http://host:1/?a=b"),
    ] {
        let params = parse(format!("\u{feff}# head\r\n\r\n{line}\r\nB=b").as_bytes()).unwrap();
        let read: Vec<_> = params.iter().map(|param| (param.name.as_str(), param.value.as_str())).collect();
        assert_eq!(read, [("A", value), ("B", "b")], "{line}");
    }
}

#[test]
fn an_error_gives_the_line_and_never_the_value() {
    for bad in ["hunter2", "A=\"hunter2", "A='x'hunter2", "a b=hunter2"] {
        let error = parse(format!("OK='1\n2'\n{bad}\n").as_bytes()).unwrap_err();
        assert!(error.line == 3 && !error.message.contains("hunter2"), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_quoted_value_reads_back_the_same(values in prop::collection::vec("[a-c \n\t\r#=:$'\"\\\\é]{0,12}", 0..5)) {
        let quote = |value: &String| value.replace('\\', "\\\\").replace('"', "\\\"").replace('\r', "\\r");
        let text: String = values.iter().map(|value| format!("KEY=\"{}\"\n", quote(value))).collect();
        let read: Vec<_> = parse(text.as_bytes()).unwrap().into_iter().map(|param| param.value).collect();
        prop_assert_eq!(read, values);
    }

    #[test]
    fn any_text_is_read_or_refused_at_one_of_its_lines(text in "([aé \n#=:'\"\\\\]|export){0,30}") {
        if let Err(error) = parse(text.as_bytes()) {
            prop_assert!((1..=text.lines().count()).contains(&error.line));
        }
    }
}
