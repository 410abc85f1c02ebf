"""Show the API reference the options that `options_of` adds to a call, which its source does not list."""

import inspect
import pkgutil

import griffe


class LiveSignatures(griffe.Extension):
    def on_function_instance(self, *, func, **_):
        if not any(decorator.callable_path.endswith(".options_of") for decorator in func.decorators):
            return
        call = pkgutil.resolve_name(func.path)
        written = [own for own in func.parameters if own.kind != griffe.ParameterKind.var_keyword]
        added = [
            griffe.Parameter(name, kind=griffe.ParameterKind.keyword_only, default=repr(option.default))
            for name, option in inspect.signature(call).parameters.items()
            if name not in func.parameters
        ]
        func.parameters = griffe.Parameters(*written, *added)
        func.docstring.value = inspect.getdoc(call)
