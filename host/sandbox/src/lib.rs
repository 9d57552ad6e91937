//! Loads, limits and calls plugins. Internal to Rollcage, with no stable API.
