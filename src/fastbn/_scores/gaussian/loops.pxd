from libc.stdint cimport uint64_t


cdef extern from "fastbn/_scores/gaussian/loops.h" nogil:
    enum:
        LOW "FBN_LOW"
        BLOCK "FBN_BLOCK"

    void add_by_groups "fbn_add_by_groups"(
        double* sums, const double** factors, const double* weights, const int* cells, const int* states,
        Py_ssize_t records, Py_ssize_t groups, Py_ssize_t all_states
    ) noexcept
    void factor_row "fbn_factor_row"(
        double* factor, const double* source, Py_ssize_t pivot, double scale, Py_ssize_t count,
        Py_ssize_t width
    ) noexcept
    void take_out_row "fbn_take_out_row"(
        double* residuals, double* covariances, const double* row, Py_ssize_t own, Py_ssize_t width
    ) noexcept
    void block_residuals "fbn_block_residuals"(
        const double* matrix, Py_ssize_t width, int count, const double* least, bint raises,
        double* residuals, double* pivots
    ) noexcept
    void block_rivals "fbn_block_rivals"(
        double* best, uint64_t high, const double* merits, double* rivals
    ) noexcept
