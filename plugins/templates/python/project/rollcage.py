"""Helpers for Rollcage plugins."""

import functools
import json
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from componentize_py_types import Err
from wit_world.imports.types import Notes, Refusal, Revision, Snapshot


def refuse(field: str, message: str) -> NoReturn:
    """Refuses a parameter or a setting. `field` is what to change, such as `params.batch`."""
    raise Err(Refusal(field, message))


def read_params(params: str, defaults: dict[str, Any]) -> dict[str, Any]:
    """The policy's `params` over these defaults. Each must have a default, and its type."""
    given = json.loads(params)
    if not isinstance(given, dict):
        refuse("params", "must be an object")
    for name, value in given.items():
        if name not in defaults:
            refuse(f"params.{name}", "is not a parameter of this plugin")
        wanted = type(defaults[name])
        if type(value) is not wanted and (wanted, type(value)) != (float, int):
            refuse(f"params.{name}", f"must be of type {wanted.__name__}")
    return defaults | given


def notes(reason: str, state: bytes = b"") -> Notes:
    """`reason` is one line for people. `state` comes back on the next call."""
    return Notes(reason=reason, log=[], state=state, extra=[])


def explained[**P, R](answer: Callable[P, R]) -> Callable[P, R]:
    """Turns an exception into an error that tells the user what was raised, and where."""

    @functools.wraps(answer)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return answer(*args, **kwargs)
        except Exception as error:
            *_, (frame, line) = traceback.walk_tb(error.__traceback__)
            file = frame.f_code.co_filename.rpartition("/")[2]
            raise Err(f"{error!r} at {file}:{line}") from error

    return guarded


def serving(revision: Revision) -> int:
    """Its available pods that are not about to be removed."""
    return min(revision.size, revision.counts.available)


def step_toward(snapshot: Snapshot, new: int, old: int) -> tuple[int, int]:
    """The sizes nearest to these that the budget allows now. The host's guard never refuses them."""
    budget = snapshot.context.budget
    olds = snapshot.superseded + ([snapshot.stable] if snapshot.stable else [])
    serving_new, serving_old = serving(snapshot.new), sum(map(serving, olds))

    next_new = min(snapshot.new.size, new)
    next_old = min(sum(revision.size for revision in olds), max(old, budget.floor - min(next_new, serving_new)))
    next_new = max(next_new, min(serving_new, budget.floor - min(next_old, serving_old)))

    def may_grow_beside(others: list[Revision]) -> bool:
        return not budget.exclusive or all(r.size + r.counts.active + r.counts.terminating == 0 for r in others)

    if snapshot.stable and may_grow_beside([snapshot.new, *snapshot.superseded]) and not (budget.exclusive and new):
        next_old = max(next_old, min(old, budget.ceiling - next_new))
    if may_grow_beside(olds):
        next_new = max(next_new, min(new, budget.ceiling - next_old))
    return next_new, next_old
