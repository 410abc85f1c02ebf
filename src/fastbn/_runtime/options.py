"""Options that several calls take, written and explained once."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast, get_args

from fastbn._runtime.checks import one_of

_Call = TypeVar("_Call", bound=Callable[..., Any])


def options_of(source: Callable[..., Any]) -> Callable[[_Call], _Call]:
    """For a call that takes `**options: Unpack[...]`, whose keys are all keywords of `source`.

    Type checkers see them through the annotation. This shows them to `help()` and notebooks too, with their
    defaults and their entries under "Args:" in `source`. Any other keyword is refused by name.
    """

    def decorate(call: _Call) -> _Call:
        signature = inspect.signature(call)
        *own, rest = signature.parameters.values()
        keys = get_args(rest.annotation)[0].__optional_keys__ - signature.parameters.keys()
        shared = [option for name, option in inspect.signature(source).parameters.items() if name in keys]
        known = {option.name for option in (*own, *shared)}
        offered = [option.name for option in (*own, *shared) if option.kind == option.KEYWORD_ONLY]

        @wraps(call)
        def checked(*arguments: Any, **options: Any) -> Any:
            for name in options:
                if name not in known:
                    one_of("option", name, offered)
            return call(*arguments, **options)

        vars(checked)["__signature__"] = signature.replace(parameters=[*own, *shared])
        entries = re.finditer(r"(?m)^    (\w+): .*\n(?:        .*\n)*", f"{inspect.getdoc(source)}\n")
        added = "".join(entry[0] for entry in entries if entry[1] in keys)
        text = f"{inspect.getdoc(call)}\n"
        if "\nArgs:\n" not in text:
            text = re.sub(r"(?=\n[A-Z]\w+:\n)|\Z", "\nArgs:\n", text, count=1)
        checked.__doc__ = re.sub(r"\nArgs:\n(?:    .*\n)*", lambda args: args[0] + added, text)
        return cast(_Call, checked)

    return decorate
