"""Imports each world's modules from the source that quietclash sends, and keeps the worlds apart."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from . import files, observe, trace
from .channel import ask
from .missing import reason_for, stand_in
from .outside import ON_IMPORT
from .state import Snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import CodeType
    from typing import Any

STEPS_TO_LOAD = 20_000_000
# A program that took more steps than this to load is put back as it was, and not loaded again.
STEPS_TO_RELOAD = 1500
MAX_MISSING = 30

# Worlds share the files that are the same in each, by the number of their first checkpoint.
_sources: dict[int, str] = {}
_compiled: dict[int, CodeType] = {}
# The installed modules that are known to hold nothing of a world's.
_shared: set[str] = set()


class Source:
    """The loader of one project file."""

    def __init__(self, world: World, path: str, unit: int) -> None:
        self.world, self.path, self.unit = world, path, unit

    def create_module(self, _: ModuleSpec) -> None: ...

    def get_source(self, _: str) -> str:
        return _sources[self.unit]

    def get_data(self, path: str) -> object:
        return files.existing(files.absolute(path))

    def exec_module(self, module: ModuleType) -> None:
        world = self.world
        if self.unit not in _compiled:
            _compiled[self.unit] = compile(_sources[self.unit], self.path, "exec", dont_inherit=True)
        world.units[self.path] = trace.follower(self.unit)
        outer, trace.steps_left = trace.steps_left, STEPS_TO_LOAD
        importer, world.importer = world.importer, self.path
        trace.loading += 1
        try:
            exec(_compiled[self.unit], vars(module))
        finally:
            trace.loading -= 1
            world.load_steps += STEPS_TO_LOAD - trace.steps_left
            trace.steps_left, world.importer = outer, importer


class Absent:
    """The loader of a package that is not installed."""

    def create_module(self, _: ModuleSpec) -> None: ...

    def exec_module(self, module: ModuleType) -> None:
        missing = stand_in(module.__name__.partition(".")[0])
        vars(module)["__getattr__"] = lambda name: getattr(missing, name)


class World:
    def __init__(self) -> None:
        self.session = -1
        self.modules: dict[str, ModuleType | None] = {}
        self.units: dict[str, tuple[int, trace.Tracer]] = {}
        self.files: dict[str, files.Entry] = {}
        self.answers: dict[object, Any] = {}
        self.names: dict[str, str] = {}
        self.missing: set[str] = set()
        self.snapshot = Snapshot(is_whole=True)
        self.importer = ""
        self.load_steps = 0
        # How much had been loaded when the snapshot was last added to.
        self.snapshot_steps = 0

    def enter(self) -> None:
        sys.meta_path.insert(0, self)
        sys.modules.update({name: module for name, module in self.modules.items() if module})
        trace.units, files.known, observe.own_modules = self.units, self.files, self.modules

    def leave(self) -> None:
        sys.meta_path.remove(self)
        self.adopt_dependents()
        self.modules.update({name: sys.modules.pop(name, None) for name in self.modules})

    def adopt_dependents(self) -> None:
        """An installed package that imported the project belongs to the world whose code it holds."""
        new = [name for name in sys.modules if name not in _shared and name not in self.modules]
        installed = [name for name in new if name.partition(".")[0] not in sys.stdlib_module_names]

        def is_own(value: object) -> bool:
            if type(value) is ModuleType:
                return value.__name__ in self.modules
            return type(value) in (type, type(is_own)) and value.__module__ in self.modules

        holders = [name for name in installed if any(map(is_own, getattr(sys.modules[name], "__dict__", {}).values()))]
        packages = {name.partition(".")[0] for name in holders}
        self.modules.update({name: None for name in installed if name.partition(".")[0] in packages})
        _shared.update(name for name in new if name not in self.modules)

    def refresh(self, *, must_load: bool) -> None:
        """Undoes what earlier cases left in the modules."""
        is_kept = self.snapshot.is_whole and self.snapshot_steps == self.load_steps
        if self.load_steps > STEPS_TO_RELOAD or (is_kept and not must_load):
            self.snapshot.restore()
            return
        for name in self.modules:
            sys.modules.pop(name, None)
        self.load_steps = self.snapshot_steps = 0
        self.snapshot = Snapshot(is_whole=self.snapshot.is_whole)

    def ask(self, **details: Any) -> Any:
        key = repr(details)
        if key not in self.answers:
            self.answers[key] = ask("module", **details)
        return self.answers[key]

    def find_spec(self, name: str, path: Sequence[str] | None = None, _: object = None) -> Any:
        package = name.partition(".")[0]
        found = None
        if package not in sys.stdlib_module_names and (path is None or package in self.modules):
            found = self.ask(name=name, within=path and list(path), importer=None if path else self.importer)
        if found and "file" in found:
            return self.spec_of(name, found)
        if package in self.missing:
            self.modules[name] = None
            return ModuleSpec(name, Absent(), is_package=True)  # type: ignore[arg-type]
        installed = PathFinder.find_spec(name, path) if found or name in ON_IMPORT else None
        if found and not (installed and installed.origin):
            self.modules[name] = None
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = found["folders"] + list(
                (installed and installed.submodule_search_locations) or ()
            )
            return spec
        if installed and installed.loader and name in ON_IMPORT:
            load = installed.loader.exec_module
            vars(installed.loader)["exec_module"] = lambda module: (load(module), ON_IMPORT[name](module))
        return installed

    def spec_of(self, name: str, found: dict[str, Any]) -> ModuleSpec:
        if "source" in found:
            _sources[found["unit"]] = found.pop("source")
        self.modules[name], path = None, found["file"]
        spec = ModuleSpec(name, Source(self, path, found["unit"]), origin=path)  # type: ignore[arg-type]
        spec.has_location = True
        if path.endswith("/__init__.py"):
            spec.submodule_search_locations = [path.removesuffix("/__init__.py")]
        return spec

    def load(self, file: str) -> ModuleType:
        self.importer = f"{trace.MOUNT}/{file}"
        name = self.names.get(file) or self.names.setdefault(file, ask("module", nameOf=file))
        module = sys.modules.get(name) or self.import_leniently(name)
        if getattr(module, "__file__", None) != self.importer:
            trace.block(f"`{name}` is the name of another module too, so {file} cannot be imported")
        if self.load_steps > STEPS_TO_RELOAD:
            self.snapshot.add(module)
        elif self.snapshot.is_whole and self.snapshot_steps != self.load_steps:
            self.snapshot, self.snapshot_steps = Snapshot(is_whole=True), self.load_steps
            for loaded in filter(None, map(sys.modules.get, self.modules)):
                self.snapshot.add(loaded)
        return module

    def import_leniently(self, name: str) -> ModuleType:
        """A package gets a stand-in only once its absence has stopped an import, since code may expect that."""
        while True:
            try:
                return import_module(name)
            except ModuleNotFoundError as error:
                package = self.missing_package(error)
                if package is None:
                    raise
                if package in self.missing or len(self.missing) > MAX_MISSING:
                    trace.block(reason_for(package))
                self.missing.add(package)
                for loaded in self.modules:
                    sys.modules.pop(loaded, None)

    def missing_package(self, error: BaseException) -> str | None:
        name = error.name if isinstance(error, ModuleNotFoundError) else None
        return name if name and "." not in name else None
