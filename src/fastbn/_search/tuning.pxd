# The kernels' part of `tuning.py`.

cdef enum:
    BREADTH = 16  # of the sets that improve on one by a further parent, these join the pool
    RESERVE = 64  # and these wait until an order can use them, which costs the moves nothing
    NEAR_TRIES = 4  # first parents of a pair in one turn, from a child's neighbourhood, where most pairs lie
    FAR_TRIES = 2  # and from elsewhere
    LONGEST_PATH = 6  # edges, that one kick of the stepwise search turns
    PATIENCE = 6  # steps of a cluster's growth with no gain
    LARGEST_COEFFICIENT = 12  # steeper cuts make the LP hard and gain little
    GROUPING_STARTS = 8  # random starts for each partition into groups
    PATTERN_RIVALS = 64  # of a child's best sets, against which its others are checked for a database
    SWEEP_SHARE = 1024  # subsets for a thread to expand at a time: about a millisecond of work
