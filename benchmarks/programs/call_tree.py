"""Sixteen helpers, each of which calls the one before it from two places."""


def f0(rng, x):
    return x + rng.die(6)


def f1(rng, x):
    if rng.chance(0.5):
        return f0(rng, x + 1)
    return f0(rng, x * 2 % 101)


def f2(rng, x):
    if rng.chance(0.5):
        return f1(rng, x + 1)
    return f1(rng, x * 2 % 101)


def f3(rng, x):
    if rng.chance(0.5):
        return f2(rng, x + 1)
    return f2(rng, x * 2 % 101)


def f4(rng, x):
    if rng.chance(0.5):
        return f3(rng, x + 1)
    return f3(rng, x * 2 % 101)


def f5(rng, x):
    if rng.chance(0.5):
        return f4(rng, x + 1)
    return f4(rng, x * 2 % 101)


def f6(rng, x):
    if rng.chance(0.5):
        return f5(rng, x + 1)
    return f5(rng, x * 2 % 101)


def f7(rng, x):
    if rng.chance(0.5):
        return f6(rng, x + 1)
    return f6(rng, x * 2 % 101)


def f8(rng, x):
    if rng.chance(0.5):
        return f7(rng, x + 1)
    return f7(rng, x * 2 % 101)


def f9(rng, x):
    if rng.chance(0.5):
        return f8(rng, x + 1)
    return f8(rng, x * 2 % 101)


def f10(rng, x):
    if rng.chance(0.5):
        return f9(rng, x + 1)
    return f9(rng, x * 2 % 101)


def f11(rng, x):
    if rng.chance(0.5):
        return f10(rng, x + 1)
    return f10(rng, x * 2 % 101)


def f12(rng, x):
    if rng.chance(0.5):
        return f11(rng, x + 1)
    return f11(rng, x * 2 % 101)


def f13(rng, x):
    if rng.chance(0.5):
        return f12(rng, x + 1)
    return f12(rng, x * 2 % 101)


def f14(rng, x):
    if rng.chance(0.5):
        return f13(rng, x + 1)
    return f13(rng, x * 2 % 101)


def f15(rng, x):
    if rng.chance(0.5):
        return f14(rng, x + 1)
    return f14(rng, x * 2 % 101)


def f16(rng, x):
    if rng.chance(0.5):
        return f15(rng, x + 1)
    return f15(rng, x * 2 % 101)


def model(rng):
    return f16(rng, 1)
