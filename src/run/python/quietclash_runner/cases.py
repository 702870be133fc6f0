"""Runs one case in one world, and says what each of its calls did."""

from __future__ import annotations

import sys
from functools import partial, reduce
from types import FunctionType

from . import clock, observe, outside, settle, trace, values
from .missing import reason_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

    from .loader import World

    Seen = dict[str, Any]

STEPS = 200_000
SAMPLE_CALLS = [{"method": None, "args": [{"text": text}]} for text in ("first", "second")]
UNCHANGING = (str, int, float, bool, type(None), FunctionType)


def describe(error: BaseException) -> str:
    return observe.clip(f"{type(error).__name__}: {error}")[:600]


def member(owner: object, name: str, class_name: str) -> Any:
    """Reads a member as the code of the class would, to which `__name` is open."""
    is_mangled = name.startswith("__") and not name.endswith("__")
    return getattr(owner, f"_{class_name.lstrip('_')}{name}" if is_mangled and class_name else name)


def evaluate(code: str, names: dict[str, Any]) -> object:
    """The value of an expression, or of the last of several statements."""
    import ast

    try:
        expression = compile(f"(\n{code}\n)", "<call>", "eval")
    except SyntaxError:
        statements, names = ast.parse(code), dict(names)
        last = statements.body[-1]
        if not isinstance(last, ast.Expr):
            exec(code, names)
            return None
        statements.body.pop()
        exec(compile(statements, "<call>", "exec"), names)
        expression = compile(ast.Expression(last.value), "<call>", "eval")
    return eval(expression, names)


class Run:
    def __init__(self, world: World, symbols: dict[str, Any], modules: dict[str, ModuleType]) -> None:
        self.world, self.symbols, self.modules = world, symbols, modules
        self.receiver: object = None
        self.previous: object = None

    def find(self, key: str) -> Any:
        symbol = self.symbols[key]
        module: Any = self.modules[symbol["file"]]
        return reduce(lambda it, name: member(it, name, it.__name__ * (it is not module)), symbol["address"], module)

    def invoke(self, kind: str, subject: Any, given: values.Arguments) -> Any:
        if kind in ("method", "field"):
            value = member(self.receiver, subject, type(self.receiver).__name__)
            return values.call(value, given) if kind == "method" else value
        if kind == "code":
            return evaluate(subject["code"], vars(self.modules[subject["file"]]))
        if kind == "load":
            return None
        value = self.find(subject)
        if kind == "construct":
            self.receiver = values.call(value, given)
            return self.receiver
        return (
            values.call(value, given)
            if kind == "function" and not isinstance(value, type) and callable(value)
            else value
        )

    def watch(self, start: Callable[[], object], given: values.Arguments, *, settles: bool = True) -> tuple[Seen, Any]:
        observe.arguments = [*given[0], *given[1].values()]
        args = enumerate(observe.arguments)
        before = [(index, arg, observe.observe(arg)) for index, arg in args if type(arg) not in UNCHANGING]
        seen: Seen = {}
        value, observe.receiver = None, self.receiver
        try:
            value = start()
            is_plain = not settles or (value is self.receiver and value is not None)
            value, seen["returned"] = (value, observe.observe(value)) if is_plain else settle.settle(value)
        except trace.Blocked:
            raise
        except trace.Unfinished as error:
            seen["unfinished"] = str(error)
        except BaseException as error:
            self.refuse_if_unprovided(error)
            is_accident, is_refusal = observe.is_accident(error), observe.is_refusal(error)
            seen["crashed" if is_accident and not is_refusal else "threw"] = observe.observe(error)
            if is_accident and is_refusal:
                seen["accident"] = True
        sys.stdout.flush()
        if trace.steps_left < 0:
            return {"unfinished": "exceeded the step bound"}, None
        after = {str(index): now for index, arg, earlier in before if (now := observe.observe(arg)) != earlier}
        return (seen | {"arguments": after} if after else seen), value

    def refuse_if_unprovided(self, error: BaseException) -> None:
        package = self.world.missing_package(error)
        if package:
            trace.block(reason_for(package))
        if type(error).__name__ in ("ImproperlyConfigured", "AppRegistryNotReady") and "settings" in str(error).lower():
            trace.block(f"it needs the application's settings: {describe(error)}")

    def call(self, call: dict[str, Any], *, is_target: bool) -> Seen:
        ((kind, subject),) = call["callee"].items()
        given = values.arguments(call["args"], self.find)
        if given[0] and "previous" in call["args"][0] and isinstance(self.previous, (str, bytes)):
            given[0][0] = self.previous
        if kind != "load":
            trace.effects = []
        seen, value = self.watch(partial(self.invoke, kind, subject, given), given, settles=kind != "construct")
        self.previous = value
        actions = call.get("then") or (SAMPLE_CALLS if is_target and type(value) is FunctionType else [])
        if actions and "returned" in seen:
            seen["then"] = [self.watch(partial(values.act, value, it, self.find), ([], {}))[0] for it in actions]
        return seen | {"effects": trace.effects} if trace.effects else seen


def begin(seed: int) -> None:
    outside.reset(seed)
    trace.hits, trace.steps_left, observe.receiver = set(), STEPS, None
    # An error in the tracer, such as the step bound, switches it off.
    sys.settrace(trace.on_call)


def attempt(world: World, batch: dict[str, Any], case: dict[str, Any], files: list[str]) -> dict[str, object]:
    begin(batch["seed"])
    steps_before = world.load_steps
    try:
        modules = {file: world.load(file) for file in files}
    except BaseException as error:
        if world.missing:
            return {"fault": {"blocked": f"{reason_for(min(world.missing))} ({describe(error)})"}}
        return {"fault": {"load": describe(error)}}
    load_hits = sorted(trace.hits)
    if world.load_steps != steps_before:
        begin(batch["seed"])
    sys.setprofile(trace.watch_patterns if batch["patterns"] else None)
    run, calls = Run(world, batch["symbols"], modules), list["Seen"]()
    for call in case["calls"]:
        seen = run.call(call, is_target=len(calls) == case["target"])
        if "construct" in call["callee"] and len(calls) < case["target"] and "returned" not in seen:
            raised = seen.get("crashed") or seen.get("threw") or {}
            return {"fault": {"setup": f"the constructor failed: {raised.get('name')}: {raised.get('message')}"}}
        calls.append(seen)
        if trace.steps_left < 0:
            break
    hits, is_heavy = sorted(trace.hits), trace.steps_left < STEPS * 0.95
    return {"calls": calls, "hits": hits, "loadHits": load_hits, "draws": clock.draws(), "heavy": is_heavy}


def run_case(world: World, batch: dict[str, Any], case: dict[str, Any], files: list[str]) -> dict[str, object]:
    trace.blocked, trace.effects = None, []
    try:
        trace.setting = {name: values.build(value, lambda _: {}, name) for name, value in case.get("setting", ())}
        outcome = attempt(world, batch, case, files)
    except BaseException as error:
        outcome = {"fault": {"setup": describe(error)}}
    sys.settrace(None)
    sys.setprofile(None)
    settle.end_case()
    return {"fault": {"blocked": trace.blocked}} if trace.blocked else outcome | {"notation": "python"}
