"""The numbers that steer search and proof. They decide how long things take, and never what is proved.

The cost of counting is modelled in `_scores/counting/forecast.py`, and kernels' numbers are in `tuning.pxd`.
The search of dense sources has its own, in `stepwise/tuning.py`.
"""

CYCLES_PER_SECOND = 2e9  # work is counted in modelled cycles, which repeat from run to run as seconds do not

# What to count, and which proofs to try
TINY_CYCLES = 1e7  # a whole proof that costs less is quicker than a first search
SHORT_SEARCH_CYCLES = 4e7  # about what a brief search costs, all told
SURE_VARIABLES = 30  # up to here, the subset search can be relied on to finish
SHARE_FOR_CAPS = 0.04  # spent on proofs under a cap of our own, when they are not the main aim
QUICK_COUNT_CYCLES = 10 * CYCLES_PER_SECOND  # a sure proof that counts for less needs no long search first
PATIENT_CYCLES = 500 * CYCLES_PER_SECOND  # stands in for a time limit that is longer, or absent
BYTES_PER_FAMILY = 10  # a third of the true size, since the forecast of a level can be that much too high
CHEAP_LEVEL_CYCLES = 2 * CYCLES_PER_SECOND  # a level that costs less is counted before any cap is proved
SHARE_FOR_CHEAP_LEVEL = 0.05  # of a short time limit, in place of that
LOOSEST_BOUND = 0.1  # of what the edges gain: a bound further above the score is not worth printing

# The order search
BRIEF, FULL = 0.02, 1.0  # efforts: a brief search stops soon after its first plateau
CHAINS = 4  # fixed, so that results do not depend on the threads
FIRST_ROUNDS = 8  # of plain greedy growth and polishing, which gain most at first
EXCURSION = 20  # kicks around one place, before what they gained is recombined
HOTTEST, MILDEST, COLDEST = 4.0, 0.1, 0.03  # temperatures, in units of the best network's gain for each edge
COOLING = 1.5  # from one stage to the next: the pool grows between stages, so they must be close
SHARE_FOR_PAIRS = 0.3  # of the work, on pairs of parents that pay only together: they are rare but large
SHARE_FOR_RESTARTS = 0.1  # and on climbs from other sets than those in use
SEEDED_SIZE = 3  # parents, up to which the search may count every set
SEEDING_ROUND = 2  # from which it may: by then greedy steps have made their large gains
SEEDING_SHARE = 0.5  # of the work so far, which such a count may cost
STUCK_SEEDING_SHARE = 3  # and that for pairs, once greedy steps have stopped gaining
SEEDING_BYTES = 32_000_000  # a larger level is scored but not held
BEST_KEPT, COMBINATIONS_KEPT = 100, 32  # for each child, from such a count: more would slow every move
CHEAP_RECORDS = 25_000  # past this each family is dear, and greedy steps go wrong less often
TASKS_PER_THREAD = 4  # children differ in cost, so threads need several shares to end together
CYCLES_PER_STEP = 2  # measured: a look at one entry's mask
CYCLES_PER_ROUND, CYCLES_PER_ENTRY = 1e6, 150  # measured: to hand out a round, and to publish the pool

# Turns between the two exact engines
NEVER_SPLIT = 12  # variables, whose proof takes less time than a split does
SPLITS = 20  # rounds of splitting into components: each is a pass over the sets, and few find anything
HEAD_START = 0.02 * CYCLES_PER_SECOND  # for the subset search, which soon ends the easy proofs
TURN_CYCLES = 0.05 * CYCLES_PER_SECOND  # of branch and cut, after which its prices are looked at again
FALL_IN_A_TURN, WAIT_FOR_PRICES = 0.3, 4  # while the root's gap falls so fast, sweeps wait so much longer
CYCLES_TO_START_A_SET = 3000  # measured: about the least that the root of branch and cut spends on each
LARGE_VARIABLES = 45  # past which the subset search seldom finishes
TRIAL_SHARE = 0.08  # of its budget that a proof gets before it must be on course
IMPROVER_KICKS = 20  # after each rounding of an LP: enough to mend it, and cheaper than the LP

# The subset search
FIRST_GROUP, LARGEST_GROUP = 14, 30  # variables in a pattern database: from instant to 8 GB
ALWAYS_WHOLE = 16  # variables, for which one exact table is the cheapest way
PARTITIONS = 4  # into groups: each tightens the bound, and costs a look-up in every step
ENTRIES_PER_BEAM = 512  # of a database, for each subset kept by the sweep that looks for a better network
FILL = 64  # measured: a sweep has room for about this many times the subsets that it meets
SHARED_GROUP = 19  # variables, from which one database is worth sharing among threads
FEWEST_LOW_BITS, MOST_LOW_BITS = (
    10,
    15,
)  # of a block of a database: from the first cache's size to the second's
WHOLE_TABLE_FAVOUR = 4  # the exact table ends the proof, so it may cost this many times the step that may not
CYCLES_PER_LOOKUP, CYCLES_PER_SCATTER, CYCLES_PER_LOAD = 3, 3, 60  # measured, in building a database
CYCLES_PER_EXPANSION = 180  # measured: one move of a sweep, before the search for its parent set

# Branch and cut
ROUNDINGS = ((2, 0), (3, 0), (5, 0), (2, 0.1), (3, 0.1), (7, 0), (2, 0.2), (2, 0.3))  # (prime, light weight)
CUTS = 40  # in one round, or one for each variable
ROWS_CHECKED = 16  # times as many of the stored cuts, those last used, are checked in every round
PEELS = 16  # searches for a broken cluster that start from all the variables
# Cutting stops when so many rounds have closed less than this share of the gap.
TAILING_AT_ROOT, TAILING_BELOW = (12, 0.03), (2, 0.1)
IDLE_ROW, IDLE_COLUMN = 2, 15  # solves before it leaves the LP
COLUMNS = 32  # of each variable's sets, those with the least reduced costs are in the LP
NOISE = 1e-3  # on the costs, as a share of the gap: it breaks ties, and the bound loses at most that much
TRIALS, TRIAL_CYCLES = 5, 2e6  # of untried branchings at a node: a few pivots rank them well enough
NODES_AT_ONCE = 4  # fixed, so that results do not depend on the threads
ROUND_CYCLES = 4e7  # for each of them, before they share their cuts
CYCLES_PER_SOLVE = 5e5  # measured: the Python around one
