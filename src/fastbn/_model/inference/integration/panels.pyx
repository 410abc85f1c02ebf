"""The integral of a density along one number, for each of many rows, by an adaptive Simpson's rule.

Positions are places on a grid, between which curves are interpolated. Panels are halved until none has an
error that matters. A peak may be far narrower than a panel, but then a residual passes its mode there.
"""

cimport cython
from libc.math cimport INFINITY, exp, fabs, floor, log
from libcpp.vector cimport vector

import numpy as np

BEND = 2.0  # a noise's log density is tabulated at even steps of z / (BEND + |z|), from -1 to 1

cdef enum:
    FIRST_PANELS = 32  # over the whole grid
    MOST_PANELS = 600

cdef double NOTHING = -1e300


cdef struct Point:
    double place, log_height, height, value


cdef struct Panel:
    int left, middle, right
    double mass, error


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double bounded_exp(double x) noexcept nogil:
    return 0 if x < -40 else exp(x if x < 600 else 600)


cdef inline double between(const double* curve, int cell, double share) noexcept nogil:
    return curve[cell] + share * (curve[cell + 1] - curve[cell])


@cython.final
cdef class Panels:
    """The log density is curve 0 plus some terms, and curve 1 is the value whose mean is wanted.

    `places`, `firsts` and `seconds` are rows × columns. There is a column for each of `noises`: its residual
    is first + second × the curve at its place. `peaks` has each one's mode, its log density there, and
    whether it is normal. The other columns are in runs, up to each of `ends`. A run adds the log of its
    curves' sum, weighted by the firsts, over that by the seconds.
    """

    cdef const double[:, ::1] curves, firsts, seconds, noises, peaks
    cdef const Py_ssize_t[:, ::1] places
    cdef const Py_ssize_t[::1] ends
    cdef int terms, cells, count
    cdef Py_ssize_t row
    cdef double bend, unit  # heights are in units of exp(unit)
    cdef vector[Point] points
    cdef vector[Panel] panels
    cdef vector[double] residuals, logs  # points × terms

    def __init__(self, curves, places, firsts, seconds, noises, peaks, ends):
        self.curves, self.places, self.firsts, self.seconds = curves, places, firsts, seconds
        self.noises, self.peaks, self.ends = noises, peaks, ends
        self.terms, self.cells, self.bend = len(noises), curves.shape[1] - 1, BEND
        self.points.resize(2 * MOST_PANELS + 1)
        self.panels.resize(MOST_PANELS)
        self.residuals.resize(self.points.size() * self.terms + 1)
        self.logs.resize(self.residuals.size())

    def integrals(
        self, const double[::1] lows, const double[::1] highs, const double[:, ::1] limits, double tolerance
    ):
        """For each row, between its two places: the log of the integral; the mean; the mean of the value when
        it is held within the row's two `limits`; and the share of the integral where that moves it.
        """
        found = np.zeros((self.places.shape[0], 4))
        cdef double[:, ::1] answers = found
        cdef Py_ssize_t row
        with nogil:
            for row in range(answers.shape[0]):
                self.row, answers[row, 0] = row, -INFINITY
                if 0 <= lows[row] < highs[row] <= self.cells:
                    self.divide(lows[row], highs[row], tolerance)
                    self.summarise(&limits[row, 0], &answers[row, 0])
        return found.T

    cdef void divide(self, double low, double high, double tolerance) noexcept nogil:
        cdef double step = <double>self.cells / FIRST_PANELS, total
        cdef int used = 0, before = 0, weighed = 0, k, last
        cdef Panel whole
        self.count, self.unit = 0, NOTHING
        last = self.add(low)
        while low < high:
            low = min(step * (floor(low / step) + 1), high)
            self.open(used, last, self.add(low))
            last, used = self.panels[used].right, used + 1
        while before < used:
            total, before = self.weigh(weighed, used), used
            weighed = self.count
            for k in range(before):
                whole = self.panels[k]
                if whole.error > tolerance * total and used < MOST_PANELS:
                    self.open(k, whole.left, whole.middle)
                    self.open(used, whole.middle, whole.right)
                    used += 1

    cdef void summarise(self, const double* limits, double* answers) noexcept nogil:
        cdef double total = 0, mass, held, sixth
        cdef int k, end
        cdef int[3] ends
        cdef const Point* point
        for k in range(self.count // 2):
            if self.panels[k].mass > 0:
                ends[0], ends[1], ends[2] = self.panels[k].left, self.panels[k].middle, self.panels[k].right
                sixth = (self.points[ends[2]].place - self.points[ends[0]].place) / 6
                for end in range(3):
                    point = &self.points[ends[end]]
                    mass = sixth * point.height * (4 if end == 1 else 1)
                    held = min(larger(point.value, limits[0]), limits[1])
                    total += mass
                    answers[1] += mass * point.value
                    answers[2] += mass * held
                    answers[3] += mass * (held != point.value)
        if self.unit > NOTHING and total > 0:
            answers[0] = self.unit + log(total)
            for k in range(1, 4):
                answers[k] /= total

    cdef inline void open(self, int k, int left, int right) noexcept nogil:
        """A mass of -1 marks it as not yet weighed."""
        cdef int middle = self.add((self.points[left].place + self.points[right].place) / 2)
        self.panels[k] = Panel(left, middle, right, -1, 0)

    cdef double weigh(self, int first, int used) noexcept nogil:
        """The total mass. The points from `first` on are new, and a far higher one changes the unit."""
        cdef double top = NOTHING, total = 0
        cdef int k
        for k in range(first, self.count):
            top = larger(top, self.points[k].log_height)
        if top > self.unit + 100:
            self.unit, first = top, 0
        for k in range(first, self.count):
            self.points[k].height = bounded_exp(self.points[k].log_height - self.unit)
        for k in range(used):
            if first == 0 or self.panels[k].mass < 0:
                self.judge(&self.panels[k])
            total += self.panels[k].mass
        return total

    cdef inline void judge(self, Panel* panel) noexcept nogil:
        """The error is Simpson's for the exponential of a parabola, times the most mass there may be."""
        cdef const Point *a = &self.points[panel.left]
        cdef const Point *m = &self.points[panel.middle]
        cdef const Point *b = &self.points[panel.right]
        cdef int highest = panel.left if a.log_height > b.log_height else panel.right
        cdef int left = panel.left * self.terms, middle = panel.middle * self.terms
        cdef int right = panel.right * self.terms, term
        cdef double width = b.place - a.place, rise = (b.log_height - a.log_height) ** 2
        cdef double bulge = fabs(m.log_height - (a.log_height + b.log_height) / 2)
        cdef double unseen = 0, mode, peak, most
        cdef const double* z = self.residuals.data()
        cdef const double* logs = self.logs.data()
        if m.log_height > self.points[highest].log_height:
            highest, unseen = panel.middle, bulge / 4
        for term in range(self.terms):
            mode, peak = self.peaks[term, 0], self.peaks[term, 1]
            if (z[left + term] > mode) != (z[middle + term] > mode) or (
                (z[right + term] > mode) != (z[middle + term] > mode)
            ):
                unseen += peak - logs[highest * self.terms + term]
                bulge += peak - larger(logs[middle + term], larger(logs[left + term], logs[right + term]))
        most = self.points[highest].height
        if unseen > 0:
            most = bounded_exp(self.points[highest].log_height + unseen - self.unit)
        panel.mass = width * (a.height + 4 * m.height + b.height) / 6
        panel.error = width * most * min((rise * (rise + 48 * bulge) + 192 * bulge * bulge) / 2880, 1)

    cdef inline int add(self, double place) noexcept nogil:
        """A new point, and its number."""
        cdef int cell = min(<int>place, self.cells - 1), steps = self.noises.shape[1] - 1, column, run, k
        cdef double share = place - cell, z, own, at, above, below, ratio = 1
        cdef double total = between(&self.curves[0, 0], cell, share)
        cdef const Py_ssize_t* places = &self.places[self.row, 0]
        cdef const double* firsts = &self.firsts[self.row, 0]
        cdef const double* seconds = &self.seconds[self.row, 0]
        for column in range(self.terms):
            z = firsts[column] + seconds[column] * between(&self.curves[places[column], 0], cell, share)
            own = self.peaks[column, 1] - z * z / 2
            if not self.peaks[column, 2]:
                at = (z / (self.bend + fabs(z)) + 1) * (steps / 2.0)
                k = <int>at if at < steps else steps - 1
                own = between(&self.noises[column, 0], k, at - k)
            self.residuals[self.count * self.terms + column] = z
            self.logs[self.count * self.terms + column] = own
            total += own
        column = self.terms
        for run in range(self.ends.shape[0]):
            above = below = 0
            while column < self.ends[run]:
                own = between(&self.curves[places[column], 0], cell, share)
                above += firsts[column] * own
                below += seconds[column] * own
                column += 1
            ratio *= above / below
            if ratio < 1e-40 or run == self.ends.shape[0] - 1:
                total, ratio = total + log(ratio), 1
        own = between(&self.curves[1, 0], cell, share)
        self.points[self.count] = Point(place, larger(total, NOTHING), 0, own)
        self.count += 1
        return self.count - 1
