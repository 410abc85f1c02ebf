/* What most kernels include, for setup.py to precompile. No kernel may rely on it: only Linux builds use it. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <ios>
#include <queue>
#include <stdexcept>
#include <typeinfo>
#include <unordered_map>
#include <vector>

#if defined(__x86_64__)
#include <immintrin.h>
#endif
