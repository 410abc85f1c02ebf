from libc.stdint cimport int32_t, uint64_t


cdef extern from "fastbn/_runtime/platform.h" nogil:
    int popcount "fbn_popcount"(uint64_t word) noexcept
    int lowest_bit "fbn_lowest_bit"(uint64_t word) noexcept
    void prefetch "fbn_prefetch"(const void* address) noexcept
    double lgamma "fbn_lgamma"(double x) noexcept
    bint stopped "fbn_stopped"(const int32_t* flag) noexcept
