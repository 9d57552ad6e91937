//! Reads users' files; creates, deletes and waits for what they hold. Internal to Rollcage, with no stable API.
