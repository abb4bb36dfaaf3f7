"""Continuous variates from 53 random bits. Compiled and interpreted models share these functions.

Each inverts its distribution function, so it needs one word and increases with that word.
"""

import math

UNITS = 2**53


def uniform(bits: int) -> float:
    """Uniform on [0, 1), in steps of 2**-53."""
    return bits / UNITS


def exponential(bits: int) -> float:
    """Exponential with mean 1, up to 36.7."""
    return -math.log(1.0 - (bits | 1) / UNITS)


def normal(bits: int) -> float:
    """Standard normal, within 8.2 of 0, by Wichura's algorithm AS 241 (1988)."""
    centred = (bits | 1) / UNITS - 0.5  # odd multiples lie symmetrically inside (0, 1)
    if abs(centred) <= 0.425:
        x, scale, terms = 0.180625 - centred * centred, centred, _CENTRE
    else:
        depth = math.sqrt(-math.log(0.5 - abs(centred)))
        x, terms = (depth - 1.6, _TAIL) if depth <= 5.0 else (depth - 5.0, _FAR_TAIL)
        scale = math.copysign(1.0, centred)
    numerator = denominator = 0.0
    for above, below in terms:
        numerator = numerator * x + above
        denominator = denominator * x + below
    return scale * numerator / denominator


# Coefficients of each region's rational function as (numerator, denominator), highest power first.
_CENTRE = (
    (2509.0809287301227, 5226.495278852854),
    (33430.57558358813, 28729.085735721943),
    (67265.7709270087, 39307.89580009271),
    (45921.95393154987, 21213.794301586597),
    (13731.69376550946, 5394.196021424751),
    (1971.5909503065513, 687.1870074920579),
    (133.14166789178438, 42.31333070160091),
    (3.3871328727963665, 1.0),
)
_TAIL = (
    (0.0007745450142783414, 1.0507500716444169e-09),
    (0.022723844989269184, 0.0005475938084995345),
    (0.2417807251774506, 0.015198666563616457),
    (1.2704582524523684, 0.14810397642748008),
    (3.6478483247632045, 0.6897673349851),
    (5.769497221460691, 1.6763848301838038),
    (4.630337846156546, 2.053191626637759),
    (1.4234371107496835, 1.0),
)
_FAR_TAIL = (
    (2.0103343992922881e-07, 2.0442631033899397e-15),
    (2.7115555687434876e-05, 1.421511758316446e-07),
    (0.0012426609473880784, 1.8463183175100548e-05),
    (0.026532189526576124, 0.0007868691311456133),
    (0.29656057182850487, 0.014875361290850615),
    (1.7848265399172913, 0.1369298809227358),
    (5.463784911164114, 0.599832206555888),
    (6.657904643501103, 1.0),
)
