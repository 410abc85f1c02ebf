from libc.stdint cimport uint64_t


cdef inline uint64_t next_word(uint64_t* state) noexcept nogil:
    """SplitMix64: Steele, Lea and Flood, "Fast splittable pseudorandom number generators" (2014)."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t word = state[0]
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9ULL
    word = (word ^ (word >> 27)) * 0x94D049BB133111EBULL
    return word ^ (word >> 31)


cdef inline double next_uniform(uint64_t* state) noexcept nogil:
    """At least 0 and below 1."""
    return <double>(next_word(state) >> 11) / 9007199254740992.0
