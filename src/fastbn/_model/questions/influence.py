"""What an answer hangs on: each thing that was seen, and each that might be seen next."""

from typing import Any

import numpy as np

from fastbn._model.distribution import Distribution
from fastbn._model.questions.answers import Explanation, Information, largest_error
from fastbn._model.questions.case import Case
from fastbn._model.questions.posteriors import posterior


def explain(case: Case, target: str) -> Explanation:
    """For each observed variable, the answer less the one without that variable."""
    whole = posterior(case, target)
    changes, answers = Explanation(), [whole]
    if case.model.lagged:
        case.notes.append("Lagged variables are held at their values, and not explained as findings.")
    for node in dict.fromkeys(case.witnesses.get(name, name) for name in case.seen):
        rest: Any = posterior(case.without(node), target)
        answers.append(rest)
        if isinstance(whole, Distribution):
            changes[node] = whole.mean - rest.mean
        else:
            changes[node] = {label: chance - rest[label] for label, chance in whole.items()}
    if error := max(map(largest_error, answers)):
        case.notes.append(
            f"These are differences of sampled answers, with standard errors up to {error:.2g}."
        )
    return changes


def information(case: Case, target: str) -> Information:
    """I(T; X) is the mean, over the states t of the target, of the divergence of P(X | t) from P(X).

    So one pass for each state serves every X.
    """
    case.check_discrete("information")
    case.check_targets(nodes := case.answerable)
    engine, known = case.engine, case.known
    answer: Any = posterior(case, target)
    chances = np.array(list(answer.values()))
    states = np.flatnonzero(chances)
    codes = np.repeat(case.row(), len(states), axis=1)
    codes[engine.position[target]] = states
    given = engine.marginals(codes, list(case.forced))[0]
    together = chances[states, None] * given
    ratios = np.divide(given, together.sum(axis=0), out=np.ones_like(given), where=together > 0)
    nats = np.add.reduceat((together * np.log(ratios)).sum(axis=0), engine.first_states).clip(0).tolist()
    others = [(node, nats[engine.position[node]]) for node in nodes if node != target and node not in known]
    return Information(sorted(others, key=lambda pair: -pair[1]))
