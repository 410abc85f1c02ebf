"""Every labelled DAG on up to six nodes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.dag_table import enumerate_dags
from fastbn._runtime.checks import whole_number

MOST_NODES = 6  # 3,781,503 DAGs in 23 MB; seven nodes have 1.1e9


@cache
def dag_table(nodes: int) -> NDArray[np.uint8]:
    """A read-only DAGs x nodes array. Bit p of `table[dag, v]` says that p is a parent of v."""
    table = enumerate_dags(whole_number("The node count of the DAG table", nodes, 1, MOST_NODES))
    table.flags.writeable = False
    return table
