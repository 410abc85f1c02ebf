cdef extern from "fastbn/_scores/gaussian/loops.h" nogil:
    void add_triangle "fbn_add_triangle"(double* sums, const double* x, double weight, Py_ssize_t n) noexcept
    void factor_row "fbn_factor_row"(
        double* factor, const double* source, Py_ssize_t pivot, double scale, Py_ssize_t count,
        Py_ssize_t width
    ) noexcept
    void take_out_row "fbn_take_out_row"(
        double* residuals, double* covariances, const double* row, Py_ssize_t own, Py_ssize_t width
    ) noexcept
