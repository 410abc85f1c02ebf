# A numbering of sets of variables, each given as a rising list. Keys are compared whole, never by hash alone.

cdef extern from "fastbn/_runtime/set_index.h" nogil:
    cdef cppclass SetIndex "fbn_set_index":
        int size()
        int length(int number)
        const int* members(int number)
        int find(const int* members, int length)
        int add(const int* members, int length) except +
        size_t bytes()
        void clear()
        void swap(SetIndex& other)


cdef inline int insert_sorted(const int* members, int length, int member, int* out) noexcept nogil:
    """`members` with one more, still rising. Returns the new length."""
    cdef int j, ahead = 0
    for j in range(length):
        ahead += members[j] < member
        out[j + (members[j] > member)] = members[j]
    out[ahead] = member
    return length + 1


cdef inline int remove_at(const int* members, int length, int position, int* out) noexcept nogil:
    cdef int j
    for j in range(length - 1):
        out[j] = members[j + (j >= position)]
    return length - 1
