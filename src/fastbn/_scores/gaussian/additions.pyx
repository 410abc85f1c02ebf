"""The moments of a family with each further discrete parent, for all of them at once.

A pass over the rows sums four products of columns by the states of every discrete variable. The sums are
kept, since a search goes on to families that share most of their columns. They have the same bits whichever
others were made beside them, so what a thread happens to keep changes no result.
"""

cimport cython

from fastbn._scores.gaussian.loops cimport add_by_groups
from fastbn._scores.gaussian.moments cimport centre

cdef enum:
    MOST_SUMS = 2_000_000  # for one family


@cython.final
cdef class Additions:
    """One thread's kept sums."""

    def __init__(self, Sample sample, double most_bytes):
        cdef size_t v
        self.sample, self.most_bytes = sample, most_bytes
        self.first_margin.push_back(0)
        for v in range(sample.codes.size()):
            self.first_margin.push_back(self.first_margin[v] + (sample.codes[v] != NULL) * sample.arity[v])

    cdef bint gather(
        self, vector[int]& variables, vector[int]& columns, vector[int]& further, vector[Moments]& out
    ) except -1 nogil:
        """As `Sample.gather` with each of `further`, though it rounds otherwise. False if too large."""
        cdef vector[Py_ssize_t] starts
        cdef Py_ssize_t i, j, v, margin, configuration, count
        cdef const double* sums
        cdef double* own
        if not self._look_up(variables, columns, starts, &count):
            return False
        cdef Py_ssize_t stride = starts.size()
        out.resize(further.size())
        for i in range(<Py_ssize_t>further.size()):
            v = further[i]
            out[i].sums.resize(count * self.sample.arity[v] * stride)
            out[i].configurations, out[i].stride = 0, stride
            for configuration in range(count):
                for margin in range(self.first_margin[v], self.first_margin[v + 1]):
                    sums = &self.kept[4 * (configuration * self.first_margin.back() + margin)]
                    if sums[starts[0]] > 0:
                        own = &out[i].sums[out[i].configurations * stride]
                        for j in range(stride):
                            own[j] = sums[starts[j]]
                        centre(own, columns.size() + 1)
                        out[i].configurations += 1
        return True

    cdef bint _look_up(
        self, vector[int]& variables, vector[int]& columns, vector[Py_ssize_t]& starts, Py_ssize_t* count
    ) except -1 nogil:
        """Where each entry of the packed triangle starts in `kept`, once those that are missing are made."""
        cdef vector[int] cell, key = variables, members = columns
        cdef vector[const double*] factors
        cdef Py_ssize_t i, j, side, number, size = variables.size(), width = columns.size() + 1
        cdef Py_ssize_t states = max(self.sample.first_state.back(), self.first_margin.back())
        if self.is_torn or 8.0 * self.kept.capacity() + 2 * self.keys.bytes() > self.most_bytes:
            self.keys.clear()
            self.starts.clear()
            self.configurations.clear()
            self.kept.clear()
            self.kept.shrink_to_fit()
        key.resize(size + 2, -1)
        number = self.keys.find(key.data(), size + 2)
        count[0] = self.sample.divide(variables, cell) if number < 0 else self.configurations[number]
        if <double>count[0] * states * (width * (width + 1) // 2) > MOST_SUMS:
            return False
        self.ones.resize(self.sample.records, 1)
        members.insert(members.begin(), -1)
        self.is_torn = True
        for i in range(width):
            for j in range(i + 1):
                key[size], key[size + 1] = members[i], members[j]
                number = self.keys.add(key.data(), size + 2)
                if number == <Py_ssize_t>self.starts.size():
                    side = factors.size() // 2
                    self.starts.push_back(
                        self.kept.size() + side // 4 * 4 * count[0] * self.first_margin.back() + side % 4
                    )
                    self.configurations.push_back(count[0])
                    for side in range(size, size + 2):
                        factors.push_back(self.ones.data())
                        if key[side] >= 0:
                            factors[factors.size() - 1] = self.sample.values + key[side] * self.sample.records
                starts.push_back(self.starts[number])
        if cell.empty() and not factors.empty():
            self.sample.divide(variables, cell)
        factors.resize((factors.size() + 7) // 8 * 8, self.ones.data())
        for i in range(0, <Py_ssize_t>factors.size(), 8):
            self._add_block(&factors[i], cell.data(), count[0])
        self.is_torn = False
        return True

    cdef int _add_block(self, const double** factors, const int* cells, Py_ssize_t count) except -1 nogil:
        """Sum by the joint states of each group of variables, and from those by each variable's own."""
        cdef Py_ssize_t v, j, configuration, place, end, margin, _low
        cdef Py_ssize_t states = self.sample.first_state.back(), start = self.kept.size()
        cdef const double* row
        cdef double* own
        self.joint.assign(4 * count * states + 4, 0)
        cdef double* joint = self.joint.data() + (-<size_t>self.joint.data() & 31) // 8  # aligned for stores
        add_by_groups(
            joint, factors, self.sample.weights, cells, self.sample.states.data(), self.sample.records,
            self.sample.first_state.size() - 1, states,
        )
        self.kept.resize(start + 4 * count * self.first_margin.back())
        for configuration in range(count):
            row = joint + 4 * configuration * states
            own = &self.kept[start + 4 * configuration * self.first_margin.back()]
            for v in range(<Py_ssize_t>self.sample.codes.size()):
                if self.sample.codes[v] == NULL:
                    continue
                place = self.sample.first_state[self.sample.group[v]]
                end = self.sample.first_state[self.sample.group[v] + 1]
                while place < end:
                    for margin in range(self.first_margin[v], self.first_margin[v + 1]):
                        for _low in range(self.sample.divisor[v]):
                            for j in range(4):
                                own[4 * margin + j] += row[4 * place + j]
                            place += 1
        return 0
