//! The plugin test runner: the engine against a model cluster. Internal to Rollcage, with no stable API.

pub mod journal;
