"""Digests that change when code does, for every cache in the project."""

import ast
import functools
import hashlib
import io
import site
import sys
import sysconfig
import time
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

_INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_STARTED = time.time()
_loads: dict[int, Any] = {}  # holds each counted module spec, so that no other gets its id

# Modules edited since this process began. It may still run their old code, as may its workers.
edited: dict[str, tuple[float, ...]] = {}


def digest(*paths: Path) -> str:
    """A digest of the names and contents of files, and of all files in folders."""
    total = hashlib.sha256()
    for root in paths:
        for path in sorted([root, *root.rglob("*")]):
            if path.is_file() and "__pycache__" not in path.parts:
                total.update(path.relative_to(root.parent).as_posix().encode() + path.read_bytes())
    return total.hexdigest()[:16]


def source_of(modules: Iterable[str]) -> list[Any]:
    """What changes with an edit to these modules or to any that they import, however indirectly.

    An installed library other than driftbook is not searched; its file's date marks an upgrade.
    """
    found: dict[str, Any] = {}
    waiting = set(modules) - {"__main__"}
    seen: set[str] = set()
    while waiting:
        name = waiting.pop()
        seen.add(name)
        path = _file(name)
        if path is None:
            continue
        changed = path.stat().st_mtime
        found[name] = changed
        if str(path).startswith(_INSTALLED) and name.partition(".")[0] != "driftbook":
            continue
        if _STARTED < changed <= time.time():
            spec = getattr(sys.modules.get(name), "__spec__", None)  # a reload makes a new one
            edited[name] = changed, _STARTED, id(_loads.setdefault(id(spec), spec))
        found[name] = digest(path), edited.get(name)
        if path.suffix == ".py":
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            waiting |= _imports(path.read_bytes(), package) - seen
    return sorted(found.items())


def code_of(code: Any) -> tuple[bytes, set[str]]:
    """A function, class or module as bytes, and the modules that it leads to.

    cloudpickle writes out in full what a notebook or script defines, and names all the rest.
    """
    modules: set[str] = set()
    words: set[str] = set()  # in functions' bodies, where some may name modules to import

    class Recorder(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if isinstance(obj, CodeType):  # less its file's name, which is new in every kernel
                words.update(obj.co_names)
                return str, (obj.co_code, obj.co_consts, obj.co_names, obj.co_varnames)
            name = obj.__name__ if isinstance(obj, ModuleType) else getattr(obj, "__module__", "")
            modules.add(str(name))
            recipe = super().reducer_override(obj)
            if isinstance(obj, type) and recipe is not NotImplemented and len(recipe) > 2:
                return recipe[0], recipe[1][:-2], *recipe[2:]  # less the random id of a class
            return recipe

    pickled = io.BytesIO()
    Recorder(pickled).dump(code)
    parts = {f"{package}.{word}" for package in filter(_file, words) for word in words}
    return pickled.getvalue(), modules | words | parts


def _file(module: str) -> Path | None:
    """Where a module is, found without importing it or its packages."""
    top, *parts = module.split(".")
    spec = getattr(sys.modules.get(top), "__spec__", None) or PathFinder.find_spec(top)
    files = [Path(spec.origin)] if spec and spec.origin and not parts else []
    for folder in (spec and parts and spec.submodule_search_locations) or []:
        files += [Path(folder, *parts, "__init__.py"), Path(folder, *parts).with_suffix(".py")]
    return next((file for file in files if file.is_file()), None)


@functools.cache
def _imports(source: bytes, package: str) -> set[str]:
    """Every name in the import statements of `source` that may be a module."""
    names: set[str] = set()
    with suppress(SyntaxError):  # a file in mid-edit; its digest has changed in any case
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    names |= {alias.name, alias.asname or alias.name.partition(".")[0]}
            elif isinstance(node, ast.ImportFrom):
                parent = package.rsplit(".", node.level - 1)[0] if node.level else None
                base = ".".join(filter(None, [parent, node.module]))
                names |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
    return names
