/* What every test gives, and the tail that its p-value comes from. */
#ifndef FASTBN_INDEPENDENCE_OUTCOME_H
#define FASTBN_INDEPENDENCE_OUTCOME_H

#include <math.h>

#include "fastbn/_runtime/platform.h"

namespace independence {

enum Kind { NOT_RUN, G_SQUARED, FISHER_Z, RESIDUALS };

/* A test with no degrees of freedom could not have shown any dependence. It is void, unless both ends do vary
 * once the given are fixed, and only never in the same stratum. */
struct Outcome {
    int kind = NOT_RUN;
    double statistic = 0, df = 0, p_value = 1, rows = 0;
    double strength = 0;  // a chi-square less its degrees of freedom, which still ranks where p is 0
    bool varies_apart = false;
};

/* P(chi-square > x), by the series and the continued fraction of Abramowitz and Stegun, 6.5.29 and 6.5.31. */
static inline double chi_square_tail(double x, double df) {
    if (x <= 0) return 1;
    if (df == 1) return erfc(sqrt(x / 2));
    const double a = df / 2, z = x / 2, front = exp(a * log(z) - z - fbn_lgamma(a));
    if (z < a + 1) {
        double term = 1 / a, sum = term;
        for (double k = a + 1; term > 1e-15 * sum; k++) sum += term *= z / k;
        return fmax(1 - front * sum, 0);
    }
    double b = z + 1 - a, c = 1e300, d = 1 / b, fraction = d;
    for (double k = 1, step = 0; front > 0 && fabs(step - 1) > 1e-14; k++) {
        b += 2;
        d = 1 / (b - k * (k - a) * d);
        c = b - k * (k - a) / c;
        fraction *= step = c * d;
    }
    return front * fraction;
}

/* Whether P(chi-square > x) is surely below exp(-nats): Laurent and Massart (2000), lemma 1. */
static inline bool is_far_out(double x, double df, double nats) { return x > df + 2 * sqrt(df * nats) + 2 * nats; }

}  // namespace independence
#endif
