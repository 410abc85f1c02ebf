"""What programs can depend on: names, arguments, flags and JSON keys. It works on any release."""

import contextlib
import dataclasses
import inspect
import io
import json
from importlib import import_module
from itertools import chain
from typing import get_args

MODULES = ("fastbn", "fastbn.experiment", "fastbn.sklearn")


def public():
    """Each exported function and class, and each attribute that fastbn gives a class, by its full name."""
    for module in map(import_module, MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            yield f"{module.__name__}.{name}", thing
            if inspect.isclass(thing):
                for attribute in _attributes(thing):
                    yield f"{module.__name__}.{name}.{attribute}", getattr(thing, attribute, None)


def _attributes(kind):
    own = chain.from_iterable(vars(base) for base in kind.__mro__ if base.__module__.startswith("fastbn."))
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    fields += kind._get_param_names() if hasattr(kind, "get_params") else []  # an estimator's attributes
    # scikit-learn adds a set_*_request method to each of its subclasses.
    return sorted(name for name in {*own, *fields} if name[0] != "_" and not name.endswith("_request"))


def is_call(thing):
    return inspect.isfunction(thing) or inspect.ismethod(thing)


def surface():
    """One line for each name, each way to pass an argument, and each flag."""
    from fastbn._cli import _fastbn

    for name, thing in public():
        yield name
        if is_call(thing) or name.endswith((".DAG", ".NetworkClassifier")):
            yield from _arguments(name, thing)
    for name in _fastbn.list_commands(None):
        for option in _fastbn.get_command(None, name).params:
            flags = [flag for flag in (*option.opts, *option.secondary_opts) if flag.startswith("-")]
            yield from (f"fastbn {name} {flag}" for flag in flags)
        yield from (f"fastbn {name} {flag}" for flag in _fastbn.context_settings["help_option_names"])


def _arguments(name, call):
    for place, argument in enumerate(inspect.signature(call).parameters.values()):
        if argument.name == "self":
            continue
        if argument.kind in (argument.POSITIONAL_ONLY, argument.POSITIONAL_OR_KEYWORD):
            yield f"{name}({argument.name} at {place})"
        if argument.kind in (argument.POSITIONAL_OR_KEYWORD, argument.KEYWORD_ONLY):
            yield f"{name}({argument.name}=)"
        if argument.kind == argument.VAR_KEYWORD:
            yield from (f"{name}({key}=)" for key in get_args(argument.annotation)[0].__optional_keys__)


def json_keys(command):
    """The path of every key that the command prints with --json."""
    from fastbn._cli import main

    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main([*command.split(), "--json"])
    return sorted(set(_paths(json.loads(printed.getvalue()), "")))


def _paths(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from _paths(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _paths(inner, f"{path}[]")
