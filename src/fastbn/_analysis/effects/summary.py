"""From the estimates under each adjustment to one `Effect`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fastbn._analysis.effects.adjustment import Adjustment
from fastbn._analysis.effects.contrast import Contrast
from fastbn._analysis.effects.estimator import Adjusted, Estimate, are_near
from fastbn._analysis.effects.identification import Identification
from fastbn._analysis.effects.intervals import mixed_interval, robustness
from fastbn._analysis.effects.result import Effect
from fastbn._data.coded import CodedTable
from fastbn._runtime.wording import named

_POOR_OVERLAP = 0.8

Estimates = Sequence[Estimate | None]


def summarised(
    data: CodedTable,
    contrast: Contrast,
    by: str | None,
    found: Identification,
    answers: Mapping[Adjustment, Adjusted],
    level: float,
    replicates: int,
    seed: int,
) -> Effect:
    """`found` has `replicates`, or one that stands for all. The first of the `answers` is the commonest."""
    counts = Counter(name for own in found.readings if own for name in own.likeliest.fixed)
    order = {name: place for place, name in enumerate(data.variables)}
    fixed = sorted(
        (n for n in counts if counts[n] > len(found.readings) / 2),
        key=lambda n: (order.get(n, len(order)), n),
    )
    is_seen = _is_seen(data, contrast)
    zero = Effect(
        cause=contrast.cause,
        outcome=contrast.outcome,
        values=contrast.values,
        label=contrast.label,
        estimate=0.0,
        interval=(0.0, 0.0),
        level=level,
        no_path=found.no_path,
        undecided=found.undecided,
        replicates=replicates,
        samples=(0.0,) * replicates,
        seconds=0.0,
        notes=(),
        adjusted_for=tuple(fixed),
        overlap=float(is_seen),
        robustness=0.0,
        by=by,
        groups={},
    )

    def among(state: int | None) -> Effect | None:
        """The effect in a group, or in all the rows. None if some adjustment left the group too few."""
        sizes = {key: own.whole if state is None else own.groups.get(state) for key, own in answers.items()}
        if None in sizes.values():
            return None
        likeliest, drawn, wary = ([three and sizes[three[k]] for three in found.readings] for k in range(3))
        return _estimated(zero, likeliest, drawn, wary, found.backward, np.random.default_rng(seed))

    whole, notes = among(None) or zero, [*next((own.notes for own in answers.values()), ())]
    labels = () if by is None else data.codings[by].labels
    present = () if by is None else set(data.codes[data.variables.index(by)].tolist())
    tried = {label: among(state) for state, label in enumerate(labels) if state in present}
    if lacking := [label for label, own in tried.items() if own is None]:
        notes.append(f"Too few rows show both values of {contrast.cause} where {by} is {named(lacking)}.")
    groups = {label: replace(own, notes=_overlap_notes(own, is_seen)) for label, own in tried.items() if own}
    return replace(
        whole, groups=groups, notes=(*_overlap_notes(whole, is_seen), *data.notes, *notes, *found.notes)
    )


def _estimated(
    zero: Effect,
    likeliest: Estimates,
    drawn: Estimates,
    wary: Estimates,
    backward: float,
    random: np.random.Generator,
) -> Effect:
    """None is an effect that is known to be 0."""
    tail, unknown = (1 - zero.level) / 2, [own for own in likeliest if own]
    if len(unknown) <= tail * len(likeliest):
        return zero
    size = float(np.median([own.size if own else 0.0 for own in likeliest]))
    ends = [size]
    for estimates in (likeliest, drawn, wary):
        ends += mixed_interval([own for own in estimates if own], zero.level)
    if backward >= tail:
        ends.append(0.0)
    if zero.label is not None:
        size, *ends = np.clip([size, *ends], -1, 1).tolist()
    laws = np.resize([own[:3] if own else (0, 0, 1) for own in drawn], (zero.replicates, 3))
    overlap, bias_unit = np.median([(own.overlap, own.bias_unit) for own in unknown], axis=0).tolist()
    return replace(
        zero,
        estimate=size,
        interval=(min(ends), max(ends)),
        samples=tuple((laws[:, 0] + laws[:, 1] * random.standard_t(laws[:, 2])).tolist()),
        overlap=overlap,
        robustness=robustness(size, bias_unit),
    )


def _is_seen(data: CodedTable, contrast: Contrast) -> bool:
    """Whether rows have both settings of the cause, or lie near to them."""
    if (numbers := data.numbers.get(contrast.cause)) is None:
        return bool(np.isin(contrast.settings, data.codes[data.variables.index(contrast.cause)]).all())
    return are_near(numbers[~np.isnan(numbers)], contrast.settings)


def _overlap_notes(effect: Effect, is_seen: bool) -> tuple[str, ...]:
    if not is_seen:
        return (f"No overlap: no row is near one of the values of {effect.cause}. Give values that occur.",)
    if effect.overlap >= _POOR_OVERLAP:
        return ()
    return (
        f"{'Poor' if effect.overlap else 'No'} overlap: both values of {effect.cause} are plausible for "
        f"{effect.overlap:.0%} of the rows. For the others the effect rests on the model, which may err by "
        "more than the interval allows.",
    )
