"""One child's parent sets, a size at a time, pruned by bounds that hold for all supersets.

A score is fit - cost. The fit is the family's cell terms less its parents' cell terms. Both rise as parents
are added, and the fit never passes its `ceiling`, the fit given every other variable. So a set is dead,
with all its supersets, once ceiling - cost cannot beat one of its subsets. For BIC this is the rule of
de Campos, Scanagatta, Corani and Zaffalon (arXiv 1707.06194), whose entropy rule for the added parent is
used too. BDeu's bound is -log(arity) for each non-empty cell (de Campos and Ji, JMLR 2011).
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, flag_of
from fastbn._scores.parent_sets.scored_sets cimport ScoredSets, as_arrays, keep
from fastbn._scores.counting.partition cimport Partition
from fastbn._runtime.platform cimport stopped
from fastbn._scores.counting.scorer cimport Scorer
from fastbn._runtime.set_index cimport insert_sorted
from fastbn._scores.counting.set_sums cimport SetSums
from fastbn._scores.terms cimport CELLS_BOUND, ENTROPY_BOUND


cdef struct Node:
    int prefix  # the set without its last optional parent, in the level before
    int last
    double best  # the best score among its subsets, and once scored, itself
    # Before scoring: the parents' cell terms at which one of them can no longer pay for itself.
    # After: those cell terms.
    double terms


@cython.final
cdef class ChildLevels:
    """Each level takes `propose`, `request`, the counting of what was requested, and `judge`."""

    cdef int child, size  # `size` optional parents in each live set
    cdef int rule  # the score's bound
    cdef vector[int] required, optional
    cdef object _ceilings
    cdef const double* ceilings
    cdef vector[Node] live, proposed
    cdef vector[int] members  # live sets by size
    cdef vector[int] subsets  # live sets by size: the set without each member, in the level before
    cdef vector[int] first_child  # for each set of the level before, where its extensions start in `live`
    cdef ScoredSets found
    cdef readonly double best  # of the sets found
    cdef readonly double open_bound  # no set that is yet to be scored can pass it

    def __init__(self, Scorer scorer, int rule, int child, required, optional, ceilings):
        self.child, self.required, self.optional = child, required, optional
        self._ceilings, self.ceilings = ceilings, <const double*>address(ceilings, 8)
        self.rule = rule
        self.open_bound = self.ceilings[child]
        cdef Partition parents
        cdef double score
        with nogil:
            score = scorer.family(child, self.required.data(), self.required.size())
            self.best = score
            keep(&self.found, score, self.required.data(), self.required.size())
            scorer.splitter.divide(self.required.data(), self.required.size(), &parents, False)
            self.live.push_back(Node(0, -1, score, scorer.total_of(0, &parents) * scorer.grain))

    @property
    def found_sets(self):
        return self.found.scores.size()

    @property
    def proposals(self):
        return self.proposed.size()

    @property
    def bytes(self):
        nodes = self.live.capacity() + self.proposed.capacity()
        ints = self.members.capacity() + self.subsets.capacity() + self.found.members.capacity()
        return sizeof(Node) * nodes + 4 * ints + 12 * self.found.scores.capacity()

    def parent_sets(self):
        return as_arrays(&self.found)

    def propose(self, Scorer scorer, Py_ssize_t most, flag):
        """List the next level's sets whose subsets all live. False if stopped, or if they pass `most`."""
        cdef const int32_t* stop = flag_of(flag)
        cdef Py_ssize_t index
        cdef bint is_whole = True
        cdef vector[int] cursors = [0] * self.size
        cdef double bound = -INFINITY
        with nogil:
            for index in range(<Py_ssize_t>self.live.size()):
                if stopped(stop) or <Py_ssize_t>self.proposed.size() > most:
                    is_whole = False
                    break
                self._propose_from(scorer, index, cursors.data(), &bound)
        if is_whole:
            self.open_bound = bound
        return is_whole

    cdef int _propose_from(
        self, Scorer scorer, Py_ssize_t index, int* cursors, double* bound
    ) except -1 nogil:
        cdef int j, x, choice, end, size = self.size, arity = 0
        cdef const int* members = self.members.data() + index * size
        cdef const int* subsets = self.subsets.data() + index * size
        cdef Node* node = &self.live[index]
        cdef Node* other
        cdef Node new
        cdef double cost = 0, q = scorer.cells_of(members, size)
        q *= scorer.cells_of(self.required.data(), self.required.size())
        cdef double old_cost = scorer.penalty(q, self.child), ceiling = self.ceilings[self.child]
        for j in range(size):
            cursors[j] = self.first_child[subsets[j]]
        end = self.first_child[node.prefix + 1] if size else self.optional.size()
        for choice in range(index + 1 if size else 0, end):
            x = self.live[choice].last if size else self.optional[choice]
            if scorer.records.arity[x] != arity:
                arity = scorer.records.arity[x]
                cost = scorer.penalty(q * arity, self.child)
            if ceiling - cost <= node.best + scorer.tolerance:
                break  # arities only rise
            new = Node(index, x, node.best, node.terms + self.ceilings[x] - (cost - old_cost))
            for j in range(size):
                end = self.first_child[subsets[j] + 1]
                while cursors[j] < end and self.live[cursors[j]].last < x:
                    cursors[j] += 1
                if cursors[j] == end or self.live[cursors[j]].last != x:
                    break
                other = &self.live[cursors[j]]
                new.best = max(new.best, other.best)
                new.terms = min(
                    new.terms,
                    other.terms + self.ceilings[members[j]] - cost + cost / scorer.records.arity[members[j]],
                )
            else:
                if ceiling - cost > new.best + scorer.tolerance:
                    self.proposed.push_back(new)
                    bound[0] = max(bound[0], ceiling - cost)
        return 0

    cdef int _parents_of(self, Node* node, int* parents, int* scratch) noexcept nogil:
        """A proposal's parents, rising."""
        cdef int j, v, size = self.size + 1
        for j in range(self.size):
            parents[j] = self.members[<size_t>node.prefix * self.size + j]
        parents[self.size] = node.last
        for v in self.required:
            size = insert_sorted(parents, size, v, scratch)
            for j in range(size):
                parents[j] = scratch[j]
        return size

    cdef bint _has_idle_parent(self, Scorer scorer, Node* node, const int64_t* sums) noexcept nogil:
        return self.rule == ENTROPY_BOUND and sums[0] * scorer.grain >= node.terms - scorer.tolerance

    def request(self, Scorer scorer, SetSums known, SetSums batch, flag):
        """Ask `batch` for the sums that the proposals need and `known` lacks."""
        cdef const int32_t* stop = flag_of(flag)
        cdef vector[int] parents = vector[int](self.size + self.required.size() + 2), family = parents
        cdef Py_ssize_t index, kept = 0
        cdef const int64_t* given
        cdef int size
        with nogil:
            for index in range(<Py_ssize_t>self.proposed.size()):
                if stopped(stop):
                    break
                size = self._parents_of(&self.proposed[index], parents.data(), family.data())
                given = known.find(parents.data(), size)
                if given == NULL:
                    batch.request(parents.data(), size)
                elif self._has_idle_parent(scorer, &self.proposed[index], given):
                    continue
                batch.request(family.data(), insert_sorted(parents.data(), size, self.child, family.data()))
                self.proposed[kept] = self.proposed[index]
                kept += 1
            self.proposed.resize(kept)

    def judge(self, Scorer scorer, SetSums known, SetSums batch, bint is_last, flag):
        """Score the proposals. Those that beat their subsets are found; those not dead are the new level."""
        cdef const int32_t* stop = flag_of(flag)
        cdef vector[int] parents = vector[int](self.size + self.required.size() + 2), family = parents
        cdef Py_ssize_t index, kept = 0
        cdef const int64_t* given
        cdef const int64_t* joint
        cdef Node node
        cdef int size, column = scorer.configuration_column[self.child]
        cdef double q, score, bound
        # A cell with less than a whole row in it can cost less than log(arity).
        cdef double cell_cost = log(scorer.records.arity[self.child]) if scorer.records.unit == 1 else 0
        with nogil:
            for index in range(<Py_ssize_t>self.proposed.size()):
                if stopped(stop):
                    break
                node = self.proposed[index]
                size = self._parents_of(&node, parents.data(), family.data())
                given = known.find(parents.data(), size)
                if given == NULL:
                    given = batch.find(parents.data(), size)
                if self._has_idle_parent(scorer, &node, given):
                    continue
                insert_sorted(parents.data(), size, self.child, family.data())
                joint = batch.find(family.data(), size + 1)
                q = scorer.cells_of(parents.data(), size)
                score = scorer.combine(self.child, q, joint[0], given[column])
                if score > node.best + scorer.tolerance:
                    node.best = score
                    self.best = max(self.best, score)
                    keep(&self.found, score, parents.data(), size)
                if self.rule == CELLS_BOUND:
                    bound = min(self.ceilings[self.child], -cell_cost * joint[1])
                else:
                    bound = self.ceilings[self.child] + score - (joint[0] - given[0]) * scorer.grain
                if not is_last and bound > node.best + scorer.tolerance:
                    node.terms = given[0] * scorer.grain
                    self.proposed[kept] = node
                    kept += 1
            self.proposed.resize(kept)
            self._advance(stop)

    cdef int _advance(self, const int32_t* stop) except -1 nogil:
        cdef vector[int] members, subsets, first_child
        cdef vector[Node] nothing
        cdef int j, low, high, middle, size = self.size
        cdef size_t start
        cdef Node node
        members.reserve(self.proposed.size() * (size + 1))
        subsets.reserve(self.proposed.size() * (size + 1))
        first_child.resize(self.live.size() + 1)
        for node in self.proposed:
            if stopped(stop):
                return 0
            first_child[node.prefix + 1] += 1
            start = <size_t>node.prefix * size
            for j in range(size):
                low = self.first_child[self.subsets[start + j]]
                high = self.first_child[self.subsets[start + j] + 1]
                while high - low > 1:
                    middle = (low + high) // 2
                    if self.live[middle].last <= node.last:
                        low = middle
                    else:
                        high = middle
                members.push_back(self.members[start + j])
                subsets.push_back(low)
            members.push_back(node.last)
            subsets.push_back(node.prefix)
        for start in range(self.live.size()):
            first_child[start + 1] += first_child[start]
        self.members.swap(members)
        self.subsets.swap(subsets)
        self.first_child.swap(first_child)
        self.live.swap(self.proposed)
        self.proposed.swap(nothing)
        self.size += 1
        return 0


def best_fits(Scorer scorer, flag):
    """Each variable's fit given all the others, and the fit of the joint table. 0 where stopped."""
    cdef const int32_t* stop = flag_of(flag)
    cdef vector[double] fits = [0] * scorer.records.variables
    cdef vector[Partition] stack
    cdef double joint = 0
    cdef int v
    cdef int64_t whole
    with nogil:
        stack.resize(34)
        scorer.splitter.divide(NULL, 0, &stack[0], True)
        stack[1] = stack[0]
        for v in reversed(range(scorer.records.variables)):
            if not stopped(stop):
                scorer.splitter.refine(&stack[1], v, &stack[1], True)
        if not stopped(stop):
            whole = scorer.total_of(0, &stack[1])
            joint = (whole - scorer.total_of(0, &stack[0])) * scorer.grain
            leave_one_out(scorer, stack.data(), 0, scorer.records.variables, whole, fits.data(), stop)
    return fits, joint


cdef int leave_one_out(
    Scorer scorer, Partition* outside, int low, int high, int64_t whole, double* fits, const int32_t* stop
) except -1 nogil:
    """`outside` is the partition by all but variables `low` to `high`; halving needs n log n refinements."""
    cdef int v, half, middle = (low + high) // 2
    cdef Partition* source
    if high - low == 1:
        fits[low] = (whole - scorer.total_of(0, outside)) * scorer.grain
        return 0
    for half in range(2):
        source = outside
        for v in range(low if half else middle, middle if half else high):
            if stopped(stop):
                return 0
            scorer.splitter.refine(source, v, outside + 1, True)
            source = outside + 1
        leave_one_out(scorer, source, middle if half else low, high if half else middle, whole, fits, stop)
    return 0
