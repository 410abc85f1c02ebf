"""The plan of bucket elimination for one pattern of observed variables.

Dechter, "Bucket elimination: a unifying framework for reasoning" (1999). Variables with no observed or
wanted descendant are barren and left out (Shachter 1986). Observed variables cut the rest into components,
each with an elimination order of its own. A plan does not depend on the observed values.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair

from fastbn._model.inference.discrete.elimination cimport Eliminator

cdef double MOST_CELLS = 1e18  # offsets must fit in 64 bits


@cython.final
cdef class Factors:
    """A network by numbers. `entries` holds the tables end to end, each in C order with the child last."""

    def __init__(self, arities, members, const double[::1] entries):
        cdef int variable, place
        cdef int64_t size, entry
        self.arity = arities
        self.members = members
        self.count = self.arity.size()
        self.strides.resize(self.count)
        self.holders.resize(self.count)
        self.has_zero.resize(self.count)
        self.start.push_back(0)
        self.first_state.push_back(0)
        for variable in range(self.count):
            size = 1
            self.strides[variable].resize(self.members[variable].size())
            for place in reversed(range(<int>self.members[variable].size())):
                self.strides[variable][place] = size
                size *= self.arity[self.members[variable][place]]
                self.holders[self.members[variable][place]].push_back(variable)
            self.start.push_back(self.start[variable] + size)
            self.first_state.push_back(self.first_state[variable] + self.arity[variable])
        if self.start.back() != entries.shape[0]:
            raise ValueError("The tables do not have the shapes of their families.")
        for variable in range(self.count):
            for entry in range(self.start[variable], self.start[variable + 1]):
                self.has_zero[variable] |= entries[entry] == 0
        self.entries = entries
        with np.errstate(divide="ignore"):
            self.logs = np.log(entries)


@cython.final
cdef class BucketPlan:
    """Buckets in the order of elimination, each with its inputs and their strides.

    `targets` are never eliminated: the message of bucket `target_bucket` is their joint table. `wanted`
    variables are not barren. A `forced` variable has lost its table and its parents, as in an intervention.
    Unless `needs_likelihood`, a component without a target matters only if it can make the row impossible.

    A bucket's `strides` have a row for each variable of its separator, then one for its own variable, and
    a column for each input.
    """

    def __init__(self, Factors families):
        self.families = families
        self.eliminator = Eliminator()
        self.bucket_of.resize(families.count)
        self.place_of.resize(families.count)
        self.mail.resize(families.count + 1)
        self.ask((), (), (), True)

    cpdef ask(self, targets, wanted, forced, bint needs_likelihood):
        """Set the question. Variables are given by number, and no target may come twice."""
        cdef int variable
        self.targets = targets
        self.needs_likelihood = needs_likelihood
        self.is_target.assign(self.families.count, False)
        for variable in self.targets:
            self.is_target[variable] = True
        self.wanted = self.is_target
        for variable in wanted:
            self.wanted[variable] = True
        self.forced.assign(self.families.count, False)
        for variable in forced:
            self.forced[variable] = True

    cdef int build(self, const int* state, double ceiling, const int32_t* stop) except -1 nogil:
        """Plan for the variables that are UNKNOWN in `state`. Check `message_cells` before use.

        It is infinite if a component's tables reach `ceiling` cells.
        """
        cdef int variable
        self.buckets.clear()
        self.separators.clear()
        self.inputs.clear()
        self.strides.clear()
        self.observed_families.clear()
        self.cells = self.message_cells = 0
        self.vertex_of.assign(self.families.count, NOBODY)
        self.is_gathered.assign(self.families.count, False)
        self.find_relevant(state)
        if not self.targets.empty():
            self.add_component(state, NOBODY, ceiling, stop)
        for variable in range(self.families.count):
            if self.is_relevant[variable] and state[variable] == UNKNOWN and not self.is_gathered[variable]:
                self.add_component(state, variable, ceiling, stop)
        for variable in range(self.families.count):
            if self.is_relevant[variable] and not self.is_gathered[variable]:
                if self.needs_likelihood or self.families.has_zero[variable]:
                    self.observed_families.push_back(variable)
        return 0

    cdef int find_relevant(self, const int* state) except -1 nogil:
        """Mark the tables of the observed and wanted variables, and of their ancestors."""
        cdef int variable, member
        self.is_relevant.assign(self.families.count, False)
        self.pending.clear()
        for variable in range(self.families.count):
            if not self.forced[variable] and (self.wanted[variable] or state[variable] != UNKNOWN):
                self.is_relevant[variable] = True
                self.pending.push_back(variable)
        while not self.pending.empty():
            variable = self.pending.back()
            self.pending.pop_back()
            for member in self.families.members[variable]:
                if not self.is_relevant[member] and not self.forced[member]:
                    self.is_relevant[member] = True
                    self.pending.push_back(member)
        return 0

    cdef int add_component(
        self, const int* state, int seed, double ceiling, const int32_t* stop
    ) except -1 nogil:
        """Add the buckets of the component of `seed`; NOBODY stands for the components of all the targets."""
        cdef int family, variable, vertex, first = self.buckets.size(), last, number
        cdef bint matters = self.needs_likelihood or seed == NOBODY
        self.gather(state, seed)
        for family in self.component:
            matters |= self.families.has_zero[family]
        if not matters:
            return 0
        self.cells += self.eliminator.solve(ceiling, stop)
        if self.cells >= MOST_CELLS:  # far too large to run, and the order may be incomplete
            self.message_cells = self.cells
            return 0

        last = first + self.eliminator.order.size()
        for variable in self.variables:
            self.bucket_of[variable] = last
        for number in range(first, last):
            self.bucket_of[self.variables[self.eliminator.order[number - first]]] = number
        for number in range(first, last + 1):
            self.mail[number].clear()
        for family in self.component:
            self.unknown_members(state, family)
            self.post(Input(family, NOBODY), last)

        for number in range(first, last):
            vertex = self.eliminator.order[number - first]
            self.list_separator(vertex)
            self.add_bucket(self.variables[vertex])
            if not self.scope.empty():
                self.post(Input(NOBODY, number), last)
        if seed == NOBODY:
            self.scope = self.targets
            self.add_bucket(NOBODY)
        return 0

    cdef int gather(self, const int* state, int seed) except -1 nogil:
        """Find the component's `variables` and its families, and give its moral graph to the eliminator."""
        cdef int variable, family
        cdef size_t i, explored = 0
        self.variables.clear()
        self.component.clear()
        self.eliminator.clear(self.targets.size() if seed == NOBODY else 0)
        if seed == NOBODY:
            for variable in self.targets:
                self.visit(variable)
        else:
            self.visit(seed)
        while explored < self.variables.size():
            variable = self.variables[explored]
            explored += 1
            for family in self.families.holders[variable]:
                if self.is_relevant[family] and not self.is_gathered[family]:
                    self.is_gathered[family] = True
                    self.component.push_back(family)
                    self.unknown_members(state, family)
                    for i in range(self.scope.size()):
                        self.scope[i] = self.visit(self.scope[i])
                    self.eliminator.add_clique(self.scope.data(), self.scope.size())
        return 0

    cdef int visit(self, int variable) except -1 nogil:
        """The variable's vertex, made on the first visit."""
        if self.vertex_of[variable] == NOBODY:
            self.vertex_of[variable] = self.eliminator.add_vertex(self.families.arity[variable])
            self.variables.push_back(variable)
        return self.vertex_of[variable]

    cdef int unknown_members(self, const int* state, int family) except -1 nogil:
        """Put them in `scope`."""
        cdef int member
        self.scope.clear()
        for member in self.families.members[family]:
            if state[member] == UNKNOWN:
                self.scope.push_back(member)
        return 0

    cdef int list_separator(self, int vertex) except -1 nogil:
        """Put it in `scope`, the last to be eliminated first, so that every message is read in long runs."""
        cdef int other
        cdef pair[int, int] ranked
        self.ranking.clear()
        for other in self.eliminator.neighbours[vertex]:
            ranked.second = self.variables[other]
            ranked.first = -self.bucket_of[ranked.second]
            self.ranking.push_back(ranked)
        sort(self.ranking.begin(), self.ranking.end())
        self.scope.clear()
        for ranked in self.ranking:
            self.scope.push_back(ranked.second)
        return 0

    cdef int post(self, Input table, int last) except -1 nogil:
        """Send a table over `scope` to the bucket of the first of its variables to be eliminated."""
        cdef int variable
        for variable in self.scope:
            last = min(last, self.bucket_of[variable])
        self.mail[last].push_back(table)
        return 0

    cdef int add_bucket(self, int variable) except -1 nogil:
        """The next bucket, with `scope` as its separator and its mail as its inputs."""
        cdef int number = self.buckets.size(), column, place, member
        cdef int64_t stride
        cdef int64_t* strides
        cdef Bucket bucket, sender
        cdef Input table
        cdef double size = 1
        bucket.variable = variable
        bucket.arity = 1 if variable == NOBODY else self.families.arity[variable]
        bucket.width = self.scope.size()
        bucket.inputs = self.mail[number].size()
        bucket.first_variable = self.separators.size()
        bucket.first_input = self.inputs.size()
        bucket.first_stride = self.strides.size()
        for place in range(bucket.width):
            self.separators.push_back(self.scope[place])
            self.place_of[self.scope[place]] = place
            size *= self.families.arity[self.scope[place]]
        if variable == NOBODY:
            self.target_bucket = number
            self.cells += size
        else:
            self.place_of[variable] = bucket.width
        bucket.message = <int64_t>min(self.message_cells, MOST_CELLS)
        bucket.size = <int64_t>min(size, MOST_CELLS)
        self.message_cells += size
        self.buckets.push_back(bucket)

        self.strides.resize(bucket.first_stride + <size_t>(bucket.width + 1) * bucket.inputs)
        for column in range(bucket.inputs):
            table = self.mail[number][column]
            self.inputs.push_back(table)
            strides = self.strides.data() + bucket.first_stride + column
            if table.family == NOBODY:
                sender = self.buckets[table.sender]
                stride = 1
                for place in reversed(range(sender.width)):
                    member = self.separators[sender.first_variable + place]
                    strides[self.place_of[member] * bucket.inputs] = stride
                    stride *= self.families.arity[member]
            else:
                for place in range(<int>self.families.members[table.family].size()):
                    member = self.families.members[table.family][place]
                    if self.vertex_of[member] != NOBODY:
                        stride = self.families.strides[table.family][place]
                        strides[self.place_of[member] * bucket.inputs] = stride
        return 0
