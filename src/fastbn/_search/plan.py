"""Which engines run, and on what budgets: pure functions of modelled costs, and never of the clock."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fastbn._scores.source import Cost, Levels, Source
from fastbn._search import tuning


@dataclass(frozen=True)
class Outlook:
    """What listing every parent set should cost, by one pass over all subsets and by rising size."""

    lattice: Cost
    levels: Cost
    variables: int  # that can have an edge
    counting_share: float = Source.counting_share

    @classmethod
    def of(cls, source: Source, levels: Levels, reached: Sequence[float] | None = None) -> "Outlook":
        families = levels.forecast(reached)
        cycles = sum(source.level_cycles(count, size + 1) for size, count in enumerate(families))
        widest = max(families, default=0) * tuning.BYTES_PER_FAMILY
        return cls(source.lattice_cost(), Cost(cycles, widest), sum(source.varies), source.counting_share)


@dataclass(frozen=True)
class Plan:
    """`cycles` pays for counting and for the proof. `cap_cycles` pays for proofs under caps on the way."""

    needs_full_search: bool  # before the proof
    by_lattice: bool
    cycles: float
    may_give_up: bool  # on a proof that is not on course
    cap_cycles: float | Literal["shared"] | None = None
    cheap_level: float = 0  # in cycles: no cap is proved before a level that costs less


def prefers_lattice(lattice: Cost, other_cycles: float, memory: float) -> bool:
    """Whether one pass over all subsets fits, and is cheaper than the other way."""
    return lattice.bytes <= memory and lattice.cycles < other_cycles


def plan_proof(outlook: Outlook, is_auto: bool, seconds: float, memory: float) -> Plan:
    """For the method "auto", which gives up on what is out of reach, or else "exact"."""
    allowance = seconds * tuning.CYCLES_PER_SECOND
    patience = min(allowance, tuning.PATIENT_CYCLES)
    by_lattice = prefers_lattice(outlook.lattice, outlook.levels.cycles, memory)
    counting = outlook.lattice if by_lattice else outlook.levels
    most = outlook.counting_share * (allowance if is_auto else patience)
    in_reach = counting.cycles <= most and counting.bytes <= memory
    # A proof soon finds the best of its own sets, so a long search first pays only if counting is slow.
    searches = not (in_reach and counting.cycles < min(most / 10, tuning.QUICK_COUNT_CYCLES))
    whole, aside = allowance if is_auto else math.inf, tuning.SHARE_FOR_CAPS * patience
    cheap = min(tuning.CHEAP_LEVEL_CYCLES, tuning.SHARE_FOR_CHEAP_LEVEL * allowance)
    if by_lattice and (in_reach or seconds == math.inf):
        return Plan(searches, True, whole - counting.cycles, is_auto)
    if not is_auto:  # the same steps under any limit, so that a longer one only goes further
        return Plan(searches, False, whole, False, None if seconds == math.inf else "shared", cheap)
    if not in_reach:
        return Plan(searches, False, aside, True, "shared")
    if outlook.variables <= tuning.SURE_VARIABLES:
        return Plan(searches, False, whole, True)
    return Plan(searches, False, whole, True, aside / 4)


def subset_favour(variables: int) -> float:
    """The subset search's cycles for each one of branch and cut."""
    return 0.02 if variables > tuning.LARGE_VARIABLES else 1.0


def head_start(variables: int, sets: int) -> float:
    """The cycles that the subset search gets before branch and cut begins."""
    return (
        0 if variables > tuning.LARGE_VARIABLES else tuning.HEAD_START + tuning.CYCLES_TO_START_A_SET * sets
    )


@dataclass(frozen=True)
class SubsetStep:
    """A sweep of some `width`, under `partitions` of the variables into pattern databases of `group`."""

    variables: int
    sets: int
    group: int

    @classmethod
    def choose(cls, variables: int, sets: int, group: int, memory: float) -> "SubsetStep":
        """The step with groups of this size, or else the one exact table where that costs little more."""
        step, whole = cls(variables, sets, group), cls(variables, sets, variables)
        if variables <= max(group, tuning.ALWAYS_WHOLE):
            return whole
        is_cheap = whole.cycles <= tuning.WHOLE_TABLE_FAVOUR * step.cycles
        return whole if is_cheap and whole.bytes <= memory and variables <= tuning.LARGEST_GROUP else step

    @property
    def is_exact(self) -> bool:
        return self.group == self.variables

    @property
    def partitions(self) -> int:
        return 1 if self.is_exact else tuning.PARTITIONS

    @property
    def width(self) -> int:
        return 1 << self.group

    @property
    def low_bits(self) -> int:
        """Blocks are large enough that scattering a child's sets costs no more than the block itself."""
        wanted = (self.sets // self.variables).bit_length() - 1
        return min(max(wanted, tuning.FEWEST_LOW_BITS), tuning.MOST_LOW_BITS, self.group)

    @property
    def cycles(self) -> float:
        sweeps = 0 if self.is_exact else self.width * self.variables / tuning.FILL * self.cycles_per_subset
        return self.table_cycles + sweeps

    @property
    def cycles_per_subset(self) -> float:
        return self.variables / 4 * (tuning.CYCLES_PER_EXPANSION + self.sets / self.variables / 50)

    @property
    def table_cycles(self) -> float:
        n, each = self.variables, self.sets / self.variables
        # About a tenth of a child's sets avoid the high bits of a block.
        block = 2**self.low_bits * tuning.CYCLES_PER_LOOKUP + each / 10 * tuning.CYCLES_PER_SCATTER
        table = 2 ** (self.group - self.low_bits) * self.group / 2 * block
        return float(self.partitions * (n // self.group * table + self.sets * tuning.CYCLES_PER_LOAD))

    @property
    def table_bytes(self) -> int:
        whole, rest = divmod(self.variables, self.group)
        entries = (whole << self.group) + (1 << rest)
        return self.sets * (8 + self.variables // 2) + self.partitions * (8 * entries + 24 * self.sets)

    @property
    def bytes_per_width(self) -> int:
        return 500 + 8 * self.variables

    @property
    def bytes(self) -> int:
        """With the narrowest sweep that is worth such tables."""
        return self.table_bytes + (1 if self.is_exact else self.width // 16) * self.bytes_per_width
