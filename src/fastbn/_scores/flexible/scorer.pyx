"""The flexible kernels, as a scorer of families."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address
from fastbn._scores.family_scorer cimport FamilyScorer
from fastbn._scores.flexible.kernels cimport (
    Child,
    Families,
    LogisticFit,
    Member,
    RegressionFit,
    Sample,
    Shape,
    Variable,
)

from fastbn._scores.flexible.noise import even_and_odd, shapes


@cython.final
cdef class Structs:
    """A `Sample` as the kernels read it. All threads share it."""

    cdef Sample own
    cdef readonly object sample

    def __init__(self, sample):
        cdef Sample* own = &self.own
        self.sample = sample
        own.records, own.ones = len(sample.ones), <const double*>address(sample.ones, 8)
        own.price, own.edge_price, own.is_linear = sample.price, sample.edge_price, sample.is_linear
        own.walk_price, own.level_discount = sample.walk_price, sample.level_discount
        own.series = sample.series
        for weights in sample.weightings:
            own.weightings.push_back(<const double*>address(weights, 8))
            own.rows.push_back(weights.sum())
        for shape in shapes():
            own.shapes.push_back(
                Shape(
                    shape.skew, shape.tail, shape.degrees, shape.shift, shape.stretch, shape.log_constant,
                    shape.log_peak
                )
            )
        even, odd = even_and_odd()
        own.even, own.odd = <const double*>address(even, 8), <const double*>address(odd, 8)
        own.variables.resize(len(sample.arities))
        own.children.resize(len(sample.arities))
        for v in range(len(sample.arities)):
            self._fill_variable(&own.variables[v], v)
            self._fill_child(&own.children[v], sample.numbers.get(v), sample.classes.get(v))

    cdef int _fill_variable(self, Variable* variable, int v) except -1:
        variable.walk = self.sample.walks[v]
        variable.arity, variable.mass_column, variable.blank_column = self.sample.arities[v], -1, -1
        variable.is_series = v == self.sample.series
        if variable.arity:
            variable.codes = <const uint16_t*>address(self.sample.codes[v], 2)
            return 0
        basis = self.sample.bases[v]
        variable.width, variable.fine, variable.lines = basis.width, basis.fine, basis.lines
        variable.mass_column, variable.blank_column = basis.mass_column, basis.blank_column
        variable.columns = <const double*>address(basis.columns, 8)
        for place, bits in enumerate(basis.options):
            variable.options[place] = bits
        variable.rounding = self.sample.rounding_of(v)
        variable.wild, variable.held = basis.is_wild.nonzero()[0].tolist(), basis.held.ravel().tolist()
        return 0

    cdef int _fill_child(self, Child* child, numbers, classes) except -1:
        child.has_numbers, child.has_classes = numbers is not None, classes is not None
        if child.has_numbers:
            child.numbers.weighting = numbers.weighting
            for line in range(len(numbers.floors)):
                child.numbers.log_jacobian[line] = numbers.log_jacobians[line]
                child.numbers.floor[line] = numbers.floors[line]
                child.numbers.grain[line] = numbers.grains[line]
        if child.has_classes:
            child.classes.weighting, child.classes.seen = classes.weighting, classes.seen
            child.classes.count, child.classes.rare = len(classes.states), classes.arity - len(classes.states)
            child.classes.of_row = <const double*>address(classes.of_row, 8)
            child.classes.shares, child.classes.constant = classes.shares, classes.constant
        return 0


cdef list listed(vector[Member]& members):
    """Each after the constant: its variable, its column, and in a first column its slots and shares."""
    cdef size_t j
    cdef int variable, column
    found = []
    for j in range(1, members.size()):
        variable, column = (members[j].block.id - 1) // 2, members[j].column
        column += 0 if members[j].block.id % 2 else members[j].block.variable.width
        states = None if column else (members[j].block.slots, members[j].block.shares)
        found.append((variable, column, states))
    return found


@cython.final
cdef class FlexibleScorer(FamilyScorer):
    """One thread's scratch space. It keeps up to `most_bytes` of the sums that it has met."""

    cdef Structs structs
    cdef unique_ptr[Families] families

    def __init__(self, Structs structs, size_t most_bytes):
        self.structs, self.tolerance = structs, structs.sample.tolerance
        self.families.reset(new Families(structs.own, most_bytes))

    def fit(self, int child, parents):
        """The family's regression and its logistic regression, each as a dict or None."""
        cdef RegressionFit* numbers = &self.families.get().regression.best
        cdef LogisticFit* classes = &self.families.get().logistic.best
        cdef vector[Member]* members = &numbers.pooled.members
        cdef size_t j
        self.families.get().regression.keeps_coefficients = True
        try:
            self.family_score(child, parents)
        finally:
            self.families.get().regression.keeps_coefficients = False
        regression = logistic = None
        if self.structs.own.children[child].has_numbers:
            regression = {"parameters": numbers.parameters, "is_floored": False, "is_excluded": True}
        if regression and numbers.score > -INFINITY:
            regression |= {
                "is_floored": numbers.is_floored,
                "is_excluded": False,
                "members": listed(members[0]),
                "coefficients": [members[0][j].coefficient for j in range(members.size())],
                "separate": numbers.separate,
                "doubted": numbers.doubted,
                "target": numbers.pooled.target,
                "spreads": (numbers.spread, numbers.blank_spread),
                "size": numbers.size,
                "shape": numbers.noise.shape,
                "is_mirrored": numbers.noise.is_mirrored,
            }
        if self.structs.own.children[child].has_classes:
            logistic = {
                "parameters": classes.parameters,
                "is_table": classes.is_table,
                "members": listed(classes.members),
                "coefficients": classes.coefficients,
                "separate": classes.separate,
            }
        return regression, logistic

    def cycles_of(self, int child, parents):
        """The modelled cost of scoring one family."""
        cdef double before = self.cycles()
        self.family_score(child, parents)
        return round(self.cycles() - before)

    cdef double cycles(self) noexcept nogil:
        return self.families.get().cycles()

    cdef double family(self, int child, const int* parents, int size) except? -1 nogil:
        return self.families.get().score(child, parents, size, -INFINITY)

    cdef double family_above(
        self, int child, const int* parents, int size, double rival, const int32_t* flag
    ) except? -1 nogil:
        self.families.get().watch(flag)
        cdef double score = self.families.get().score(child, parents, size, rival)
        self.families.get().watch(NULL)
        return score

    cdef double reach(self, int child, const int* parents, int size) except? -1 nogil:
        return self.families.get().reach(child, parents, size)

    cdef double neighbours(
        self, int child, const int* parents, int size, const uint8_t* optional, bint may_add, double* gains,
        const int32_t* flag
    ) except? -1 nogil:
        return self.families.get().neighbours(child, parents, size, optional, may_add, gains, flag)
