//! WASI imports answer, and reach nothing.

use crate::fixture::{self, SPARE, field, point, repeat};
use crate::{assert_fails, call, call_with, decision};
use rollcage_api::contract::Snapshot;
use rollcage_sandbox::CallLimits;

/// Only what these tests call, with the types that WASI gives it.
const PACKAGES: &str = "
    package wasi:io@0.2.3 {
        interface error { resource error; }
        interface streams {
            use error.{error};
            variant stream-error { last-operation-failed(error), closed }
            resource output-stream { blocking-write-and-flush: func(contents: list<u8>) -> result<_, stream-error>; }
        }
    }
    package wasi:cli@0.2.3 {
        interface stdout { use wasi:io/streams@0.2.3.{output-stream}; get-stdout: func() -> output-stream; }
        interface environment { get-environment: func() -> list<tuple<string, string>>; }
        interface exit { exit: func(status: result); }
    }
    package wasi:clocks@0.2.3 {
        interface wall-clock { record datetime { seconds: u64, nanoseconds: u32 } now: func() -> datetime; }
    }
    package wasi:random@0.2.3 { interface random { get-random-bytes: func(len: u64) -> list<u8>; } }
    package wasi:filesystem@0.2.3 {
        interface types { resource descriptor; }
        interface preopens { use types.{descriptor}; get-directories: func() -> list<tuple<descriptor, string>>; }
    }
    package wasi:sockets@0.2.3 {
        interface network { resource network; enum error-code { unknown, access-denied } }
        interface instance-network { use network.{network}; instance-network: func() -> network; }
        interface ip-name-lookup {
            use network.{network, error-code};
            resource resolve-address-stream;
            resolve-addresses: func(network: borrow<network>, name: string)
                -> result<resolve-address-stream, error-code>;
        }
    }
    package wasi:http@0.2.3 { interface types { resource fields { constructor(); } } }";

const FUNCTIONS: [(&str, &str, &str); 10] = [
    ("io/streams", "[method]output-stream.blocking-write-and-flush", "$write (param i32 i32 i32 i32)"),
    ("cli/stdout", "get-stdout", "$stdout (result i32)"),
    ("cli/environment", "get-environment", "$environment (param i32)"),
    ("cli/exit", "exit", "$exit (param i32)"),
    ("clocks/wall-clock", "now", "$now (param i32)"),
    ("random/random", "get-random-bytes", "$random (param i64 i32)"),
    ("filesystem/preopens", "get-directories", "$directories (param i32)"),
    ("sockets/instance-network", "instance-network", "$network (result i32)"),
    ("sockets/ip-name-lookup", "resolve-addresses", "$resolve (param i32 i32 i32 i32)"),
    ("http/types", "[constructor]fields", "$fields (result i32)"),
];

fn guest(decide: &str) -> Vec<u8> {
    let names = FUNCTIONS.map(|(interface, ..)| format!("wasi:{interface}@0.2.3"));
    let wit = fixture::wit_importing(&names.each_ref().map(String::as_str), PACKAGES);
    let imports =
        FUNCTIONS.map(|(interface, name, rest)| format!(r#"(import "wasi:{interface}@0.2.3" "{name}" (func {rest}))"#));
    let items = format!(r#"{} (data (i32.const 512) "localhost")"#, imports.concat());
    fixture::strategy_of(&wit, "0.1.0", &items, decide)
}

/// The bytes that these instructions leave at `SPARE`.
fn result_of(instructions: &str, bytes: usize, snapshot: Snapshot) -> Vec<u8> {
    let component = guest(&format!("{instructions} {}", point(field::STATE, SPARE, bytes)));
    decision(call_with(&component, snapshot, CallLimits::default())).notes.state.0
}

#[test]
fn there_are_no_files_or_environment_variables() {
    for function in ["$environment", "$directories"] {
        let list = result_of(&format!("(call {function} (i32.const {SPARE}))"), 8, Snapshot::default());
        assert!(list[..4] != [0; 4] && list[4..] == [0; 4], "{function} gave {list:?}");
    }
}

#[test]
fn the_network_is_denied_and_other_functions_end_the_call() {
    let resolve = format!("(call $resolve (call $network) (i32.const 512) (i32.const 9) (i32.const {SPARE}))");
    assert_eq!(result_of(&resolve, 5, Snapshot::default()), [1, 0, 0, 0, 1], "an error, and its code is access-denied");
    let cause = "it called wasi:http/types#[constructor]fields, which the sandbox does not allow";
    assert_fails(call(&guest("(drop (call $fields))")), cause);
    assert_fails(call(&guest("(call $exit (i32.const 0))")), "it exited without an answer");
}

#[test]
fn the_clock_is_the_snapshots() {
    let time =
        result_of(&format!("(call $now (i32.const {SPARE}))"), 12, Snapshot { now: 77_005, ..Snapshot::default() });
    assert_eq!(time, [&77u64.to_le_bytes()[..], &5_000_000u32.to_le_bytes()].concat());
}

#[test]
fn randomness_depends_only_on_when_the_use_began() {
    let random = |since, now| {
        let component = guest(&format!("(call $random (i64.const 8) (i32.const {}))", field::STATE));
        let called = call_with(&component, Snapshot { since, now, ..Snapshot::default() }, CallLimits::default());
        decision(called).notes.state.0
    };
    assert_eq!(random(0, 1), 0xe220_a839_7b1d_cdaf_u64.to_le_bytes());
    assert_eq!(random(0, 1), random(0, 2));
    assert_ne!(random(0, 1), random(1, 1));
}

#[test]
fn output_is_captured_and_bounded() {
    let write = |bytes| {
        call(&guest(&format!("(call $write (call $stdout) (i32.const 512) (i32.const {bytes}) (i32.const 256))")))
    };
    assert_eq!(write(9).output, "localhost");
    decision(write(65536));
    assert_fails(write(65537), "it wrote more than the limit of 65536 bytes of output");
}

#[test]
fn random_bytes_and_handles_are_bounded() {
    let random = |bytes| call(&guest(&format!("(call $random (i64.const {bytes}) (i32.const {SPARE}))")));
    decision(random(65536));
    assert_fails(random(65537), "more than the limit of 65536 random bytes");
    let open = |count| call(&guest(&repeat(count, "(drop (call $stdout))")));
    decision(open(1000));
    assert_fails(open(1001), "it holds more than the limit of 1000 handles");
}
