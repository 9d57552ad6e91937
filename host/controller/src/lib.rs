//! Watches and caches in, API writes out. Internal to Rollcage, with no stable API.
