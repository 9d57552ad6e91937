//! What hooks and deployers share: finding their pods, being sure that one is gone, and saving the end of its log.

use super::Run;
use crate::effect::describe_creation;
use crate::{Id, Read, Refusal, Reply, Task, TaskKind};
use rollcage_api::state::LogTail;
use rollcage_api::text;

/// In a message, what comes after this is from a pod's log.
pub const LOG_FOLLOWS: &str = "; its log ends: ";
const LOG_TAILS: usize = 8;
const LOG_TAIL_BYTES: usize = 2048;

impl<'a> Run<'a> {
    pub(super) fn tasks(&self) -> impl Iterator<Item = &'a Task> + use<'a> {
        let name = self.name();
        self.observed.tasks.iter().map(|task| &**task).filter(move |task| task.revision == name)
    }

    pub(super) fn task(&self, kind: TaskKind, name: &str) -> Option<&'a Task> {
        self.tasks().find(|task| task.kind == kind && task.name == name)
    }

    pub(super) fn is_ours(&self, task: &Task) -> bool {
        task.made_for.as_deref() == Some(self.name())
    }

    /// Left by an earlier revision of the same name, or on its way out.
    pub(super) fn is_leftover(&self, task: &Task) -> bool {
        task.deleting || task.owner.as_ref().is_some_and(|owner| *owner != self.state.revision_uid)
    }

    /// The pod that does a task's work.
    pub(super) fn pod_of(&self, task: &'a Task) -> Option<&'a Task> {
        match task.kind {
            TaskKind::Pod => Some(task),
            TaskKind::Job => self
                .tasks()
                .filter(|pod| pod.owner.as_ref() == Some(&task.uid))
                .max_by_key(|pod| (matches!(pod.state, crate::TaskState::Failed(..)), &pod.name)),
        }
    }

    pub(super) fn refusal_to_create(&self, name: &str) -> Option<&'a Refusal> {
        self.observed.replies.refusal.as_ref().filter(|refusal| refusal.effect == describe_creation(name))
    }

    /// A task that the cache lacks may only be late, so this asks the cluster.
    pub(super) fn is_gone(&mut self, kind: TaskKind, task: Id) -> bool {
        self.ask(Read::Task { kind, task }).is_some()
    }

    /// Whether the end of the task's log is saved. Until then its pod must stay.
    pub(super) fn save_log(&mut self, task: &'a Task, hook: &str) -> bool {
        if self.state.logs.iter().any(|log| log.task == task.name) {
            return true;
        }
        let Some(pod) = self.pod_of(task).filter(|pod| pod.state != crate::TaskState::Pending) else { return true };
        let Some(Reply::Log(log)) = self.ask(Read::Log { pod: pod.id(), container: pod.container.clone() }) else {
            return false;
        };
        let logs = &mut self.state.logs;
        logs.push(LogTail { task: task.name.clone(), hook: hook.into(), text: text::tail(log, LOG_TAIL_BYTES) });
        logs.drain(..logs.len().saturating_sub(LOG_TAILS));
        true
    }

    /// The last lines of a task's saved log, to end a message with.
    pub(super) fn last_words(&self, task: &str) -> String {
        let log = self.state.logs.iter().find(|log| log.task == task).map_or("", |log| &log.text);
        let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = text::tail(&lines[lines.len().saturating_sub(5)..].join(" | "), 500);
        if last.is_empty() { last } else { format!("{LOG_FOLLOWS}{last}") }
    }

    fn ask(&mut self, read: Read) -> Option<&'a Reply> {
        let reply = self.observed.replies.reads.get(&read.key());
        self.plan.reads.extend(reply.is_none().then_some(read));
        reply
    }
}
