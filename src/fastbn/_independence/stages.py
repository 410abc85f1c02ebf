"""How a search by tests shares out its time, and what it says when a limit ends it."""

from fastbn._data.coded import CodedTable
from fastbn._runtime.wording import named

SEPARATING, ORIENTING = 0.7, 0.85  # the shares of the time limit at which these stages end


def limit_notes(untested: list[str], is_out_of_memory: bool, seconds: float) -> list[str]:
    cause = "the memory limit" if is_out_of_memory else f"the time limit of {seconds:g} s"
    return [f"Stopped at {cause}. Left untested: {'; '.join(untested)}."] if untested else []


def table_notes(data: CodedTable, given: set[str]) -> list[str]:
    """Where the tests say less than they seem to. `given` has the variables that they may hold fixed."""
    notes = []
    if binned := [name for name in data.states if name in given and data.codings[name].cuts is not None]:
        notes.append(
            f"Holding the bins of {named(binned, 5)} fixed does not hold the numbers fixed, so tests may "
            "find a dependence that is not there. Keep them as numbers, with continuous."
        )
    if any(is_set.any() and not is_set.all() for is_set in data.interventions.values()):
        notes.append("Each test leaves out the rows in which an experiment set one of its variables.")
    return notes
