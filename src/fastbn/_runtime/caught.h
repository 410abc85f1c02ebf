/* Turns a failed allocation into a MemoryError where Python calls a kernel. setup.py puts it around each call.
 *
 * Cython guards only the C++ calls that are declared `except +`. That leaves out `assign`, and every copy of a
 * vector that it makes unasked. An exception from one of those would abort the interpreter.
 */
#ifndef FASTBN_CAUGHT_H
#define FASTBN_CAUGHT_H

#include <new>
#include <stdexcept>
#include <type_traits>

template <typename Call> static inline auto fbn_caught(Call call) -> decltype(call()) {
    try {
        return call();
    } catch (const std::bad_alloc &) {
    } catch (const std::length_error &) {
    }
    /* The exception may have left a `with nogil` block. */
    if (!PyGILState_Check()) PyEval_RestoreThread(PyGILState_GetThisThreadState());
    PyErr_NoMemory();
    if constexpr (std::is_pointer_v<decltype(call())>) {
        return nullptr;
    } else {
        return -1;
    }
}

#endif
