"""Passing messages along a plan's buckets, for one row.

Only messages are stored. A bucket's product is formed one separator configuration at a time, whenever it
is needed. The way down differentiates the way up, which gives every marginal and every table entry's
derivative at once: Darwiche, "A differential approach to inference in Bayesian networks" (JACM 2003).

Nothing is rescaled. Every message entry is a probability, and so is its coefficient in its component's
total, so underflow changes that total by at most about 1e-308 an entry. A total far above that is exact;
otherwise the row is done again in logs, where nothing underflows and only an impossible row gives 0.
"""

cimport cython
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int64_t, uint64_t

from fastbn._model.inference.discrete.arithmetic cimport (
    LOG_MAX, LOG_SUM, SUM, Arithmetic, first_largest, inverse, nothing, plain, plus, times, total, unit
)
from fastbn._model.inference.discrete.buckets cimport NOBODY, UNKNOWN, Bucket, Input, BucketPlan
from fastbn._model.inference.discrete.walk cimport Walk, advance, product_at
from fastbn._runtime.draws cimport next_uniform
from fastbn._runtime.platform cimport stopped

cdef double SAFE_TOTAL = 1e-200


@cython.final
cdef class Messages:
    """Set `stop` and `state`, and build the plan. Once the stop flag is set, results mean nothing."""

    def __init__(self, BucketPlan plan):
        self.plan = plan
        self.families = plan.families
        self.state.resize(self.families.count)

    cdef double sum_out(self) except? 1 nogil:
        """The upward pass of sums. Returns the log of the row's total."""
        cdef double log_total = self.collect(SUM)
        return self.collect(LOG_SUM) if log_total == -INFINITY else log_total

    cdef double collect(self, Arithmetic arithmetic) except? 1 nogil:
        """The upward pass. Returns the log of the row's total, which in SUM is -inf if it is not safe."""
        cdef double log_total = 0, part
        cdef double* message
        cdef double* weights
        cdef Walk walk
        cdef const Bucket* bucket
        cdef int64_t configuration
        cdef size_t number
        cdef int family, arity, x
        self.arithmetic = arithmetic
        if self.upward.size() < self.plan.message_cells:
            self.upward.resize(<size_t>self.plan.message_cells)
        for family in self.plan.observed_families:
            log_total += self.families.logs[self.observed_entry(family)]
        for number in range(self.plan.buckets.size()):
            if log_total == -INFINITY:
                break
            bucket = &self.plan.buckets[number]
            message = self.upward.data() + bucket.message
            self.open(bucket, &walk)
            weights, arity = self.weights.data(), bucket.arity
            for configuration in range(bucket.size):
                if stopped(self.stop):
                    return -INFINITY
                if arithmetic == SUM:
                    part = 0
                    for x in range(arity):
                        part += product_at(walk, x, SUM)
                else:
                    for x in range(arity):
                        weights[x] = product_at(walk, x, arithmetic)
                    part = total(weights, arity, arithmetic)
                message[configuration] = part
                advance(walk)
            if bucket.width == 0 or bucket.variable == NOBODY:
                part = total(message, bucket.size, arithmetic)
                if arithmetic == SUM:
                    part = log(part) if part > SAFE_TOTAL else -INFINITY
                log_total += part
        return log_total

    cdef void joint(self, double* posterior) noexcept nogil:
        """After `sum_out`: the posterior of the targets."""
        if self.plan.targets.empty():
            posterior[0] = 1
            return
        cdef const Bucket* bucket = &self.plan.buckets[self.plan.target_bucket]
        cdef const double* message = self.upward.data() + bucket.message
        cdef double whole = total(message, bucket.size, self.arithmetic)
        cdef int64_t i
        for i in range(bucket.size):
            posterior[i] = message[i] / whole if self.arithmetic == SUM else exp(message[i] - whole)

    cdef int distribute(self, Sums sums) except -1 nogil:
        """After `sum_out`, with no targets: the downward pass, for the log of the row's total."""
        cdef const Bucket* bucket
        cdef size_t number
        cdef int family
        self.downward.assign(<size_t>self.plan.message_cells, nothing(self.arithmetic))
        for number in range(self.plan.buckets.size()):
            bucket = &self.plan.buckets[number]
            if bucket.width == 0:
                self.downward[bucket.message] = inverse(self.upward[bucket.message], self.arithmetic)
        if sums.counts:
            for family in self.plan.observed_families:
                sums.counts[self.observed_entry(family)] += sums.weight
        return self.descend(sums)

    cdef int differentiate(self, int chosen, double* derivatives) except -1 nogil:
        """After `sum_out`, with one target: add the derivatives of the posterior of its `chosen` state.

        That is a / (a + b), whose change is (b da - a db) / (a + b)^2. Logs hold no sign, so each of the
        two terms has a pass of its own.
        """
        cdef const Bucket* bucket = &self.plan.buckets[self.plan.target_bucket]
        cdef double whole = total(self.upward.data() + bucket.message, bucket.size, self.arithmetic)
        cdef double shares[2]
        cdef int x, term
        self.weights.resize(bucket.size)
        self.joint(self.weights.data())
        shares[0], shares[1] = -self.weights[chosen], 0
        self.weights[chosen] = 0
        shares[1] = total(self.weights.data(), bucket.size, SUM)
        for term in range(2):
            self.downward.assign(<size_t>self.plan.message_cells, nothing(self.arithmetic))
            for x in range(bucket.size):
                if (x == chosen) == term:
                    self.downward[bucket.message + x] = inverse(whole, self.arithmetic)
            self.descend(Sums(shares[term], NULL, NULL, derivatives))
        return 0

    cdef int descend(self, Sums sums) except -1 nogil:
        cdef const Bucket* bucket
        cdef Walk walk
        cdef int number
        for number in reversed(range(<int>self.plan.buckets.size())):
            bucket = &self.plan.buckets[number]
            self.open(bucket, &walk)
            if self.arithmetic == SUM:  # a constant, so that this loop is compiled apart, with no logs in it
                self.spread(bucket, walk, sums, SUM)
            else:
                self.spread(bucket, walk, sums, LOG_SUM)
        return 0

    cdef inline void spread(
        self, const Bucket* bucket, Walk walk, Sums sums, Arithmetic arithmetic
    ) noexcept nogil:
        """Pass the derivatives by the bucket's message on to its inputs.

        Each input gets the product of those before it and those after it. Nothing is divided, so an entry
        of 0 has its derivative too.
        """
        cdef const Input* inputs = self.plan.inputs.data() + bucket.first_input
        cdef const double* entries = self.table_entries()
        cdef const double* upward = self.upward.data()
        cdef const double* cell
        cdef double* downward = self.downward.data()
        cdef double* before = self.partials.data()
        cdef double* marginal = NULL
        cdef double above, product, after, others, zero = nothing(arithmetic)
        cdef int64_t configuration
        cdef int column, x, arity = bucket.arity
        if sums.marginals:
            marginal = sums.marginals + self.families.first_state[bucket.variable]
        for configuration in range(bucket.message, bucket.message + bucket.size):
            if stopped(self.stop):
                break
            above = downward[configuration]
            if above > zero and (sums.derivatives or upward[configuration] > zero):
                for x in range(arity):
                    product, after = unit(arithmetic), above
                    for column in range(walk.inputs):
                        before[column] = product
                        product = times(product, walk.cursors[column][x * walk.steps[column]], arithmetic)
                    if product == zero and not sums.derivatives:
                        continue
                    product = sums.weight * plain(times(product, above, arithmetic), arithmetic)
                    if marginal:
                        marginal[x] += product
                    for column in reversed(range(walk.inputs)):
                        cell = walk.cursors[column] + x * walk.steps[column]
                        others = times(before[column], after, arithmetic)
                        after = times(after, cell[0], arithmetic)
                        if inputs[column].family == NOBODY:
                            downward[cell - upward] = plus(downward[cell - upward], others, arithmetic)
                        elif sums.counts:
                            sums.counts[cell - entries] += product
                        elif sums.derivatives:
                            sums.derivatives[cell - entries] += sums.weight * plain(others, arithmetic)
            advance(walk)

    cdef int decode(self, int* chosen, uint64_t* random) except -1 nogil:
        """After `collect`: states for the unknown variables, the best in LOG_MAX and otherwise a draw."""
        cdef const Bucket* bucket
        cdef Walk walk
        cdef double* weights
        cdef double message
        cdef int number, place, column, state, x
        cdef int64_t configuration
        for number in reversed(range(<int>self.plan.buckets.size())):
            bucket = &self.plan.buckets[number]
            self.open(bucket, &walk)
            configuration, weights = 0, self.weights.data()
            for place in range(bucket.width):
                state = chosen[self.plan.separators[bucket.first_variable + place]]
                configuration = configuration * walk.digits[place].arity + state
                for column in range(bucket.inputs):
                    walk.cursors[column] += state * walk.strides[<size_t>place * bucket.inputs + column]
            for x in range(bucket.arity):
                weights[x] = product_at(walk, x, self.arithmetic)
            if self.arithmetic == LOG_MAX:
                chosen[bucket.variable] = first_largest(weights, bucket.arity)
                continue
            message = self.upward[bucket.message + configuration]
            for x in range(bucket.arity):
                weights[x] = weights[x] / message if self.arithmetic == SUM else exp(weights[x] - message)
            chosen[bucket.variable] = draw(weights, bucket.arity, next_uniform(random))
        return 0

    cdef inline int open(self, const Bucket* bucket, Walk* walk) except -1 nogil:
        """Start a walk at the first configuration of the bucket's separator."""
        cdef const Input* inputs = self.plan.inputs.data() + bucket.first_input
        cdef int column, place, variable
        if self.cursors.size() < <size_t>bucket.inputs:
            self.cursors.resize(bucket.inputs)
            self.partials.resize(bucket.inputs)
        if self.weights.size() < <size_t>bucket.arity:
            self.weights.resize(bucket.arity)
        if self.digits.size() < <size_t>bucket.width:
            self.digits.resize(bucket.width)
        walk.width, walk.inputs = bucket.width, bucket.inputs
        walk.cursors, walk.digits = self.cursors.data(), self.digits.data()
        walk.strides = self.plan.strides.data() + bucket.first_stride
        walk.steps = walk.strides + <size_t>bucket.width * bucket.inputs
        for place in range(bucket.width):
            variable = self.plan.separators[bucket.first_variable + place]
            walk.digits[place].state, walk.digits[place].arity = 0, self.families.arity[variable]
        for column in range(bucket.inputs):
            if inputs[column].family == NOBODY:
                walk.cursors[column] = self.upward.data() + self.plan.buckets[inputs[column].sender].message
            else:
                walk.cursors[column] = self.table_entries() + self.observed_entry(inputs[column].family)
        return 0

    cdef inline const double* table_entries(self) noexcept nogil:
        return &self.families.entries[0] if self.arithmetic == SUM else &self.families.logs[0]

    cdef inline int64_t observed_entry(self, int family) noexcept nogil:
        """The family's entry at the observed states, with its unknown members at their first."""
        cdef int64_t entry = self.families.start[family]
        cdef size_t place
        cdef int state
        for place in range(self.families.members[family].size()):
            state = self.state[self.families.members[family][place]]
            if state != UNKNOWN:
                entry += state * self.families.strides[family][place]
        return entry


cdef inline int draw(const double* probabilities, int count, double uniform) noexcept nogil:
    """Never a state of probability 0, however the sum rounds."""
    cdef int x, chosen = 0
    for x in range(count):
        if probabilities[x] > 0:
            chosen = x
            uniform -= probabilities[x]
            if uniform < 0:
                break
    return chosen
