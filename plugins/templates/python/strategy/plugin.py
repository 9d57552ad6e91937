"""Replaces pods in batches."""

from wit_world import exports
from wit_world.exports.strategy import Decision, Next_Complete, Next_Wait
from wit_world.imports.types import Context, Snapshot

from rollcage import explained, notes, read_params, refuse, serving, step_toward

DEFAULTS = {"batch": 1}


class Strategy(exports.Strategy):
    def validate(self, params: str, context: Context) -> None:
        if read_params(params, DEFAULTS)["batch"] < 1:
            refuse("params.batch", "must be at least 1")

    @explained
    def decide(self, params: str, state: bytes, snapshot: Snapshot) -> Decision:
        desired, available = snapshot.context.desired, serving(snapshot.new)
        wanted = min(desired, available + read_params(params, DEFAULTS)["batch"])
        # Under Recreate's budget, no new pod may start until every old one has gone.
        kept = 0 if snapshot.context.budget.exclusive else desired - wanted
        new, old = step_toward(snapshot, wanted, kept)
        done = (new, old) == (desired, 0)
        return Decision(
            new=new,
            old=old,
            remove_first=[],
            weight=None,
            next=Next_Complete() if done else Next_Wait(None),
            notes=notes("every pod is replaced" if done else f"{available} of {desired} new pods are available"),
        )
