/* Loops that are compiled for AVX-512, for AVX2 and for any processor, and chosen at run time.
 *
 * All three must agree to the last bit. The environment variable FASTBN_VECTORS, "portable" or "avx2", holds
 * the choice down, so that tests can compare them. */
#ifndef FASTBN_VECTORS_H
#define FASTBN_VECTORS_H

#include <stdlib.h>
#include <string.h>

#include <type_traits>

enum { FBN_PORTABLE, FBN_WITH_AVX2, FBN_WITH_AVX512 };

#if defined(__GNUC__)
#define FBN_IN_LOOP inline __attribute__((always_inline))
#define FBN_WHOLE __attribute__((flatten, noinline))
#else
#define FBN_IN_LOOP inline
#define FBN_WHOLE
#endif

#if defined(__GNUC__) && !defined(__clang__) /* GCC would unroll the loop first, and then not vectorise it */
#define FBN_EACH_OF(lanes) _Pragma("GCC ivdep") _Pragma("GCC unroll 1") for (int l = 0; l < lanes; l++)
#else
#define FBN_EACH_OF(lanes) for (int l = 0; l < lanes; l++)
#endif

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>
#define FBN_X86
#define FBN_AVX2 __attribute__((target("avx2,popcnt")))
#define FBN_AVX512 __attribute__((target("avx2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")))
#define FBN_POPCOUNT __attribute__((target("avx2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vpopcntdq")))
#define FBN_ON_X86(...) , __VA_ARGS__

static inline int fbn_find_vectors() {
    const char *most = getenv("FASTBN_VECTORS");
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || (most && !strcmp(most, "portable"))) return FBN_PORTABLE;
    const bool has_all = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return has_all && !(most && !strcmp(most, "avx2")) ? FBN_WITH_AVX512 : FBN_WITH_AVX2;
}
static const int fbn_vectors = fbn_find_vectors();

/* The first processors with AVX-512 lack its popcount. */
static inline bool fbn_has_popcount() {
    return fbn_vectors == FBN_WITH_AVX512 && __builtin_cpu_supports("avx512vpopcntdq");
}
#else
#define FBN_ON_X86(...)
static const int fbn_vectors = FBN_PORTABLE;
#endif

template <class Signature, Signature *Portable, Signature *Avx2, Signature *Avx512> struct fbn_choice;

template <class Result, class... Arguments, Result (*Portable)(Arguments...), Result (*Avx2)(Arguments...),
          Result (*Avx512)(Arguments...)>
struct fbn_choice<Result(Arguments...), Portable, Avx2, Avx512> {
    FBN_WHOLE static Result portable(Arguments... all) { return Portable(all...); }
#ifdef FBN_X86
    FBN_AVX2 FBN_WHOLE static Result avx2(Arguments... all) { return Avx2(all...); }
    FBN_AVX512 FBN_WHOLE static Result avx512(Arguments... all) { return Avx512(all...); }
#endif
    static Result call(Arguments... all) {
#ifdef FBN_X86
        if (fbn_vectors == FBN_WITH_AVX512) return avx512(all...);
        if (fbn_vectors == FBN_WITH_AVX2) return avx2(all...);
#endif
        return portable(all...);
    }
};

/* Its `call` runs the widest that the processor has. One that is not given is the one before, compiled again. */
template <auto Portable, auto Avx2 = Portable, auto Avx512 = Avx2>
using fbn_widest = fbn_choice<std::remove_reference_t<decltype(*Portable)>, Portable, Avx2, Avx512>;

/* Make `name` from `name_loop`. */
#define FBN_WIDE(name) static constexpr auto name = fbn_widest<name##_loop>::call;

template <class Work> static inline void fbn_do(Work work) { work(); }
template <class Work> static inline void fbn_vectorised(Work work) { fbn_widest<fbn_do<Work>>::call(work); }

#endif
