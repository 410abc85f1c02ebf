"""The commands that question a saved network."""

COMMANDS: tuple[str, ...] = ()
