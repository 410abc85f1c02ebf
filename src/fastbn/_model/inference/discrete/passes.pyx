"""Exact inference without the GIL: for many rows, one after another, or for a single query."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint16_t, uint64_t
from libcpp.vector cimport vector

from fastbn._model.inference.discrete.arithmetic cimport LOG_MAX, first_largest
from fastbn._model.inference.discrete.buckets cimport NOBODY, UNKNOWN, Factors, BucketPlan
from fastbn._model.inference.discrete.messages cimport Messages, Sums
from fastbn._runtime.draws cimport next_word
from fastbn._runtime.platform cimport stopped


class TooLarge(Exception):
    """Its arguments are the cells of a row's tables, and those of its messages."""


cdef void covary(const double* entries, double* slopes, int arity, double* spare) noexcept nogil:
    """From the derivatives of a table's row by each entry alone to those with the rest in proportion.

    Where the rest is all 0, it varies evenly. The rest is summed, since 1 less an entry near 1 is inexact.
    """
    cdef double mass = 0, moment = 0, plain = 0, rest
    cdef int x
    for x in range(arity):
        spare[x], spare[arity + x] = mass, moment
        mass += entries[x]
        moment += entries[x] * slopes[x]
        plain += slopes[x]
    mass = moment = 0
    for x in reversed(range(arity)):
        if spare[x] + mass > 0:
            rest = (spare[arity + x] + moment) / (spare[x] + mass)
        else:
            rest = (plain - slopes[x]) / (arity - 1) if arity > 1 else slopes[x]
        mass += entries[x]
        moment += entries[x] * slopes[x]
        slopes[x] -= rest


@cython.final
cdef class Passes:
    """Rows `first` up to `last` of `codes`, which is variables × rows and holds 65535 for an unknown state.

    Each method writes those rows of its outputs, and of `log_totals`: the log-probability of the observed
    states if the plan needs the likelihood, and in any case -inf just for an impossible row, whose other
    outputs are left alone. A row past either limit raises TooLarge before anything is allocated for it.
    """

    cdef BucketPlan plan
    cdef Messages messages
    cdef const uint16_t[:, :] codes
    cdef double[::1] log_totals
    cdef const int32_t[::1] stop
    cdef Py_ssize_t first, last
    cdef double most_cells, most_message_cells
    cdef bint is_planned
    cdef vector[int] chosen

    def __init__(
        self,
        BucketPlan plan,
        const uint16_t[:, :] codes,
        double[::1] log_totals,
        Py_ssize_t first,
        Py_ssize_t last,
        double most_cells,
        double most_message_cells,
        const int32_t[::1] stop,
    ):
        if codes.shape[0] != plan.families.count or not 0 <= first <= last <= codes.shape[1]:
            raise ValueError("The codes must have a row for each variable, and the columns asked for.")
        self.plan = plan
        self.messages = Messages(plan)
        self.messages.stop = &stop[0]
        self.codes = codes
        self.log_totals = log_totals
        self.stop = stop
        self.first = first
        self.last = last
        self.most_cells = most_cells
        self.most_message_cells = most_message_cells

    def cells(self):
        """The total size of the first row's tables. Its plan is kept for the next call."""
        with nogil:
            self.load(self.first)
        return self.plan.cells

    def likelihoods(self):
        cdef Py_ssize_t row
        with nogil:
            for row in range(self.first, self.last):
                self.sum_out(row)

    def posteriors(self, double[:, ::1] joints):
        """The joint posterior of the plan's targets, whose own codes are ignored."""
        cdef Py_ssize_t row
        with nogil:
            for row in range(self.first, self.last):
                if self.sum_out(row):
                    self.messages.joint(&joints[row, 0])

    def expected_counts(self, const double[::1] weights, double[::1] counts):
        """Add each row's weight times each family's posterior to `counts`, laid out like the tables."""
        cdef Py_ssize_t row
        with nogil:
            for row in range(self.first, self.last):
                if self.sum_out(row):
                    self.messages.distribute(Sums(weights[row], NULL, &counts[0], NULL))

    def marginals(self, double[:, ::1] marginals):
        """The posterior of each unknown variable that is not barren, among all variables' states."""
        cdef Py_ssize_t row
        with nogil:
            for row in range(self.first, self.last):
                if self.sum_out(row):
                    self.find_marginals(&marginals[row, 0])

    def sensitivities(self, int state, double[:, ::1] slopes):
        """Of the posterior of the one target's `state` to each table entry. `slopes` starts at 0."""
        cdef Factors families = self.plan.families
        cdef vector[double] spare
        cdef Py_ssize_t row, start
        cdef int family, arity
        with nogil:
            for row in range(self.first, self.last):
                if self.sum_out(row):
                    self.messages.differentiate(state, &slopes[row, 0])
                    for family in range(families.count):
                        arity, start = families.arity[family], families.start[family]
                        spare.resize(2 * arity)
                        while self.plan.is_gathered[family] and start < families.start[family + 1]:
                            covary(&families.entries[start], &slopes[row, start], arity, spare.data())
                            start += arity

    def modes(self, const int[::1] banned, uint16_t[:, :] filled):
        """Each unknown variable's most probable state, other than its `banned` one (-1 for none)."""
        cdef vector[double] marginals = vector[double](self.plan.families.first_state.back())
        cdef double* marginal
        cdef Py_ssize_t row
        cdef size_t number
        cdef int variable
        with nogil:
            for row in range(self.first, self.last):
                if self.sum_out(row):
                    self.find_marginals(marginals.data())
                    for number in range(self.plan.buckets.size()):
                        variable = self.plan.buckets[number].variable
                        marginal = marginals.data() + self.plan.families.first_state[variable]
                        if banned[variable] != NOBODY:
                            marginal[banned[variable]] = -1
                        self.chosen[variable] = first_largest(marginal, self.plan.buckets[number].arity)
                    self.store(filled, row)

    def explanations(self, uint16_t[:, :] filled):
        """The jointly most probable states of the unknown variables. `log_totals` is of the filled row."""
        cdef Py_ssize_t row
        with nogil:
            for row in range(self.first, self.last):
                if self.load(row):
                    self.log_totals[row] = self.messages.collect(LOG_MAX)
                    if self.log_totals[row] > -INFINITY:
                        self.messages.decode(self.chosen.data(), NULL)
                        self.store(filled, row)

    def draws(self, uint64_t seed, Py_ssize_t each, uint16_t[:, :] filled):
        """`each` posterior draws a row, side by side in `filled`. Each row has its own random stream."""
        cdef Py_ssize_t row, column
        cdef uint64_t random, origin = next_word(&seed)
        with nogil:
            for row in range(self.first, self.last):
                if self.sum_out(row):
                    random = origin ^ <uint64_t>row
                    random = next_word(&random)
                    for column in range(row * each, (row + 1) * each):
                        if stopped(&self.stop[0]):
                            break
                        self.messages.decode(self.chosen.data(), &random)
                        self.store(filled, column)

    cdef int find_marginals(self, double* marginals) except -1 nogil:
        """The places of the variables that have no bucket are left alone."""
        cdef size_t number
        cdef int x
        for number in range(self.plan.buckets.size()):
            for x in range(self.plan.buckets[number].arity):
                marginals[self.plan.families.first_state[self.plan.buckets[number].variable] + x] = 0
        return self.messages.distribute(Sums(1, marginals, NULL, NULL))

    cdef bint sum_out(self, Py_ssize_t row) except -1 nogil:
        """Load the row and pass its messages up. False if it is impossible, or the work has been stopped."""
        if not self.load(row):
            return False
        self.log_totals[row] = self.messages.sum_out()
        return self.log_totals[row] > -INFINITY

    cdef bint load(self, Py_ssize_t row) except -1 nogil:
        """Read the row, and plan afresh unless it has the same unknowns as the one before."""
        cdef int* state = self.messages.state.data()
        cdef bint is_new = not self.is_planned
        cdef int variable, code
        if stopped(&self.stop[0]):
            return False
        for variable in range(self.plan.families.count):
            code = self.codes[variable, row]
            if self.plan.is_target[variable]:
                code = UNKNOWN
            elif code != UNKNOWN and code >= self.plan.families.arity[variable]:
                raise ValueError("A code is past its variable's states.")
            elif self.plan.families.arity[variable] == 1:
                code = 0
            is_new |= (code == UNKNOWN) != (state[variable] == UNKNOWN)
            state[variable] = code
        self.chosen = self.messages.state
        if is_new:
            self.is_planned = True
            self.plan.build(state, self.most_cells, &self.stop[0])
            if stopped(&self.stop[0]):
                return False
            if self.plan.cells > self.most_cells or self.plan.message_cells > self.most_message_cells:
                with gil:
                    raise TooLarge(self.plan.cells, self.plan.message_cells)
        return True

    cdef void store(self, uint16_t[:, :] filled, Py_ssize_t column) noexcept nogil:
        cdef int variable
        for variable in range(self.plan.families.count):
            filled[variable, column] = self.chosen[variable]


@cython.final
cdef class Query:
    """Small single queries, whose time would otherwise go on arrays and allocation. One thread at a time."""

    cdef BucketPlan plan
    cdef Messages messages
    cdef int32_t never

    def __init__(self, Factors families):
        self.plan = BucketPlan(families)
        self.messages = Messages(self.plan)
        self.messages.stop = &self.never

    def posterior(self, targets, dict known, forced, double most_cells):
        """As `Passes.posteriors`, as a list that is empty if the `known` states are impossible.

        None if the tables would have over `most_cells` cells.
        """
        cdef vector[double] joint
        cdef size_t cells = 1
        cdef int variable
        self.plan.ask(targets, (), forced, False)
        for variable in self.plan.targets:
            cells *= self.plan.families.arity[variable]
        self.messages.state.assign(self.plan.families.count, UNKNOWN)
        for variable in range(self.plan.families.count):
            if self.plan.families.arity[variable] == 1 and not self.plan.is_target[variable]:
                self.messages.state[variable] = 0
        for variable, state in known.items():
            self.messages.state[variable] = state
        with nogil:
            self.plan.build(self.messages.state.data(), most_cells, &self.never)
            if self.plan.cells <= most_cells and self.messages.sum_out() > -INFINITY:
                joint.resize(cells)
                self.messages.joint(joint.data())
        if self.plan.cells > most_cells:
            return None
        return joint
