"""Cuts, means and ranges are stored with a network, so each is rounded until it is no row's own value.

A value that `FEWEST_ROWS` rows share is nobody's own. A column comes as its values in `rising` order. With
weights, each value comes once, beside its `totals` of weight and its count of `rows`; else those are None.
"""

from libc.float cimport DBL_MAX
from libc.math cimport fabs, floor, fmax, fmin, isfinite, isinf, isnan, log10, pow, rint

cdef enum:
    FEWEST = 3
    CUT_DIGITS = 6
    MEAN_DIGITS = 4  # of the distance between a bin's least and greatest value

FEWEST_ROWS = FEWEST

cdef double[4] CLOCK_STEPS = [1, 60, 3600, 86400]


def cuts_after(const double[::1] rising, const double[::1] rows, places, bint moments, bint centred=False):
    """For each place, a cut below the next value: the roundest number between, or the value if it is shared.

    `moments` are dates or times, in seconds. A `centred` cut is a value only if the next is 1 above it.
    """
    cdef Py_ssize_t place
    cdef double low, high
    cuts = []
    for place in places:
        low, high = rising[place], rising[place + 1]
        if is_shared(rising, rows, place) and is_short(low) and (not centred or high == low + 1):
            cuts.append(low + 0.0)  # never -0
        else:
            cuts.append(roundest_between(low, high, moments) + 0.0)
    return cuts


def summary(const double[::1] rising, const double[::1] totals, const double[::1] rows, cuts):
    """Of the finite values: each bin's mean, their span, and whether all are whole. None if there are none.

    A bin of few rows gets its middle for a mean.
    """
    cdef Py_ssize_t start = 0, end = rising.shape[0], place, number, count = len(cuts)
    cdef bint whole = True
    cdef double low, high, lower, upper, mean
    while start < end and isinf(rising[start]):
        start += 1
    while start < end and isinf(rising[end - 1]):
        end -= 1
    if start == end:
        return None
    for place in range(start, end):
        if rising[place] != floor(rising[place]):
            whole = False
            break
    low = moved_out(rising[start], rising[end - 1], -1, is_shared(rising, rows, start), whole)
    high = moved_out(rising[end - 1], rising[start], 1, is_shared(rising, rows, end - 1), whole)
    means = []
    for number in range(count + 1):
        lower = cuts[number - 1] if number else fmin(low, cuts[0]) if count else low
        upper = cuts[number] if number < count else fmax(high, lower)
        place = start
        while place < end and (rising[place] <= upper or number == count):
            place += 1
        mean = bin_mean(rising, totals, rows, start, place, lower, upper)
        means.append(fmin(fmax(mean, lower), upper) + 0.0)
        start = place
    return tuple(means), (low, high), whole


def span_around(double low, double high):
    """Round numbers just outside these two."""
    return moved_out(low, high, -1, False, False), moved_out(high, low, 1, False, False)


cdef bint is_shared(const double[::1] rising, const double[::1] rows, Py_ssize_t place) noexcept:
    cdef Py_ssize_t other, equal = 0
    if rows is not None:
        return rows[place] >= FEWEST
    for other in range(max(place - FEWEST + 1, 0), min(place + FEWEST, rising.shape[0])):
        equal += rising[other] == rising[place]
    return equal >= FEWEST


cdef bint is_short(double value) noexcept:
    return value == floor(value) or value == rounded(value, power_of(fabs(value)) - CUT_DIGITS + 1)


cdef double roundest_between(double low, double high, bint moments) noexcept:
    """`low` itself only if no round number parts the two."""
    cdef double middle, power, choice, cut = low
    cdef int step
    if isinf(high):
        high = low + fmax(fabs(low), 1)
    middle, power = low / 2 + high / 2, power_of(high - low)
    for step in range(-3, 4 if moments else 0):
        if step < 0:
            choice = rounded(middle, power + step + 2)
        else:
            choice = rint(middle / CLOCK_STEPS[step]) * CLOCK_STEPS[step]
        if low < choice < high:
            cut = choice
    return cut


cdef double bin_mean(
    const double[::1] rising,
    const double[::1] totals,
    const double[::1] rows,
    Py_ssize_t start,
    Py_ssize_t end,
    double least,
    double most,
) noexcept:
    cdef Py_ssize_t place
    cdef double mean = least / 2 + most / 2, total = end - start, count = end - start, power, brief
    if totals is not None:
        total = count = 0
        for place in range(start, end):
            total += totals[place]
            count += rows[place]
    if count >= FEWEST:
        mean, least, most = 0, rising[start], rising[end - 1]
        for place in range(start, end):
            mean += (1 if totals is None else totals[place]) / total * rising[place]
    if least == most:
        return least
    power = power_of(most - least) - MEAN_DIGITS + 1
    brief = rounded(rounded(mean, power - 4), power)  # twice, so that the order of summing decides no tie
    return brief if isfinite(brief) else mean


cdef double moved_out(double end, double other, double outward, bint shared, bint whole) noexcept:
    """One end of a range, moved away from the other by a tenth of their distance or less, but not past 0."""
    cdef double tenth = fmin(fabs(end - other if end != other else end), DBL_MAX) / 10
    cdef double power = power_of(fmax(tenth, whole))
    cdef double step = pow(10, power), moved
    step *= 5 if tenth >= 5 * step else 2 if tenth >= 2 * step else 1
    moved = rounded(rint(end / step) * step, power)
    if not ((moved - end) * outward > 0 or (moved == end and (shared or end == 0))):
        moved = rounded(moved + outward * step, power)
    return outward if isnan(moved) else fmin(fmax(moved, -DBL_MAX), DBL_MAX) + 0.0


cdef inline double power_of(double size) noexcept:
    """Of ten, at the first digit."""
    return floor(log10(size))


cdef inline double rounded(double value, double power) noexcept:
    """To a multiple of 10^power. A power of ten is exact only if it is whole, so a small one divides."""
    cdef double scale = pow(10, fabs(power))
    return rint(value * scale) / scale if power < 0 else rint(value / scale) * scale
