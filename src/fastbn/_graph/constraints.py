"""What the user demands of a DAG."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG, edge_list
from fastbn._runtime.checks import whole_number
from fastbn._runtime.errors import InputError, suggestion


@dataclass(frozen=True)
class Constraints:
    """Checked constraints: `required` itself is a DAG that obeys them."""

    required: DAG
    forbidden: frozenset[Edge]
    tier: Mapping[str, int]
    max_parents: int | None

    @classmethod
    def checked(
        cls,
        variables: Sequence[str],
        required: object = (),
        forbidden: object = (),
        tiers: object = (),
        max_parents: object = None,
    ) -> "Constraints":
        must, must_not = edge_list("required", required), edge_list("forbidden", forbidden)
        tier = _tier_of_names(tiers)
        columns = set(variables)
        for source, names in (
            ("A required edge", [name for edge in must for name in edge]),
            ("A forbidden edge", [name for edge in must_not for name in edge]),
            ("A tier", list(tier)),
        ):
            for name in names:
                if name not in columns:
                    raise InputError(
                        f'{source} names "{name}", which is not a column of the table as it was read.'
                        + suggestion(name, variables)
                    )
        try:
            skeleton = DAG(must, variables)
        except InputError as error:
            raise InputError(str(error).replace("The edges", "The required edges", 1)) from None
        cap = None if max_parents is None else whole_number("max_parents", max_parents)
        constraints = cls(skeleton, frozenset(must_not), tier, cap)
        for parent, child in skeleton.edges:
            if (parent, child) in constraints.forbidden:
                raise InputError(f"The edge {parent} -> {child} is both required and forbidden.")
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
        return not is_backward and (parent, child) not in self.forbidden

    def fixes(self, parent: str, child: str) -> bool:
        """Whether an edge between the two could only point this way."""
        return parent in self.required.parents(child) or not self.allows(child, parent)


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
