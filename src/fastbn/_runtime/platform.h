/* The few things that differ between compilers and processors. */
#ifndef FASTBN_PLATFORM_H
#define FASTBN_PLATFORM_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_MSC_VER)
#include <intrin.h>
#if defined(_M_ARM64)
static inline int fbn_popcount(uint64_t word) { return (int)_CountOneBits64(word); }
#else
static inline int fbn_popcount(uint64_t word) { return (int)__popcnt64(word); }
#endif
static inline int fbn_lowest_bit(uint64_t word) {
    unsigned long position;
    _BitScanForward64(&position, word);
    return (int)position;
}
static inline void fbn_prefetch(const void *address) { (void)address; }
/* Microsoft's lgamma has no signgam to race on. */
static inline double fbn_lgamma(double x) { return lgamma(x); }
#else
static inline int fbn_popcount(uint64_t word) { return __builtin_popcountll(word); }
static inline int fbn_lowest_bit(uint64_t word) { return __builtin_ctzll(word); }
static inline void fbn_prefetch(const void *address) { __builtin_prefetch(address); }
#if defined(__APPLE__)
extern "C" double lgamma_r(double, int *);
#endif
/* Plain lgamma writes the global signgam, which threads would race on. */
static inline double fbn_lgamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}
#endif

/* Another thread sets the flag, so it must be read afresh each time. */
static inline int fbn_stopped(const int32_t *flag) { return *(const volatile int32_t *)flag; }

#endif
