"""Accepts new pods once they have stayed ready for a while, and rejects them if one restarts."""

from wit_world import exports
from wit_world.exports.acceptance import Judgement, Verdict_Accept, Verdict_Reject, Verdict_Wait
from wit_world.imports.types import Context, Snapshot

from rollcage import explained, notes, read_params, refuse, serving

DEFAULTS = {"steadySeconds": 30}


class Acceptance(exports.Acceptance):
    def validate(self, params: str, context: Context) -> None:
        if read_params(params, DEFAULTS)["steadySeconds"] < 0:
            refuse("params.steadySeconds", "must be 0 or more")

    @explained
    def judge(self, params: str, state: bytes, snapshot: Snapshot) -> Judgement:
        pods = [pod for pod in snapshot.new.pods if not pod.terminating]
        for pod in pods:
            if any(container.restarts > 0 for container in pod.containers):
                return Judgement(Verdict_Reject(), notes(f"{pod.name} has restarted"))
        if serving(snapshot.new) < snapshot.new.size:
            return Judgement(Verdict_Wait(None), notes("not every new pod is available"))
        last_ready = max((pod.ready_since or 0 for pod in pods), default=0)
        steady_at = last_ready + read_params(params, DEFAULTS)["steadySeconds"] * 1000
        if snapshot.now < steady_at:
            return Judgement(Verdict_Wait(steady_at), notes("watching the new pods"))
        return Judgement(Verdict_Accept(), notes("the new pods are steady"))
