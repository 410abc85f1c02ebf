from libcpp.vector cimport vector


cdef extern from "fastbn/_scores/gaussian/columns.h" nogil:
    cdef cppclass Columns "fbn_columns":
        int width
        Py_ssize_t height
        void clear(Py_ssize_t rows, int columns) except +
        void set(Py_ssize_t row, int j, double value, double scale, double root)
        void copy(Py_ssize_t first, int j, const Columns& other, int source, Py_ssize_t rows)
        double product(int i, int j, Py_ssize_t first, Py_ssize_t end)
        double factor(int j)
        double take_out(int pivot, Py_ssize_t rows) except +
        void reduce() except +


cdef struct Line:
    double residual, log_det
    double beyond  # the sum of squared errors in the rows that it was not fitted to


cdef class PreciseRows:
    cdef object _arrays
    cdef vector[const double*] values
    cdef const Py_ssize_t* places
    cdef const double* weights
    cdef readonly Py_ssize_t records
    cdef vector[double] scales, roundings, priors
    cdef Columns _whole
    cdef readonly bint is_reduced

    cdef int _absorb(
        self, vector[int]& members, const int* records, Py_ssize_t first, Py_ssize_t end, Columns* out
    ) except -1 nogil
    cdef int of_records(
        self, vector[int]& members, const int* records, Py_ssize_t count, Columns* out
    ) except -1 nogil
    cdef int of_all(self, vector[int]& members, Columns* out) except -1 nogil
    cdef int fit(
        self, vector[int]& members, Columns* table, Py_ssize_t fitted, double rows, Line* line
    ) except -1 nogil
