//! The cluster harness, end-to-end tests and benchmarks.
