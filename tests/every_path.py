"""Plain path enumeration, written without oddsmith, to test the solver against."""

from collections import Counter
from fractions import Fraction


class OutOfChoices(BaseException):
    pass


class PathRng:
    def __init__(self, choices):
        self.choices = iter(choices)

    def weighted(self, weights):
        choice = next(self.choices, None)
        if choice is None:
            raise OutOfChoices(weights)
        return choice

    def below(self, n):
        return self.weighted([1] * n)

    def die(self, sides):
        return self.below(sides) + 1

    def chance(self, p):
        p = Fraction(p).limit_denominator(10**6)
        return self.weighted([1 - p, p]) == 1

    def choice(self, sequence):
        return sequence[self.below(len(sequence))]

    def draw(self, table):
        index = self.weighted(table.probabilities)
        return table.labels[index] if table.labels else index

    def shuffle(self, items):
        left = list(items)
        for at in range(len(items)):
            items[at] = left.pop(self.below(len(left)))

    def stream(self, name):
        return self


def every_path(model, most=10**6, **params):
    """Each outcome's probability, or None if there are over `most` paths."""
    chances, pending = Counter(), [((), Fraction(1))]
    for _ in range(most):
        if not pending:
            return dict(chances)
        choices, chance = pending.pop()
        try:
            chances[model(PathRng(choices), **params)] += chance
        except OutOfChoices as out:
            weights = out.args[0]
            pending += [
                ((*choices, choice), chance * weight / sum(weights))
                for choice, weight in enumerate(weights)
                if weight
            ]
    return None
