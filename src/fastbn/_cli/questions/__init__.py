"""The commands that question a saved network."""

COMMANDS = (
    "query",
    "probability",
    "explain",
    "information",
    "sensitivity",
    "sample",
    "update",
    "forecast",
    "unroll",
)
