/* One number for each of eight starts. No lane ever sees another, so a start does not depend on its company. */
#ifndef FASTBN_CLASSES_LANES_H
#define FASTBN_CLASSES_LANES_H

#include "fastbn/_scores/flexible/loops.h"

#define FBN_EACH_LANE for (int i = 0; i < LANES; i++)

namespace classes {

using flexible::lane_exp, flexible::lane_log, flexible::LANES, flexible::LOG_TWO_PI;

constexpr double LEAST_LOG = -100;  // of a posterior: products of smaller ones would be subnormal, and slow

struct Lanes {
#if defined(__GNUC__)
    flexible::Lanes x;
#define FBN_OPERATOR(op) \
    FBN_IN_LOOP void operator op##=(const Lanes &b) { x op##= b.x; } \
    FBN_IN_LOOP void operator op##=(double b) { x op##= b; }
#else
    double x[LANES];
#define FBN_OPERATOR(op) \
    void operator op##=(const Lanes &b) { FBN_EACH_LANE x[i] op##= b.x[i]; } \
    void operator op##=(double b) { FBN_EACH_LANE x[i] op##= b; }
#endif
    FBN_OPERATOR(+) FBN_OPERATOR(-) FBN_OPERATOR(*) FBN_OPERATOR(/)
#undef FBN_OPERATOR
    FBN_IN_LOOP double *each() { return (double *)&x; }
    FBN_IN_LOOP const double *each() const { return (const double *)&x; }
};
using Vectors = flexible::Aligned<Lanes>;

#define FBN_OPERATOR(op) \
    template <class B> static FBN_IN_LOOP Lanes operator op(const Lanes &a, const B &b) { \
        Lanes c = a; \
        c op##= b; \
        return c; \
    }
FBN_OPERATOR(+) FBN_OPERATOR(-) FBN_OPERATOR(*) FBN_OPERATOR(/)
#undef FBN_OPERATOR

#define FBN_LANEWISE(formula) \
    Lanes c; \
    _Pragma("GCC unroll 1") FBN_EACH_LANE c.each()[i] = formula; \
    return c;
static FBN_IN_LOOP Lanes all(double a) { return Lanes{} + a; }
static FBN_IN_LOOP Lanes exps(const Lanes &a) { FBN_LANEWISE(lane_exp(a.each()[i])) }
static FBN_IN_LOOP Lanes logs(const Lanes &a) { FBN_LANEWISE(lane_log(a.each()[i])) }
static FBN_IN_LOOP Lanes roots(const Lanes &a) { FBN_LANEWISE(sqrt(a.each()[i])) }
static FBN_IN_LOOP Lanes sizes(const Lanes &a) { FBN_LANEWISE(fabs(a.each()[i])) }
static FBN_IN_LOOP Lanes signs(const Lanes &a) { FBN_LANEWISE(copysign(1.0, a.each()[i])) }
static FBN_IN_LOOP Lanes larger(const Lanes &a, const Lanes &b) {
    FBN_LANEWISE(a.each()[i] > b.each()[i] ? a.each()[i] : b.each()[i])
}
static FBN_IN_LOOP Lanes smaller(const Lanes &a, const Lanes &b) {
    FBN_LANEWISE(a.each()[i] < b.each()[i] ? a.each()[i] : b.each()[i])
}
#undef FBN_LANEWISE

/* Turns logs, a stride apart, into shares of their total, and gives the log of that. */
static FBN_IN_LOOP Lanes normalise(Lanes *terms, int count, ptrdiff_t stride = 1) {
    Lanes peak = terms[0], total = {};
    for (int k = 1; k < count; k++) peak = larger(peak, terms[k * stride]);
    for (int k = 0; k < count; k++)
        total += terms[k * stride] = exps(larger(terms[k * stride] - peak, all(LEAST_LOG)));
    const Lanes share = all(1) / total;
    for (int k = 0; k < count; k++) terms[k * stride] *= share;
    return peak + logs(total);
}

}  // namespace classes
#endif
