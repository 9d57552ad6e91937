//! Times are plain numbers, so that the engine runs as well in virtual time.

/// Milliseconds since the Unix epoch.
pub type Time = u64;

/// A duration in milliseconds.
pub type Millis = u64;

pub const fn seconds(count: u64) -> Millis {
    count.saturating_mul(1000)
}

/// Reads an RFC 3339 time.
pub fn parse(text: &str) -> Option<Time> {
    u64::try_from(text.parse::<jiff::Timestamp>().ok()?.as_millisecond()).ok()
}

/// RFC 3339 to the second, as Kubernetes writes it.
pub fn format(time: Time) -> String {
    whole_seconds(time).to_string()
}

/// The format of upstream's `openshift.io/deployer-pod.*-at` annotations.
pub fn format_as_go(time: Time) -> String {
    whole_seconds(time).strftime("%Y-%m-%d %H:%M:%S +0000 UTC").to_string()
}

fn whole_seconds(time: Time) -> jiff::Timestamp {
    jiff::Timestamp::from_second((time / 1000) as i64).unwrap_or(jiff::Timestamp::MAX)
}

/// The wall clock. The engine never calls it.
pub fn now() -> Time {
    u64::try_from(jiff::Timestamp::now().as_millisecond()).unwrap_or(0)
}
