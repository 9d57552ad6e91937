//! Each limit, from just inside and from just past it.

use crate::fixture::{self, CONSOLE, SPARE, field, point, repeat, set, strategy};
use crate::{assert_fails, assert_refused, call, call_with, decide, decision, sandbox, settings};
use rollcage_api::contract::Snapshot;
use rollcage_sandbox::{CallLimits, Sandbox, Settings};

/// The component that `make` gives works at the limit, and fails with this cause one past it.
#[track_caller]
fn assert_limit(limit: usize, cause: &str, make: impl Fn(usize) -> Vec<u8>) {
    decision(call(&make(limit)));
    assert_fails(call(&make(limit + 1)), cause);
}

/// Likewise, for a limit that is checked at loading.
#[track_caller]
fn assert_load_limit(limit: usize, cause: &str, make: impl Fn(usize) -> Vec<u8>) {
    decision(call(&make(limit)));
    assert_refused(&make(limit + 1), cause);
}

#[test]
fn fuel() {
    let counting = strategy("", &repeat(100_000, ""));
    let with = |fuel| call_with(&counting, Snapshot::default(), CallLimits { fuel, ..CallLimits::default() });
    let needed = call(&counting).fuel;
    assert!((500_000..1_000_000).contains(&needed), "{needed}");
    decision(with(needed + 1));
    // Fuel is checked at each loop and call, so a few instructions may follow the last check.
    assert_fails(with(needed - 20), &format!("it used up its limit of {} fuel", needed - 20));
}

#[test]
fn an_endless_loop_ends_even_at_start_up() {
    let limits = CallLimits { fuel: 10_000_000, ..CallLimits::default() };
    for looping in [strategy("", "(loop (br 0))"), strategy("(func $start (loop (br 0))) (start $start)", "")] {
        let called = call_with(&looping, Snapshot::default(), limits);
        assert_eq!(called.fuel, limits.fuel);
        assert_fails(called, "it used up its limit of 10000000 fuel");
    }
}

#[test]
fn filling_memory_costs_fuel_by_the_byte() {
    let filling = strategy("", &repeat(100, "(memory.fill (i32.const 0x100000) (i32.const 1) (i32.const 1000000))"));
    assert!(call(&filling).fuel >= 100_000_000);
}

#[test]
fn time_ends_a_call_that_fuel_does_not() {
    let cache = tempfile::TempDir::new().unwrap();
    let sandbox = Sandbox::new(Settings { call_seconds: 1, ..settings(&cache) }).unwrap();
    let limits = CallLimits { fuel: u64::MAX, ..CallLimits::default() };
    let run = |body| sandbox.load(&strategy("", body)).unwrap().call(&decide(Snapshot::default()), limits);
    assert_fails(run("(loop (br 0))"), "it ran for more than the limit of 1 s");
    decision(run(""));
}

#[test]
fn memory_is_summed_over_all_memories() {
    let cause = "it needs more than its limit of 64 MiB of memory";
    let grow = |pages| format!("(drop (memory.grow $memory (i32.const {pages})))");
    assert_limit(1024, cause, |pages| strategy("", &grow(pages - 32)));
    assert_limit(1024, cause, |pages| strategy("(memory 400) (memory 400)", &grow(pages - 832)));
    assert_limit(1024, cause, |pages| strategy(&format!("(memory {})", pages - 32), ""));
}

#[test]
fn memories_and_tables() {
    assert_load_limit(4, "it has 5 memories, and the limit is 4", |count| {
        strategy(&"(memory 0)".repeat(count - 1), "")
    });
    assert_load_limit(16, "it has 17 tables, and the limit is 16", |count| {
        strategy(&"(table 0 funcref)".repeat(count), "")
    });
}

#[test]
fn table_elements_are_summed_over_all_tables() {
    assert_load_limit(100_000, "a table of 100001 elements", |count| strategy(&format!("(table {count} funcref)"), ""));
    assert_limit(100_000, "more than the limit of 100000 table elements", |count| {
        let grow = format!("(drop (table.grow 1 (ref.null func) (i32.const {})))", count - 60_000);
        strategy("(table 60000 funcref) (table 0 funcref)", &grow)
    });
}

#[test]
fn instances() {
    assert_load_limit(200, "200", |count| {
        // An empty module is appended as module 1, and then a section that instantiates it many times.
        let more = count as u8 - 1;
        let section = [vec![more | 0x80, more >> 7], [0, 1, 0].repeat(more.into())].concat();
        fixture::with_section(fixture::with_section(strategy("", ""), 1, b"\0asm\x01\0\0\0"), 2, &section)
    });
}

#[test]
fn stack() {
    let recursing = |depth| {
        let down = "(func $down (param i32) (if (local.get 0) (then
            (call $down (i32.sub (local.get 0) (i32.const 1))))))";
        call(&strategy(down, &format!("(call $down (i32.const {depth}))")))
    };
    // A frame takes from 16 to 128 bytes, depending on the processor.
    decision(recursing(512 * 1024 / 128));
    assert_fails(recursing(512 * 1024 / 16), "it overflowed its stack of 512 KiB");
}

#[test]
fn state() {
    assert_limit(4096, "its state has 4097 bytes, and the limit is 4096", |bytes| {
        strategy("", &point(field::STATE, SPARE, bytes))
    });
}

#[test]
fn result() {
    let cause = "its result is larger than the limit of 1048576 bytes";
    assert_limit(1 << 20, cause, |bytes| strategy("", &point(field::REASON, 0x100000 - 1, bytes)));
    // Entries that share their bytes cost the guest nothing, and would cost the host 5 GB.
    let entry = "(i64.store offset=4088 (i32.shl (local.get $count) (i32.const 3)) (i64.const 0x7a120_00080000))";
    assert_fails(call(&strategy("", &(repeat(10_000, entry) + &point(field::REMOVE_FIRST, SPARE, 10_000)))), cause);
}

#[test]
fn log() {
    assert_limit(100, "its log has 101 lines, and the limit is 100", |lines| {
        strategy("", &point(field::LOG, SPARE, lines))
    });
    assert_limit(16384, "its log has 16385 bytes, and the limit is 16384", |bytes| {
        strategy("", &(point(field::LOG, SPARE, 1) + &point(SPARE, 2 * SPARE, bytes)))
    });
}

#[test]
fn output() {
    let cause = "it wrote more than the limit of 65536 bytes of output";
    let log = |bytes| format!("(call $log (i32.const {SPARE}) (i32.const {bytes}))");
    assert_limit(65536, cause, |bytes| strategy(CONSOLE, &log(bytes - 1)));
    assert_limit(65536, cause, |lines| strategy(CONSOLE, &repeat(lines, &log(0))));
}

#[test]
fn a_fault_says_what_went_wrong_in_text_that_is_safe_to_show() {
    let words = format!(r#"{CONSOLE} (data (i32.const {SPARE}) "no \1b[2J zones")"#);
    let called = call(&strategy(&words, &format!("(call $log (i32.const {SPARE}) (i32.const 13)) unreachable")));
    assert_eq!(called.output, "no  [2J zones\n");
    assert_fails(called, "it trapped, after writing: no [2J zones");
    let cases = [
        (set(0, 1) + &point(8, SPARE, 13), "it returned an error: no  [2J zones"),
        ("(drop (i32.load (i32.const -4)))".into(), "it trapped (out of bounds memory access)"),
        (set(field::NEXT, 99), "it broke the component model's rules"),
        (point(field::REASON, u32::MAX - 1, 1), "out of bounds"),
    ];
    for (body, cause) in cases {
        assert_fails(call(&strategy(&words, &body)), cause);
    }
}

#[test]
fn more_callers_than_places_each_get_a_fresh_instance() {
    let (sandbox, _cache) = sandbox();
    let count = "(i32.store $memory (i32.const 8) (i32.add (i32.load $memory (i32.const 8)) (i32.const 1)))";
    let plugin = sandbox.load(&strategy(&"(memory 1)".repeat(3), &repeat(100_000, count))).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..32 {
            scope.spawn(|| {
                for _ in 0..10 {
                    assert_eq!(decision(plugin.call(&decide(Snapshot::default()), CallLimits::default())).new, 100_000);
                }
            });
        }
    });
}

#[test]
fn a_decision_arrives_whole() {
    use rollcage_api::contract::Next;
    let body = [
        set(field::NEW, 3),
        set(field::OLD, 7),
        set(field::WEIGHT, 1 + (20 << 8)),
        set(field::NEXT, 3),
        point(field::NEXT_PAYLOAD, SPARE, 2),
        point(field::STATE, SPARE, 1),
    ];
    let decided = decision(call(&strategy(&format!(r#"(data (i32.const {SPARE}) "go")"#), &body.concat())));
    assert_eq!((decided.new, decided.old, decided.weight), (3, 7, Some(20)));
    assert_eq!((decided.next, decided.notes.state.0), (Next::Approve("go".into()), b"g".to_vec()));
}

#[test]
fn nan_is_the_same_on_every_processor() {
    let divide = format!("(f32.div (f32.load (i32.const {SPARE})) (f32.load (i32.const {SPARE})))");
    let decided = decision(call(&strategy("", &format!("(f32.store (i32.const {}) {divide})", field::NEW))));
    assert_eq!(decided.new, 0x7fc0_0000);
}
