"""A given network as the truth behind the study's data."""

import hashlib
import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fastbn._runtime.errors import InputError, LimitError
from fastbn.experiment._trials.plan import Floats, marginal_cells
from fastbn.experiment._trials.search import MOST_NODES, Masks

if TYPE_CHECKING:
    from fastbn._graph.dag import DAG
    from fastbn._model.model import Model

MOST_TRUE_NODES = 32  # parent masks are 32-bit
MOST_JOINT_STATES = 1 << 20


@dataclass(frozen=True, eq=False)
class Truth:
    """Variables are numbered in the order of their names, so the order in the file cannot matter."""

    name: str
    model: "Model"

    @classmethod
    def of(cls, network: object) -> "Truth":
        """From a path or a `Network`."""
        from fastbn._formats.files import read_model
        from fastbn._model.model import Model

        if isinstance(network, str | os.PathLike):
            truth = cls(Path(network).name, read_model(network))
        elif isinstance(model := getattr(network, "_model", None), Model):
            truth = cls("a given network", model)
        else:
            raise InputError(f"network must be a Network or the path of one, not {network!r}.")
        if not 1 <= len(truth.variables) <= MOST_TRUE_NODES:
            raise LimitError(
                f"The study proves the best DAG in every trial, so it takes networks of 1 to "
                f"{MOST_TRUE_NODES} variables, but {truth.name} has {len(truth.variables):,}."
            )
        return truth

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(sorted(self.model.dag.nodes))

    @cached_property
    def arities(self) -> tuple[int, ...]:
        return tuple(self.model.tables[variable].shape[-1] for variable in self.variables)

    @property
    def is_small(self) -> bool:
        """Whether the batched kernels can hold its joint table. A larger one is sampled row by row."""
        return (
            len(self.arities) <= MOST_NODES
            and math.prod(self.arities) <= MOST_JOINT_STATES
            and marginal_cells(self.arities) <= 3**MOST_NODES
        )

    @cached_property
    def joint(self) -> Floats:
        """One row of joint probabilities, with the first variable changing fastest."""
        last = len(self.variables) - 1
        joint = np.ones(self.arities[::-1])
        for child in self.variables:
            axes = [last - self.variables.index(v) for v in (*self.model.dag.parents(child), child)]
            table = self.model.tables[child]
            joint *= np.moveaxis(
                table.reshape(table.shape + (1,) * (joint.ndim - table.ndim)), range(len(axes)), axes
            )
        row: Floats = (joint / joint.sum()).reshape(1, -1)
        return row

    def masks(self, dag: "DAG") -> Masks:
        """One row of parent masks."""
        bits = {variable: 1 << position for position, variable in enumerate(self.variables)}
        return np.array([[sum(bits[p] for p in dag.parents(child)) for child in bits]], dtype=np.uint32)

    def digest(self) -> str:
        """Tells this network from any other, whatever its file is called."""
        digest = hashlib.sha256(repr(self.arities).encode() + self.masks(self.model.dag).tobytes())
        for variable in self.variables:
            digest.update(self.model.tables[variable].tobytes())
        return digest.hexdigest()
