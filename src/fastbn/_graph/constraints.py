"""What the user demands of a DAG."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG, edge_list
from fastbn._runtime.checks import whole_number
from fastbn._runtime.errors import InputError, suggestion


@dataclass(frozen=True)
class Constraints:
    """Checked constraints: `required` itself is a DAG that obeys them.

    `roots` and `sinks` include those that the table implies. `regimes` numbers the variables that experiments
    set, alike for those that were always set together.
    """

    required: DAG
    forbidden: frozenset[Edge]
    tier: Mapping[str, int]
    max_parents: int | None
    roots: frozenset[str] = frozenset()
    sinks: frozenset[str] = frozenset()
    regimes: tuple[tuple[str, int], ...] = ()

    @classmethod
    def checked(
        cls,
        variables: Sequence[str],
        required: object = (),
        forbidden: object = (),
        tiers: object = (),
        max_parents: object = None,
        roots: object = (),
        sinks: object = (),
        why_absent: Callable[[str], str] | None = None,
    ) -> "Constraints":
        must, must_not = edge_list("required", required), edge_list("forbidden", forbidden)
        tier = _tier_of_names(tiers)
        columns, first, last = set(variables), name_list("roots", roots), name_list("sinks", sinks)
        for source, names in (
            ("A required edge", [name for edge in must for name in edge]),
            ("A forbidden edge", [name for edge in must_not for name in edge]),
            ("A tier", list(tier)),
            ("roots", first),
            ("sinks", last),
        ):
            for name in names:
                if name not in columns:
                    reason = (
                        why_absent(name) if why_absent else f"is not a variable.{suggestion(name, variables)}"
                    )
                    raise InputError(f'{source} names "{name}", which {reason}')
        try:
            skeleton = DAG(must, variables)
        except InputError as error:
            raise InputError(str(error).replace("The edges", "The required edges", 1)) from None
        cap = None if max_parents is None else whole_number("max_parents", max_parents)
        constraints = cls(skeleton, frozenset(must_not), tier, cap, frozenset(first), frozenset(last))
        for parent, child in skeleton.edges:
            if (parent, child) in constraints.forbidden:
                raise InputError(f"The edge {parent} -> {child} is both required and forbidden.")
            if child in first or parent in last:
                barred = f'"{child}" is a root' if child in first else f'"{parent}" is a sink'
                raise InputError(f"The edge {parent} -> {child} is required, but {barred}.")
            if not constraints.allows(parent, child):
                raise InputError(
                    f"The required edge {parent} -> {child} goes from a later tier to an earlier one."
                )
            if cap is not None and len(skeleton.parents(child)) > cap:
                count = len(skeleton.parents(child))
                raise InputError(f'"{child}" has {count} required parents, but max_parents is {cap}.')
        return constraints

    def allows(self, parent: str, child: str) -> bool:
        is_backward = parent in self.tier and child in self.tier and self.tier[parent] > self.tier[child]
        is_barred = child in self.roots or parent in self.sinks or (parent, child) in self.forbidden
        return not is_backward and not is_barred

    def fixes(self, parent: str, child: str) -> bool:
        """Whether an edge between the two could only point this way, or experiments tell which way it does.

        They do if some rows set just one end: Hauser and Buhlmann, "Characterization and greedy learning of
        interventional Markov equivalence classes of directed acyclic graphs" (2012).
        """
        is_told = self._regime.get(parent) != self._regime.get(child)
        return is_told or parent in self.required.parents(child) or not self.allows(child, parent)

    @cached_property
    def _regime(self) -> dict[str, int]:
        return dict(self.regimes)


def name_list(option: str, given: object) -> list[str]:
    """A list of names, or one name alone."""
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise InputError(f'{option} must be a list of names, such as ["A", "B"], not {given!r}.')
    return [given] if isinstance(given, str) else list(map(str, given))


def _tier_of_names(tiers: object) -> dict[str, int]:
    """A tier is a list of names, or one name alone."""
    if isinstance(tiers, str | set | Mapping) or not isinstance(tiers, Iterable):
        raise InputError(
            f'tiers must be a list of lists of names, such as [["A", "B"], ["C"]], not {tiers!r}.'
        )
    tier: dict[str, int] = {}
    for position, names in enumerate(tiers):
        for name in [names] if isinstance(names, str) or not isinstance(names, Iterable) else names:
            if tier.setdefault(str(name), position) != position:
                raise InputError(f'"{name}" is in two tiers.')
    return tier
