"""What each thing that was seen adds to an answer."""

from typing import Any

from fastbn._model.distribution import Distribution, largest_error
from fastbn._model.questions.answers import Explanation
from fastbn._model.questions.case import Case
from fastbn._model.questions.posteriors import posterior


def explain(case: Case, target: str) -> Explanation:
    """For each observed variable, the answer less the one without that variable."""
    whole = posterior(case, target)
    changes, answers = Explanation(), [whole]
    if case.model.lagged:
        case.notes.append("Lagged variables are held at their values, and not explained as findings.")
    for node in dict.fromkeys(case.witnesses.get(name, name) for name in case.seen):
        others = {name: value for name, value in case.seen.items() if case.witnesses.get(name, name) != node}
        rest: Any = posterior(case.seeing(others), target)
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
