//! Observed state in, effects out. Internal to Rollcage, with no stable API.
