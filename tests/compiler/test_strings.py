"""Strings as games use them. Those of over seven characters, or with wide ones, are held apart."""

import pytest
from random_programs.pieces import Card, Unit, digest, noted
from twins import assert_compiles

RANKS = "23456789TJQKA"
CARDS = [rank + suit for rank in RANKS for suit in "SH♦♣"]
WORDS = ["", "a", "é", "ÿa", "a\0", "seven77", "eight888", "♠", "剣 of 🎲", "The quick  brown fox"]
DICE = ["2d6+1", "1d20+0", "10d4+12", "3d100+250"]


def test_cards_are_indexed_unpacked_and_looked_up():
    @assert_compiles
    def model(rng):
        hand = [rng.choice(CARDS) for _ in range(5)]
        rank, suit = hand[0]
        hand.sort(key=lambda card: (RANKS.index(card[0]), card[-1]))
        ranks = "".join(card[0] for card in hand)
        tests = rank in "TJQK", ranks[:2] in RANKS, suit + rank in CARDS, rank + suit in hand
        return digest(hand), digest(tests), ranks.count(rank), len({card[1] for card in hand})


def test_slices():
    @assert_compiles
    def model(rng):
        word, start, stop = rng.choice(WORDS), rng.below(24) - 12, rng.below(24) - 12
        first, *rest = word + "!"
        cuts = word[start:], word[:stop], word[start : stop : rng.choice((-2, -1, 1, 3))]
        return digest(cuts), digest(word[::-1]), digest(first), digest(rest)


class Name:
    def __init__(self, text):
        self.text = text

    def __hash__(self):
        return hash(self.text)


def test_strings_that_are_built_equal_those_that_are_written():
    @assert_compiles
    def model(rng):
        word, cut = rng.choice(WORDS), rng.below(9)
        again = word[:cut] + word[cut:]
        tally = dict.fromkeys(WORDS, 0)
        tally["".join(list(again))] += 1
        return again == word, WORDS.index(again), digest(tally), digest(Name(again).__hash__())


def test_adding_repeating_and_ordering():
    @assert_compiles
    def model(rng):
        left, right = rng.choice(WORDS), rng.choice(WORDS)
        both = left + right
        both += rng.choice("xé♠") * rng.below(9)
        tests = left < right, left >= both, left != right, bool(left), right in both
        return digest(both), len(both), digest(tests), digest(sorted([left, right, both]))


def test_a_high_character_does_not_spill_into_what_follows():
    assert_compiles(lambda rng: ord((rng.choice(("e", "é")) + "-")[-1]))


def test_dice_notation_is_parsed():
    @assert_compiles
    def model(rng):
        text = rng.choice(DICE)
        count, rest = text.split("d")
        sides, _, bonus = rest.partition("+")
        total = sum(rng.die(int(sides)) for _ in range(int(count))) + int(bonus)
        return total, int(f" -{total}{rng.below(10)} "), float(sides + ".5"), text.index("+")


def test_splitting_joining_and_other_methods():
    @assert_compiles
    def model(rng):
        line = rng.choice(WORDS[:2] + WORDS[-1:] + DICE) + rng.choice((" a,b ", ",,", " 7"))
        parts = line.split(), line.split(","), line.rsplit(" ", 1), ", ".join(line.split())
        changed = line.strip(), line.upper(), line.title(), line.replace("d", "dd"), line.zfill(9)
        tests = line.startswith(("The", "2")), line.endswith("7"), line[-1].isdigit()
        return digest(parts), digest(changed), digest(tests), line.find("b"), ord(line[0])


def test_formats_that_are_read():
    @assert_compiles
    def model(rng):
        roll, word = rng.below(3000) - 1000, rng.choice(WORDS[:2] + DICE)
        texts = [f"{roll}:{word}", f"{roll:+06d} {word:>8} {word!r} {roll:,}", f"{roll / 7:.2f}"]
        texts += [str(roll > 0), str(None), f"{[roll, word]} {(roll,)}", chr(65 + roll % 26)]
        texts += ["%s=%3d" % (word, roll), "{}/{name}".format(roll, name=word)]  # noqa: UP031, UP032
        return digest(texts)


def test_a_log_that_is_never_read_may_show_anything():
    @assert_compiles
    def model(rng):
        log, trace, unit, story = [], [], Unit(rng, 5), ""
        for turn in range(rng.die(4)):
            log.append(f"{turn}: {unit} rolls {noted(trace, rng.die(6))} at {rng.uniform()}")
            log.append(f"holds { ({turn, 9}) } and {Card(turn)!r}" + " again" * turn)
            story += f"{rng.normal():8.3e}\n"
        return len(log), digest(trace), rng.die(100)


def test_a_log_may_hold_a_string_that_is_read_elsewhere():
    @assert_compiles
    def model(rng):
        log, card = [], rng.choice("AK") + "S"
        log.append(f"rolls {rng.uniform()}")
        log.append(card)
        return len(log), digest(card)


@pytest.mark.parametrize("is_read", [False, True])
def test_an_error_in_a_line_of_the_log_is_raised_whether_or_not_it_is_read(is_read):
    @assert_compiles
    def model(rng):
        log = []
        try:
            log.append(f"{6 // rng.below(3)} {DICE[rng.below(6)]}")
        except ZeroDivisionError:
            return -1
        except IndexError:
            return -2
        return digest(log) if is_read else len(log)
