//! Queries the operator's metric sources for plugins. Internal to Rollcage, with no stable API.
