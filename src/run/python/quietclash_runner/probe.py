"""Serves batches of cases, for any number of worlds, until quietclash closes the pipe."""

from __future__ import annotations

import gc
import sys
from collections import defaultdict

from . import OLDEST, set_path
from .channel import receive, send


def serve() -> None:
    """The arguments are whether to use the interpreter's own packages, and the folders of the others."""
    if sys.version_info < OLDEST:
        receive()
        return send({"refused": f"Python {sys.version.split()[0]} at {sys.executable} is too old"})
    from . import outside, trace
    from .cases import run_case
    from .loader import World

    set_path([], sys.argv[2:], use_system=sys.argv[1] == "system")
    del sys.argv[1:]
    outside.install()
    # What an abandoned coroutine says as it is collected would land in some later case.
    sys.unraisablehook = lambda _: None
    gc.disable()
    worlds: dict[str, World] = defaultdict(World)
    while True:
        batch, outcomes = receive(), []
        world = worlds[batch["world"]]
        world.enter()
        for case, files in zip(batch["cases"], batch["files"], strict=True):
            is_first = world.session != batch["session"]
            if batch["fresh"] or is_first:
                # Loading is itself observed, or may read the surroundings that the case sets.
                observes_load = "setting" in case or any("load" in call["callee"] for call in case["calls"])
                world.refresh(must_load=is_first or observes_load)
            world.session = batch["session"]
            outcomes.append(run_case(world, batch, case, files))
            if gc.get_count()[0] > 200_000:
                gc.collect()
        world.leave()
        loaded = [path.removeprefix(f"{trace.MOUNT}/") for path in world.units]
        send({"done": {"outcomes": outcomes, "patterns": list(trace.patterns), "loaded": loaded}})
        trace.patterns.clear()
