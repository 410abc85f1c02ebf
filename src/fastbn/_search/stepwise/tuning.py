"""The numbers that steer the stepwise search. Scores are in units of what one edge costs."""

REACH = 6  # the loss at which a sweep ends: far places are the dearest to score, and are seldom the best
DENSE = 2  # parents a variable, from which a source's sketch is searched first
RESTARTED_VARIABLES = 24  # up to here a random order soon descends, and may end far from the best so far
KICKS = 6  # in one excursion from the best network
HEAT, HEAT_SPAN = 0.6, 4.0  # a round's temperature is drawn from this, times or over the span
ROUND_CYCLES_A_VARIABLE, ROUND_SHARE = (
    2e4,
    0.02,
)  # rounds grow with the run, so that they cost little to hand out
LEAST_GAIN = 0.01  # that buys more time
LEAST_GAIN_A_SECOND = (
    0.002  # more for each variable, as a long search goes on: wide tables always gain a little
)
PATIENCE_A_PAIR = 4e5  # cycles without a gain
CHEAP_RECORDS = 5000  # of a mixed table, at which that patience doubles, as each family reads them
MOST_PATIENCES = 8  # that a whole search may take, whatever it gains
SPARE_SECONDS = 10  # that a source with less patience has, beyond its share of those
MOST_PATIENCE = 3  # seconds without one
GRAPH_BYTES, GRAPH_BYTES_A_PAIR = 60_000_000, 100  # of a walker's families, before it forgets them
LEAST_BYTES_A_PAIR = 50  # the three networks that a walker holds must fit, with room to work
