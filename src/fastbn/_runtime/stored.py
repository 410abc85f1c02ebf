"""The base of every class that users may pickle."""

from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any, Self

State = dict[str, Any]


class Stored:
    """It is pickled as its kind, a version and a state, so that no pickle names a private module or class.

    A state holds plain values, arrays and other `Stored` objects. By default it has a dataclass's fields, or
    else the attributes. `fastbn._pickles` keeps the version, and migrates what earlier releases stored. It
    needs every class, so it is found by name.
    """

    __slots__ = ()

    def _state(self) -> State:
        if is_dataclass(self):
            return {own.name: getattr(self, own.name) for own in fields(self)}
        return {**vars(self), "items": dict(self)} if isinstance(self, dict) else dict(vars(self))

    @classmethod
    def _from_state(cls, state: State) -> Self:
        if is_dataclass(cls):
            return cls(**state)
        thing = cls.__new__(cls)
        vars(thing).update(state)
        if isinstance(thing, dict):
            thing.update(vars(thing).pop("items"))
        return thing

    def __reduce__(self) -> Any:
        return import_module("fastbn._pickles").reduced(self)

    def __setstate__(self, attributes: State) -> None:
        """Only a pickle from before states had versions comes this way."""
        vars(self).update(vars(import_module("fastbn._pickles.migrations").migrated(self, attributes)))
