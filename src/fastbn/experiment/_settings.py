"""Everything that decides a study's results, checked before any work starts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

import numpy as np

from fastbn import __version__
from fastbn._runtime.checks import one_of, whole_number
from fastbn._runtime.errors import InputError, LimitError
from fastbn._scores.definitions import Score
from fastbn.experiment._enumeration import check_feasible
from fastbn.experiment._trials.search import MOST_NODES, MOST_SAMPLES, TIES, checked_method
from fastbn.experiment._truth import Truth

GENERATORS = ("dirichlet", "scaled", "independent", "network")
MOST_TRIALS = 10**9
MOST_SIZES = 100_000  # different sample sizes in one study
MOST_SAMPLED_ROWS = 10**7  # from a network that is too large for a joint table

_FORMAT = 1
_NUMBER = r"\d{1,18}(?:e\d{1,2})?"
_ITEM = re.compile(rf"({_NUMBER})(?:\s*[-–]\s*({_NUMBER})(:log)?)?", re.ASCII)


@dataclass(frozen=True, eq=False)
class Settings:
    nodes: tuple[int, ...]
    samples: tuple[int, ...]
    trials: int
    scores: dict[str, Score]  # by the name that was asked for
    generator: str
    ties: str
    seed: int
    exact: bool
    method: str
    max_parents: int | None
    truth: Truth | None

    @property
    def measures(self) -> tuple[str, ...]:
        return ("complexity", "kl", "shd", "query_cost") if self.generator == "network" else ("complexity",)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(combinations(self.scores, 2))

    def arities(self, nodes: int) -> tuple[int, ...]:
        return (2,) * nodes if self.truth is None else self.truth.arities

    def record(self) -> dict[str, Any]:
        """The content of settings.json. NumPy's version is there because its random streams may change."""
        return {
            "format": _FORMAT,
            "fastbn": __version__,
            "numpy": np.__version__,
            "nodes": list(self.nodes),
            "samples": list(self.samples),
            "trials": None if self.exact else self.trials,
            "scores": list(self.scores),
            "ess": next(iter(self.scores.values())).ess,
            "generator": self.generator,
            "max_parents": self.max_parents,
            "network": self.truth and self.truth.name,
            "network_sha256": self.truth and self.truth.digest(),
            "ties": self.ties,
            "seed": None if self.exact else self.seed,
            "exact": self.exact,
            "method": self.method,
        }


def checked_settings(
    *,
    nodes: object,
    samples: object,
    trials: object,
    scores: object,
    ess: object,
    generator: object,
    max_parents: object,
    network: object,
    ties: object,
    seed: object,
    exact: bool,
    method: object,
) -> Settings:
    default = "dirichlet" if network is None else "network"
    source = one_of("generator", default if generator is None else generator, GENERATORS)
    if network is not None and source != "network":
        raise InputError(f'The data come from either a given network or the generator "{source}", not both.')
    is_random_network = source == "network" and network is None
    if max_parents is not None and not is_random_network:
        raise InputError('max_parents limits the random networks of the generator "network", and needs it.')
    truth = None if network is None else Truth.of(network)
    if truth is None:
        node_counts = _numbers("nodes", (2, 3, 4) if nodes is None else nodes, MOST_NODES)
    else:
        node_counts = (len(truth.variables),)
        if nodes is not None and _numbers("nodes", nodes, MOST_SAMPLES) != node_counts:
            raise InputError(f"The study of {truth.name} has its {node_counts[0]} nodes. Leave nodes out.")
    parent_limit = whole_number("max_parents", 2 if max_parents is None else max_parents)
    settings = Settings(
        nodes=node_counts,
        samples=_numbers("samples", samples, MOST_SAMPLES),
        trials=whole_number("trials", trials, 1, MOST_TRIALS),
        scores={name: Score.named(name, ess) for name in _score_names(scores)},
        generator=source,
        ties=one_of("tie rule", ties, TIES),
        seed=whole_number("seed", seed),
        exact=bool(exact),
        method=checked_method(method, node_counts[-1]),
        max_parents=parent_limit if is_random_network else None,
        truth=truth,
    )
    if truth is not None and not truth.is_small:
        _check_large(settings, truth)
    if exact:
        if source == "scaled" or is_random_network:
            raise InputError(
                f'exact needs the probability of each count vector, which the generator "{source}" does not '
                'give. Use "dirichlet", "independent" or a given network.'
            )
        check_feasible([settings.arities(count) for count in node_counts], settings.samples)
    return settings


def _check_large(settings: Settings, truth: Truth) -> None:
    if settings.exact or settings.ties != "simplest" or settings.method != "subsets":
        raise LimitError(
            f"The joint table of {truth.name} is too large to hold, so each trial is learned from rows. "
            'That rules out exact, the tie rule "most-complex" and the method "exhaustive".'
        )
    if settings.samples[-1] > MOST_SAMPLED_ROWS:
        raise LimitError(
            f"The joint table of {truth.name} is too large to hold, so a trial can have at most "
            f"{MOST_SAMPLED_ROWS:,} samples, not {settings.samples[-1]:,}."
        )


def _score_names(scores: object) -> list[str]:
    names = scores.replace(",", " ").split() if isinstance(scores, str) else scores
    listed = list(names) if isinstance(names, Iterable) else []
    if not listed or not all(isinstance(name, str) for name in listed):
        raise InputError(f'scores must be a list of names such as "bayes,bic", not {scores!r}.')
    return listed


def _numbers(name: str, value: object, most: int) -> tuple[int, ...]:
    """Sorted and distinct, from a number, a list of numbers, or text such as "5-50,100"."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, str):
        value = (n for item in value.split(",") if item.strip() for n in _spelt(name, item.strip(), most))
    values = list(islice(value, MOST_SIZES + 1)) if isinstance(value, Iterable) else [value]
    if not values:
        raise InputError(f"{name} must hold at least one number.")
    if len(values) > MOST_SIZES:
        raise LimitError(
            f'{name} can hold up to {MOST_SIZES:,} numbers. For a wide range, write "10-1e6:log".'
        )
    return tuple(sorted({whole_number(name, number, 1, most) for number in values}))


def _spelt(name: str, item: str, most: int) -> Iterable[int]:
    match = _ITEM.fullmatch(item.lower())
    if match is None:
        raise InputError(
            f'{name} must be whole numbers from 1 to {most:,}, written like "4", "2,3,4", "5-50" or '
            f'"10-1000:log", not "{item}".'
        )
    low, high = (whole_number(name, int(float(end)), 1, most) for end in (match[1], match[2] or match[1]))
    if low > high:
        raise InputError(f'The range "{item}" of {name} runs backwards. Write "{high}-{low}".')
    if match[3]:
        ladder = (step * 10**power for power in range(len(str(high))) for step in (1, 2, 5))
        return [low, *(number for number in ladder if low < number < high), high]
    return range(low, high + 1)
