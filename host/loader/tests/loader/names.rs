//! References, the allow-list and Docker's config.

use rollcage_loader::oci::{Access, Credentials, Origin, Reference};

#[test]
fn references() {
    let digest = format!("sha256:{}", "a".repeat(64));
    let good = [
        ("r.example/a/b:1.2", ["r.example", "a/b", "1.2"]),
        ("R.example:5000/a", ["r.example:5000", "a", "latest"]),
        ("[::1]:5000/a_b:V1", ["[::1]:5000", "a_b", "V1"]),
        (&format!("localhost/a:1@{digest}"), ["localhost", "a", &digest]),
    ];
    for (text, parts) in good {
        let Reference { registry, repository, version } = text.parse().unwrap();
        assert_eq!([registry, repository, version], parts);
    }
    let bad = ["", "a:1", "team/a:1", "r.example/", "r.example/../a", "r.example/a:..", "r.example/a?b", "r.example/A"];
    for text in bad.into_iter().chain(["u@r.example/a", "r.example/a@sha256:1", "https://r.example/a"]) {
        assert!(text.parse::<Reference>().is_err(), "{text}");
    }
}

#[test]
fn the_allow_list_matches_scheme_host_and_port_exactly() {
    let cases = [
        ("r.example", "https://r.example/v2/", true),
        ("R.example:443", "https://r.example/", true),
        ("r.example", "http://r.example/", false),
        ("r.example", "https://r.example:5000/", false),
        ("r.example", "https://r.example.other.example/", false),
        ("r.example", "https://r.example@other.example/", false),
        ("r.example", "https://sub.r.example/", false),
        ("*.r.example", "https://a.b.r.example/", true),
        ("*.r.example", "https://r.example/", false),
        ("*.r.example", "https://other-r.example/", false),
        ("http://127.0.0.1:5000", "http://127.0.0.1:5000/", true),
        ("http://127.0.0.1:5000", "http://127.0.0.1:5001/", false),
        ("docker.io", "https://registry-1.docker.io/", true),
    ];
    for (entry, url, allowed) in cases {
        let url = url.parse().unwrap();
        assert_eq!(Access::Only(vec![entry.parse().unwrap()]).check(&url).is_ok(), allowed, "{entry} and {url}");
        assert!(Access::Only(Vec::new()).check(&url).is_err());
    }
    for entry in ["", "*", "r.example/team", "ftp://r.example", "a*.example", "u@r.example"] {
        assert!(entry.parse::<Origin>().is_err(), "{entry}");
    }
}

#[test]
fn a_login_is_found_only_for_its_own_registry() {
    let config = br#"{"auths": {
        "https://index.docker.io/v1/": {"auth": "aHViOmE6Yg=="},
        "r.example:5000": {"username": "team", "password": "word"}
    }}"#;
    let found = |registry| Credentials::from_docker_config(config, registry).map(|it| it.username + " " + &it.password);
    assert_eq!(found("docker.io").as_deref(), Some("hub a:b"));
    assert_eq!(found("r.example:5000").as_deref(), Some("team word"));
    assert_eq!(found("r.example"), None);
}
