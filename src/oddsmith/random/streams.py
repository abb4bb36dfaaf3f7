"""The generator, xoshiro256++, in plain Python. `native` gives the same words as machine code.

1. `stream_key` turns the seed and the stream's name into four 64-bit key words, by NumPy's
   `SeedSequence`.
2. Word i of the state of trial t is SplitMix64's finaliser of `key[i] + t * 0x9E3779B97F4A7C15`,
   modulo 2**64.
3. `Stream.word` is one step of xoshiro256++.

A model's draws use those words as follows:

below, die, choice, each swap of shuffle; randint, randrange, integers, each item of sample
    `Stream.below`: multiply and reject, which is exactly fair and rarely takes a second word.
chance(p)
    True if one word is below p * 2**64, rounded down.
draw
    The table's own method, in `sampling.methods`.
uniform
    The top 53 bits of one word.
normal, exponential
    The inverse distribution function of those 53 bits, in `variates`. A normal lies within 8.2
    standard deviations, and an exponential is at most 36.7 times its mean.
choices, choice with p; binomial and poisson up to a mean of 30
    One uniform, searched for among the running totals of the probabilities.
gamma, beta; binomial and poisson with larger means
    Several words.
"""

import secrets
from contextvars import ContextVar
from functools import lru_cache

import numpy as np

from oddsmith.errors import InputError, whole_number

MASK = 2**64 - 1
GOLDEN = 0x9E3779B97F4A7C15
MIXERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
MAIN = ""  # the name of the stream that a model's `rng` starts on

Key = tuple[int, ...]
Seed = int | np.random.Generator | None

needs_seed = ContextVar("needs_seed", default=False)  # true while a trial is being played


def choose_seed(seed: object) -> int:
    """The user's seed, or a fresh one short enough to retype and to survive JSON.

    Given a NumPy Generator, it draws the seed from that generator, which advances it.
    """
    if seed is None and needs_seed.get():
        raise InputError("A fresh seed cannot be replayed. In a model, draw with rng.draw(table).")
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**53))
    return secrets.randbits(48) if seed is None else whole_number("seed", seed, 0)


@lru_cache(maxsize=1024)
def stream_key(seed: int, name: str) -> Key:
    """Four 64-bit words for a seed and a stream name."""
    digits = seed.to_bytes((seed.bit_length() + 7) // 8, "little")
    letters = name.encode(errors="surrogatepass")
    # SeedSequence ignores trailing zeros; the lengths keep all encodings distinct.
    entropy = [len(digits), len(letters), *digits, *letters]
    return tuple(np.random.SeedSequence(entropy).generate_state(4, np.uint64).tolist())


def native_key(seed: int, name: str) -> tuple[np.uint64, ...]:
    """A stream's key as compiled code takes it."""
    return tuple(map(np.uint64, stream_key(seed, name)))


def mix(word: int) -> int:
    """The finaliser of SplitMix64."""
    word = (word ^ word >> 30) * MIXERS[0] & MASK
    word = (word ^ word >> 27) * MIXERS[1] & MASK
    return word ^ word >> 31


class Stream:
    """The random words of one stream in one trial."""

    __slots__ = ("state",)

    def __init__(self, key: Key, trial: int) -> None:
        offset = trial * GOLDEN
        self.state = tuple([mix(word + offset & MASK) for word in key])

    def word(self) -> int:
        """The next 64 random bits."""
        a, b, c, d = self.state
        total = a + d & MASK
        c ^= a
        d ^= b
        self.state = (a ^ d, b ^ c, c ^ b << 17 & MASK, (d << 45 | d >> 19) & MASK)
        return (total << 23 | total >> 41) + a & MASK

    def below(self, n: int) -> int:
        """A fair integer in 0..n-1, for n up to 2**64, by Lemire's multiply and reject.

        Rejecting the 2**64 % n lowest remainders leaves the same number of words for each result.
        """
        product = self.word() * n
        if product & MASK < n:
            while product & MASK < 2**64 % n:
                product = self.word() * n
        return product >> 64
