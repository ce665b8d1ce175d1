"""A package's public names, without the wait for the modules behind those that are not used."""

from collections.abc import Callable, Mapping
from importlib import import_module


def loaded_on_use(package: str, modules: Mapping[str, str]) -> Callable[[str], object]:
    """The package's `__getattr__`, given the module of each name."""

    def attribute(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return attribute
