//! Fetches and caches the plugins that teams bring. Internal to Rollcage, with no stable API.
