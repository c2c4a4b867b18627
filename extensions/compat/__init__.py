"""Where names that were released, and have since moved, still resolve. Nothing else imports from here.

`moved.py` is the table. The other modules are adapters, for the few names whose shape has changed.
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from extensions.compat.moved import MOVED

PACKAGES = {old.rpartition(".")[0] for old in MOVED}
_replaced: dict[tuple[str, str], list[Any]] = defaultdict(list)


class ForwardingModule(ModuleType):
    """A module that names have left. Reading or patching one of them reaches its new place."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":  # or a star import would miss the names that have left
            return [each for each in dir(self) if not each.startswith("_")]
        if not (place := _new_place(self, name)):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return getattr(*place)

    def __setattr__(self, name: str, value: Any) -> None:
        # The import system sets each submodule as an attribute of its package.
        if name in vars(self) or isinstance(value, ModuleType) or not (place := _new_place(self, name)):
            super().__setattr__(name, value)
        else:
            _replaced[self.__name__, name].append(getattr(*place))
            setattr(*place, value)

    def __delattr__(self, name: str) -> None:
        """A patch of a name that is not the module's own is undone by deleting it."""
        if (earlier := _replaced[self.__name__, name]) and (place := _new_place(self, name)):
            setattr(*place, earlier.pop())
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        moves = MOVED[self.__name__]
        rest = dir(import_module(moves["*"])) if "*" in moves else []
        return sorted({*vars(self), *moves, *rest} - {"*"})


def _new_place(module: ModuleType, name: str) -> tuple[ModuleType, str] | None:
    moves = MOVED[module.__name__]
    if name.startswith("__") or not (place := moves.get(name, moves.get("*"))):
        return None
    path, _, new_name = place.partition(":")
    home, new_name = import_module(path), new_name or name
    if path == f"{module.__name__}.{name}":
        return module, name  # importing a submodule has set it
    if not hasattr(home, new_name):
        return None
    warnings.warn(f"{module.__name__}.{name} is now {path}.{new_name}.", DeprecationWarning, stacklevel=3)
    return home, new_name


class Loader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return ForwardingModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        if exported := vars(module).get("__all__"):
            exported.extend(sorted(MOVED[self.name].keys() - {"*", *exported}))


class Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path)
        if not spec or not spec.origin:  # a folder with nothing but old bytecode is no package
            spec = ModuleSpec(name, None)
        spec.loader = Loader(name, spec.origin or "")
        if spec.submodule_search_locations is None and name in PACKAGES:
            spec.submodule_search_locations = []  # it was a package
        return spec


def install() -> None:
    sys.meta_path.insert(0, Finder)
