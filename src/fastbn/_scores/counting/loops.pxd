from libc.stdint cimport int64_t, uint8_t, uint16_t, uint64_t


cdef extern from "fastbn/_scores/counting/loops.h" nogil:
    ctypedef struct LanePass "fbn_lane_pass":
        const uint8_t* bits
        const uint16_t* cells
        const uint16_t* weights
        Py_ssize_t records
        int first
        int vectors
        uint8_t* counts
        uint8_t* loads

    const int chosen_vectors "fbn_vectors"
    Py_ssize_t add_lanes "fbn_add_lanes"(LanePass lane_pass, Py_ssize_t record) noexcept
    void widen "fbn_widen"(int64_t* wide, uint8_t* narrow, int lanes, bint fresh) noexcept
    void add_digit "fbn_add_digit"(
        uint16_t* cells, const uint16_t* codes, uint16_t arity, Py_ssize_t records
    ) noexcept
    int64_t overlap "fbn_overlap"(
        const uint64_t* a, const uint64_t* b, const uint64_t* shifts, Py_ssize_t light,
        Py_ssize_t words
    ) noexcept
