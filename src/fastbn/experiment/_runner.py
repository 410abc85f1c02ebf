"""Running a study: cells are cut into blocks, and their answers are joined in a fixed order."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from fastbn._runtime.errors import note
from fastbn._runtime.files import PathLike
from fastbn._runtime.jobs import cluster, has_joblib_backend, run_jobs
from fastbn._runtime.workers import thread_count
from fastbn.experiment._blocks import Block, cell_blocks, cell_trials, is_learned_from_rows, plans, run_block
from fastbn.experiment._findings import findings_of
from fastbn.experiment._folder import Folder
from fastbn.experiment._moments import Cell, Moments
from fastbn.experiment._settings import Settings, checked_settings
from fastbn.experiment._study import Study
from fastbn.experiment._tables import differences_of, rows_of

if TYPE_CHECKING:
    from fastbn._network import Network


def run(
    *,
    nodes: int | Iterable[int] | str | None = None,
    samples: int | Iterable[int] | str = "5-50",
    trials: int = 1000,
    scores: Iterable[str] | str = ("bayes", "bic"),
    ess: float = 1,
    generator: str | None = None,
    max_parents: int | None = None,
    network: "PathLike | Network | None" = None,
    ties: str = "simplest",
    seed: int = 0,
    exact: bool = False,
    method: str = "subsets",
    threads: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    plots: bool = True,
    progress: bool = False,
) -> Study:
    """Find the best DAG of every trial under each score, and average its complexity d over the trials.

    With no arguments this is the paper's protocol. With a network behind the data, the KL divergence,
    Hamming distance and query cost are measured too.

    Args:
        nodes: counts of Boolean variables, such as `[3, 4]` or "2-6". By default 2, 3 and 4.
        samples: sample sizes, as numbers or as text: "5-50", "10,100" or "10-100000:log".
        trials: how many data sets are drawn for each node count and sample size.
        scores: any scores of discrete tables. All see the same data sets.
        ess: the equivalent sample size of "bdeu".
        generator: "dirichlet" (the default), "scaled", "independent", or "network", which draws a fresh
            network for each trial.
        max_parents: the most parents of a node in those random networks, 2 by default. The search has no cap.
        network: a Network, or its file, to sample from instead. It sets the nodes.
        ties: among DAGs that tie, take the "simplest" or the "most-complex".
        seed: a cell's result depends on the seed and that cell alone.
        exact: enumerate every count vector in place of random trials.
        method: "subsets" is dynamic programming. "exhaustive" scores every DAG, to the same effect.
        threads: by default, every core.
        scheduler: the address of a Dask scheduler to send the work to.
        out: a folder. Each cell is saved there as it finishes, and the same call resumes a run that was cut
            short. Without it, nothing is written.
        overwrite: start afresh, and replace the results in `out`.
        plots: whether figures are written to `out` too.
        progress: show a bar on standard error.

    Examples:
        >>> from fastbn import experiment
        >>> study = experiment.run(nodes=3, samples=[20], trials=200)
        >>> bayes, bic = study.rows
        >>> bayes.mean > bic.mean
        True
    """
    settings = checked_settings(
        nodes=nodes,
        samples=samples,
        trials=trials,
        scores=scores,
        ess=ess,
        generator=generator,
        max_parents=max_parents,
        network=network,
        ties=ties,
        seed=seed,
        exact=exact,
        method=method,
    )
    threads = thread_count(threads)
    with cluster(scheduler):
        folder = None if out is None else Folder(out, settings, overwrite)
        cells = _run_cells(settings, folder, threads, progress)
    rows, differences = rows_of(settings, cells), differences_of(settings, cells)
    study = Study(rows, differences, findings_of(settings, rows, differences), settings)
    if out is not None:
        study.save(out, plots=plots)
    return study


def _run_cells(
    settings: Settings, folder: Folder | None, threads: int, progress: bool
) -> dict[tuple[int, int], Cell]:
    wanted = {key: cell_trials(settings, *key) for key in product(settings.nodes, settings.samples)}
    cells = {} if folder is None else folder.saved_cells()
    missing = [key for key in wanted if key not in cells]
    if folder is not None and cells and missing:
        note(f"Resuming: {len(cells):,} of {len(wanted):,} cells are already in {folder.path}.")
    blocks = (block for key in missing for block in cell_blocks(settings, *key))
    unfinished: dict[tuple[int, int], Moments] = {}

    def gather(block: Block, moments: Moments) -> None:
        key = block.nodes, block.samples
        if key in unfinished:
            moments = unfinished.pop(key) + moments
        if moments.trials < wanted[key]:
            unfinished[key] = moments
        else:
            cells[key] = moments.cell(settings.exact)
            if folder is not None:
                folder.save_cell(*key, cells[key])
        advance(block.trials)

    with _progress_bar(progress, sum(wanted[key] for key in cells), sum(wanted.values())) as advance:
        if has_joblib_backend():
            run_jobs(run_block, blocks, gather, threads)
        elif is_learned_from_rows(settings):
            for block in blocks:  # `learn` has threads of its own, and answers Ctrl-C only in this one
                gather(block, run_block(block, np.zeros(1, dtype=np.int32), threads))
        else:
            for nodes in {nodes for nodes, _ in missing}:
                plans(settings, nodes)  # built here, where Ctrl-C is heard
            run_jobs(run_block, blocks, gather, threads)
    return cells


@contextmanager
def _progress_bar(wanted: bool, done: int, total: int) -> Iterator[Callable[[int], object]]:
    if not (wanted and sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(initial=done, total=total, unit=" trials", unit_scale=True, leave=False) as bar:
        yield bar.update
