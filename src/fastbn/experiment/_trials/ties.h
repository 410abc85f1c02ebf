/* The inner loop of the study's subset search. */
#ifndef FASTBN_STUDY_TIES_H
#define FASTBN_STUDY_TIES_H

#include <math.h>
#include <stddef.h>

#include "fastbn/_runtime/vectors.h"

/* In each lane, keep the higher score and the lower rank of those that tie with it. `other` holds the lanes'
   scores, then their ranks. There is no branch, so the loop vectorises. */
static inline void fbn_keep_better_loop(double *__restrict scores, double *__restrict ranks,
                                        const double *__restrict other, const double *__restrict tolerances,
                                        ptrdiff_t lanes) {
    for (ptrdiff_t lane = 0; lane < (lanes & ~(ptrdiff_t)3); lane++) {
        const double mine = scores[lane], theirs = other[lane];
        const double my_rank = ranks[lane] + (theirs - mine > tolerances[lane] ? HUGE_VAL : 0.0);
        const double their_rank = other[lanes + lane] + (mine - theirs > tolerances[lane] ? HUGE_VAL : 0.0);
        scores[lane] = mine > theirs ? mine : theirs;
        ranks[lane] = my_rank < their_rank ? my_rank : their_rank;
    }
}

/* `kept` is laid out as `other` is, and `lanes` is a multiple of 4. */
static inline void fbn_keep_better(double *kept, const double *other, const double *tolerances, ptrdiff_t lanes) {
    fbn_widest<fbn_keep_better_loop>::call(kept, kept + lanes, other, tolerances, lanes);
}

#endif
