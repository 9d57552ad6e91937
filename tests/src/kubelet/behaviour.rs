//! The words that choose how a simulated pod behaves.

use std::time::Duration;

/// On a pod or its template: more words.
pub const ANNOTATION: &str = "test.rollcage.dev/behaviour";

/// Read from the words of a pod's images, commands and [`ANNOTATION`]. Words are split at `_`, `:`, `/`, `,` and
/// spaces, as in `app:v2_slow-2000_lingers-500`. Unknown words do nothing, and times are in milliseconds.
///
/// | Word | An application pod |
/// |---|---|
/// | none | is ready at once |
/// | `slow-MS` | is ready after that long |
/// | `never-ready` | runs, and is never ready |
/// | `flap-MS` | is ready and then not, for that long each |
/// | `crash-loop` | exits with 1 every second, and waits in `CrashLoopBackOff` |
/// | `missing` | stays `Pending`, in `ImagePullBackOff` |
/// | `evicted-MS` | is evicted that long after it became ready |
/// | `lingers-MS` | takes that long to terminate |
/// | `unbound` | gets no node, and so vanishes at once when deleted |
/// | `unmanaged` | is left alone |
///
/// A pod whose `restartPolicy` is not `Always` is a task: a hook, Job or deployer pod. Only its commands and the
/// annotation count, since a hook inherits its image. Its first container exits, and any others run on. Its log is
/// its command, a word on each line. `missing`, `lingers-MS` and `unmanaged` work for tasks too.
///
/// | Word | A task |
/// |---|---|
/// | none | exits with 0 at once |
/// | `exit-3` | exits with 3 |
/// | `exit-1-1-0` | exits with these codes, an attempt each; the last repeats |
/// | `takes-MS` | runs for that long first |
/// | `hang` | runs until `Namespace::finish` or `Namespace::evict`, or until it is deleted |
/// | `evicted-MS` | is evicted after that long |
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Behaviour {
    pub(super) slow: Duration,
    pub(super) never_ready: bool,
    pub(super) flap: Option<Duration>,
    pub(super) crash_loop: bool,
    pub(super) missing: bool,
    pub(super) evicted: Option<Duration>,
    pub(super) lingers: Duration,
    pub(super) unbound: bool,
    pub(super) unmanaged: bool,
    pub(super) exits: Vec<i32>,
    pub(super) takes: Duration,
    pub(super) hang: bool,
}

impl Behaviour {
    pub(super) fn read(text: &str) -> Behaviour {
        let mut it = Behaviour::default();
        for word in text.split(['_', ':', '/', ',', ' ', '\n']) {
            let (name, numbers) = word.split_once('-').unwrap_or((word, ""));
            let time = |default| Duration::from_millis(numbers.parse().unwrap_or(default));
            match (name, numbers) {
                ("slow", _) => it.slow = time(1000),
                ("never", "ready") => it.never_ready = true,
                ("flap", _) => it.flap = Some(time(500)),
                ("crash", "loop") => it.crash_loop = true,
                ("missing", "") => it.missing = true,
                ("evicted", _) => it.evicted = Some(time(0)),
                ("lingers", _) => it.lingers = time(1000),
                ("unbound", "") => it.unbound = true,
                ("unmanaged", "") => it.unmanaged = true,
                ("exit", _) => it.exits = numbers.split('-').filter_map(|code| code.parse().ok()).collect(),
                ("takes", _) => it.takes = time(1000),
                ("hang", "") => it.hang = true,
                _ => {}
            }
        }
        it
    }

    pub(super) fn exit_code(&self, earlier_attempts: usize) -> i32 {
        self.exits.get(earlier_attempts).or(self.exits.last()).copied().unwrap_or(0)
    }
}
