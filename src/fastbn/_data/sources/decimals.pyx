"""Columns of plain decimals, from the bytes of a text file straight to the floats that `float` gives.

Up to 2^53, the digits and a power of ten up to 10^22 are both exact, so one division rounds correctly
(Clinger, "How to read floating point numbers accurately", 1990).
Longer digits are divided in two parts.

pyarrow 27 takes 5 to 6 times as long on one thread for six decimals, and 3 times for 17, whether it parses
floats or casts text (100,000 rows of 30 columns). It also reads 007 and very long identifiers as numbers.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport NAN, fma
from libc.stdint cimport int64_t, uint64_t

cdef enum:
    MOST_DIGITS = 19  # that 64 bits hold
    MOST_POWER = 22
    CELLS_BETWEEN_CHECKS = 1 << 20

cdef enum Cell:
    NUMBER
    LONG_NUMBER  # which is left to Python's own parser
    OTHER

cdef uint64_t EXACT = 2**53
cdef double[MOST_POWER + 1] POWERS = [float(10**power) for power in range(<object>(MOST_POWER + 1))]


def read_decimals(bytes data, Py_ssize_t start, char sep, int[::1] slots, double[:, ::1] values, gaps):
    """Fill `values[slots[column], record]`, with NaN for an empty cell or one whose bytes are among `gaps`.

    A column with any other text has its slot set to -1. Returns how many records there are from `start` on,
    or -1 if they do not all have one cell for each column, or do not fit.
    """
    cdef const char *text = data
    cdef const char *at = text + start
    cdef const char *end = text + len(data)
    cdef const char *first
    cdef const char *last
    cdef Py_ssize_t record = 0, column, spelt, unchecked = 0, width = slots.shape[0]
    cdef bint filled, sep_ends_numbers = not (is_digit(sep) or sep == b"." or sep == b"-")
    cdef double *value
    cdef Cell cell
    while at < end:
        if ends_line(at[0]):
            at += 1
            continue
        if record == values.shape[1]:
            return -1
        filled, spelt = False, -1
        for column in range(width):
            if slots[column] >= 0 and sep_ends_numbers:
                last = parse_plain(at, &values[slots[column], record])
                if last != NULL and (last[0] == sep if column < width - 1 else ends_line(last[0])):
                    at, filled = last + 1, True
                    continue
            first = at
            at = last = cell_end(at, end, sep)
            if (at < end and at[0] == sep) != (column < width - 1):
                return -1
            at += at < end
            if last - first > 1 and first[0] == (last - 1)[0] == b'"':
                first, last = first + 1, last - 1
            while first < last and first[0] == b" ":
                first += 1
            while first < last and (last - 1)[0] == b" ":
                last -= 1
            if slots[column] >= 0:
                value = &values[slots[column], record]
                cell = parse(first, last, value)
                if cell == LONG_NUMBER:
                    value[0] = float(first[:last - first]) + 0.0
                elif cell == OTHER:
                    value[0] = NAN
                    if first == last and width > 1:
                        continue
                    if first[:last - first] in gaps:
                        spelt = column
                        continue
                    slots[column] = -1
            filled |= first < last
        if spelt >= 0 and not filled:  # a row of NA is a record, and as NaN alone it would be an empty row
            slots[spelt] = -1
        record += 1
        unchecked += width
        if unchecked > CELLS_BETWEEN_CHECKS:
            unchecked = 0
            PyErr_CheckSignals()
    return record


cdef inline bint ends_line(char letter) noexcept:
    return letter == b"\n" or letter == b"\r"


cdef inline bint is_digit(char letter) noexcept:
    return b"0" <= letter <= b"9"


cdef inline const char *cell_end(const char *at, const char *end, char sep) noexcept:
    """A doubled quote is as if the quotes closed and opened again."""
    while at < end and at[0] == b'"':
        at += 1
        while at < end and at[0] != b'"':
            at += 1
        at += at < end
    while at < end and at[0] != sep and not ends_line(at[0]):
        at += 1
    return at


cdef inline const char *parse_plain(const char *at, double *value) noexcept:
    """The end of a number like -12.345, or NULL. Most cells are such, and need no pass to find their end.

    The zero that follows every `bytes` ends the loops.
    """
    cdef bint negative = at[0] == b"-"
    cdef const char *first = at + negative
    cdef const char *point = first
    cdef uint64_t whole = 0
    while is_digit(point[0]):
        whole = 10 * whole + <uint64_t>(point[0] - c"0")
        point += 1
    if point[0] != b".":
        return NULL
    at = point + 1
    while is_digit(at[0]):
        whole = 10 * whole + <uint64_t>(at[0] - c"0")
        at += 1
    if not 0 < at - first - 1 <= MOST_DIGITS or not scale(whole, point + 1 - at, value):
        return NULL
    value[0] = value[0] * (1 - 2 * negative) + 0.0  # so that -0 is 0
    return at


cdef inline Cell parse(const char *first, const char *last, double *value) noexcept:
    """Not a number if its text says more than its float, as 007 and very long whole numbers do."""
    cdef const char *at = first
    cdef const char *point = NULL
    cdef uint64_t whole = 0
    cdef int64_t digits = 0, significant = 0, power = 0, exponent = 0
    cdef bint negative
    if at < last and (at[0] == b"-" or at[0] == b"+"):
        at += 1
    while at < last:
        if is_digit(at[0]):
            whole = 10 * whole + <uint64_t>(at[0] - c"0")
            digits += 1
            significant += significant > 0 or at[0] != b"0"
        elif at[0] == b"." and point == NULL:
            point = at
        else:
            break
        at += 1
    if not 0 < digits <= 300:
        return OTHER
    if point != NULL:
        power = point + 1 - at
    elif at == last and (significant > MOST_DIGITS or whole >= EXACT or (first[0] == b"0" and digits > 1)):
        return OTHER
    if at < last:
        if last - at < 2 or (at[0] != b"e" and at[0] != b"E"):
            return OTHER
        negative = at[1] == b"-"
        at += 1 + (negative or at[1] == b"+")
        if not 0 < last - at < 10:
            return OTHER
        while at < last:
            if not is_digit(at[0]):
                return OTHER
            exponent = 10 * exponent + at[0] - c"0"
            at += 1
        power += -exponent if negative else exponent
    if significant > MOST_DIGITS or not -MOST_POWER <= power <= MOST_POWER or not scale(whole, power, value):
        return LONG_NUMBER
    if first[0] == b"-":
        value[0] = 0.0 - value[0]  # so that -0 is 0
    return NUMBER


cdef inline bint scale(uint64_t whole, int64_t power, double *value) noexcept:
    """whole × 10^power, correctly rounded; false if that cannot be told here."""
    cdef double high = <double>whole, quotient, rest
    if whole <= EXACT:
        value[0] = high / POWERS[-power] if power < 0 else high * POWERS[power]
        return True
    if power > 0:
        return False
    quotient = high / POWERS[-power]
    rest = fma(-quotient, POWERS[-power], high) + <double><int64_t>(whole - <uint64_t>high)
    rest /= POWERS[-power]
    # The rest is good to about 15 digits, so the rounding is settled unless it lies that near to a tie.
    value[0] = quotient + rest * (1 + 1e-12)
    return value[0] == quotient + rest * (1 - 1e-12)
