//! The compiler's child process, and its limits.

use super::{assert_has, fixture};
use rollcage_sandbox::{CompileLimits, Compiler, Sandbox, Settings};
use rollcage_tests::tools::rollcage_binary;

/// Small, and costly to compile: its time grows with both counts, and its memory with `loops`.
pub fn costly(functions: usize, loops: usize) -> Vec<u8> {
    fixture::strategy(&format!("(func {})", "(loop)".repeat(loops)).repeat(functions), "")
}

fn compile(component: &[u8], limits: CompileLimits) -> Result<(), String> {
    let cache = tempfile::tempdir().unwrap();
    let compiler = Compiler::Program(rollcage_binary());
    let settings = Settings { cache: Some(cache.path().into()), compiler, compile: limits, ..Settings::default() };
    let loaded = Sandbox::new(settings).unwrap().load(component).map(drop).map_err(|error| format!("{error:#}"));
    let files = std::fs::read_dir(cache.path().join("v1")).unwrap().count();
    assert_eq!(files, usize::from(loaded.is_ok()), "only whole results are kept");
    loaded
}

#[test]
fn time_is_limited() {
    let limits = CompileLimits { seconds: 1, ..CompileLimits::default() };
    compile(&costly(1, 100), limits).unwrap();
    assert_has(&compile(&costly(300, 1000), limits).unwrap_err(), "more than the compile limit of 1 s");
}

#[test]
fn memory_is_limited() {
    let limits = CompileLimits { memory_mib: 48, ..CompileLimits::default() };
    compile(&costly(1, 100), limits).unwrap();
    assert_has(&compile(&costly(1, 200_000), limits).unwrap_err(), "more than the compile limit of 48 MiB");
}
