"""What a test of independence offers, and the search for sets that separate, which is written over that."""

from libc.math cimport INFINITY, log
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport flag_of
from fastbn._runtime.platform cimport stopped


cdef class Tester:
    """One thread's tests. A subclass is compiled and has its own `run`, or else has a method `p_value`."""

    cdef int run(self, Question question, Outcome* outcomes) except -1 nogil:
        with gil:
            given = [question.given[i] for i in range(question.size)]
            for i in range(question.count):
                outcomes[i].p_value = self.p_value(question.x, question.targets[i], given)
                outcomes[i].df = outcomes[i].rows = 1
                outcomes[i].strength = -outcomes[i].p_value
        return 0

    def outcomes(self, int x, vector[int] given, vector[int] targets, flag, double alpha=0):
        """For each target: (kind, statistic, df, p-value, rows, strength). Below `alpha`, p may be 0."""
        cdef vector[Outcome] found = vector[Outcome](targets.size())
        cdef Question question = Question(
            x, given.data(), given.size(), targets.data(), targets.size(), -log(alpha), flag_of(flag)
        )
        if question.count:
            with nogil:
                self.run(question, found.data())
        return [(own.kind, own.statistic, own.df, own.p_value, own.rows, own.strength) for own in found]

    def separate(
        self, int x, vector[int] pool, int size, vector[int] targets, vector[double] least_rows, double alpha,
        flag, int tried=0,
    ):
        """Try the sets of `size` members of `pool`, the earlier members first, but none within the first
        `tried`. Each is prepared once for all the targets that it may still separate from `x`.

        Returns {target: (p-value, set)}, and each target's least strength. A test that is void, or has under
        the target's `least_rows`, separates nothing.
        """
        cdef vector[int] places = range(size), given = places, asked, asked_at
        cdef vector[Outcome] found = vector[Outcome](targets.size())
        cdef vector[double] p_values = vector[double](targets.size(), 0)
        cdef vector[double] weakest = vector[double](targets.size(), INFINITY)
        cdef vector[vector[int]] sets = vector[vector[int]](targets.size())
        cdef Question question = Question(x, given.data(), size, NULL, 0, -log(alpha), flag_of(flag))
        cdef int i, t, left = targets.size(), members = pool.size()
        places[size - 1] = max(size - 1, tried)
        with nogil:
            while left and places[size - 1] < members and not stopped(question.flag):
                asked.clear()
                asked_at.clear()
                for i in range(size):
                    given[i] = pool[places[i]]
                for t in range(<int>targets.size()):
                    if not p_values[t] and not holds(given, targets[t]):
                        found[asked.size()].rows = -1
                        asked.push_back(targets[t])
                        asked_at.push_back(t)
                question.targets, question.count = asked.data(), asked.size()
                if question.count:
                    self.run(question, found.data())
                for i in range(question.count):
                    t = asked_at[i]
                    if (found[i].df > 0 or found[i].varies_apart) and found[i].rows >= least_rows[t]:
                        weakest[t] = min(weakest[t], found[i].strength)
                        if found[i].p_value > alpha:
                            p_values[t], sets[t] = found[i].p_value, given
                            left -= 1
                advance(places)
        return {targets[t]: (p_values[t], sets[t]) for t in range(<int>sets.size()) if p_values[t]}, weakest


cdef inline bint holds(const vector[int]& members, int v) noexcept nogil:
    cdef size_t i
    for i in range(members.size()):
        if members[i] == v:
            return True
    return False


cdef inline void advance(vector[int]& places) noexcept nogil:
    """To the next set in colexicographic order."""
    cdef size_t i = 0
    while i + 1 < places.size() and places[i] + 1 == places[i + 1]:
        places[i] = i
        i += 1
    places[i] += 1
