"""State that one trial leaves for the next is caught, and what cannot matter is let through."""

import inspect
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

import oddsmith as od
from oddsmith.model.model import Model
from oddsmith.model.trial_context import context_of

pytestmark = pytest.mark.filterwarnings(
    "ignore::oddsmith.InterpretedWarning", "ignore::oddsmith.PrintWarning"
)
BOTH_WAYS = pytest.mark.parametrize("compile", [True, False])

# Each has its name for the variable, and marks the line that changes it.
CARRIED = {
    "GAME": """
        GAME = {"lit": False}
        def trial():
            if random() < 0.001:
                GAME["lit"] = not GAME["lit"]  # here
            return GAME["lit"]
    """,
    "SLOT.free": """
        class Slot:
            def __init__(self):
                self.free = False
            def spin(self):
                win = 1 + self.free
                self.free = random() < 0.0003  # here
                return win
        SLOT = Slot()
        def trial():
            return SLOT.spin()
    """,
    "account()": """
        @functools.cache
        def account():
            return {"pity": 0}
        def trial():
            me = account()
            if random() < 0.002:
                me["pity"] ^= 1  # here
            return me["pity"]
    """,
    "prizes()": """
        @functools.lru_cache
        def prizes(count):
            return list(range(count))
        def trial():
            if random() > 0.001:
                return 0
            boxes = prizes(9)
            shuffle(boxes)  # here
            return boxes[0]
    """,
    "GRID": """
        GRID = [[0] * 100 for _ in range(100)]
        def trial():
            was = GRID[50][50]
            GRID[50][50] = int(random() < 0.0003)  # here
            return was
    """,
    "METER": """
        METER = np.zeros(2)
        def bump(meter):
            meter[0] = random() < 0.0003  # here
        def trial():
            was = METER[0]
            bump(METER)
            return was
    """,
    "Rules.bonus": """
        class Rules:
            bonus = 0
        def trial():
            was = Rules.bonus
            Rules.bonus = int(random() < 0.0003)  # here
            return was
    """,
    "PILES": """
        PILES = [[1, 2], [3]]
        def trial():
            top, rest = PILES
            if random() < 0.001:
                rest.insert(0, top.pop()) if len(top) == 2 else top.append(rest.pop(0))  # here
            return len(top)
    """,
    "seen": """
        def trial(seen=set()):
            if random() < 0.001:
                seen ^= {1}  # here
            return len(seen)
    """,
    "PITY": """
        PITY = collections.defaultdict(int)
        def trial():
            was = PITY["banner"]
            PITY["banner"] = int(random() < 0.0003)  # here
            return was
    """,
    "mine": """
        POTS = np.zeros((2, 3))
        mine = POTS[0]
        def trial():
            if random() < 0.001:
                mine[1] += 1  # here
            return POTS[0, 1]
    """,
    "FIRST": """
        FIRST = {}
        def trial():
            return FIRST.setdefault(0, random()) < 0.5 if random() < 0.001 else 0  # here
    """,
    "LOCAL": """
        LOCAL = threading.local()
        LOCAL.lit = False
        def trial():
            was = LOCAL.lit
            LOCAL.lit = random() < 0.0003  # here
            return was
    """,
    "pity": """
        pity = 0
        def trial():
            global pity
            pity += 1  # here
            return pity % 2
    """,
    "shoe": """
        shoe = []
        def trial():
            global shoe
            if len(shoe) < 10:
                shoe = list(range(52))  # here
            return shoe.pop()
    """,
}


@BOTH_WAYS
@pytest.mark.parametrize("name", CARRIED)
def test_the_error_names_the_variable_and_the_line(script, name, compile):
    module = script(CARRIED[name])
    line = inspect.getsource(module).split("# here")[0].count("\n") + 1
    for seed in range(3):
        with pytest.raises(od.ModelError, match="carries state") as caught:
            od.play(module.trial, trials=10**5, seed=seed, compile=compile, workers=1)
        assert f"`{name}` at " in str(caught.value)
        assert f"{module.__name__}.py:{line}." in str(caught.value)
        assert "def one_shoe" in str(caught.value)


@pytest.mark.parametrize("name", CARRIED)
@pytest.mark.parametrize("verb", [od.exact, od.simulate])
def test_no_verb_gives_an_answer(script, name, verb):
    with pytest.raises(od.ModelError, match="carries state"):
        verb(script(CARRIED[name]).trial)


LARGE = """
    TABLE = {table}
    class Holder:
        def __init__(self, row):
            self.row = row
        def keep(self, row):
            self.row = row
            return self
    def pick(row):
        return row[randint(0, len(row) - 1)]
    def same(row):
        return row
    def flash(row):
        was, row[0] = row[0], int(random() < 0.001)
        return was
    def trial(table=TABLE):
        {setup}
        return {step}
"""
LIST, ROWS, ARRAY = "[0] * 10**5", "[[0, 0] for _ in range(30_000)]", "np.zeros((10**5, 2))"
ALIASED = [
    *((LIST, "pass", f"flash({it})") for it in ("TABLE", "table", "row=TABLE", "same(TABLE)")),
    (LIST, "pass", "flash(Holder(TABLE).row)"),
    (LIST, "pass", "flash(Holder([]).keep(TABLE).row)"),
    (LIST, "pass", "flash(*[TABLE])"),
    (LIST, "pass", "flash({}.get(1, TABLE))"),
    (LIST, "pass", "flash(max([], TABLE))"),
    (LIST, "pass", "flash([] or TABLE)"),
    (LIST, "pass", "flash(dict(a=TABLE)['a'])"),
    (LIST, "rows = []; rows.append(TABLE)", "flash(rows[0])"),
    (LIST, "mine = TABLE", "(lambda: flash(mine))()"),
    (LIST, "pass", "sum(map(flash, [TABLE]))"),
    *((ROWS, "pass", f"flash({it}[0])") for it in ("TABLE", "TABLE[:2]", "(TABLE[:1] * 2)")),
    (ROWS, "pass", "sum(flash(row) for _, row in enumerate(TABLE[:1]))"),
    (ROWS, "pass", "max(TABLE[:1], key=flash)[0]"),
    (ROWS, "first, second = TABLE[:2]", "flash(second)"),
    ("{0: [0] * 10**5}", "pass", "sum(flash(row) for _, row in TABLE.items())"),
    (ARRAY, "pass", "flash(TABLE[5])"),
    (ARRAY, "pass", "flash(TABLE[:, 1])"),
    ("np.zeros(10**5)", "pass", "flash(TABLE[5:])"),
]


@pytest.mark.parametrize(("table", "setup", "step"), ALIASED)
def test_a_change_for_one_trial_is_caught_in_a_large_table_by_any_name(script, table, setup, step):
    """No trial makes the change with a chance of 0.999**20,000, or 2e-9."""
    module = script(LARGE.format(table=table, setup=setup, step=step))
    with pytest.raises(od.ModelError, match=r"carries state .* `(TABLE|table)`"):
        od.play(module.trial, trials=20_000, seed=1, compile=False, workers=1)


@pytest.mark.parametrize(
    ("table", "step"),
    [
        (LIST, "pick(TABLE) + pick(table) + pick(row=Holder(TABLE).row)"),
        ("{0: 1}", "flash(dict(TABLE))"),
        (LIST, "flash(list(TABLE)) + flash(TABLE[:9])"),
        (ROWS, "sum(pick(row) for _, row in enumerate(TABLE))"),
        ("np.zeros(10**5)", "pick(TABLE)"),
    ],
)
def test_a_table_that_is_passed_around_but_only_read_is_not_compared(script, table, step):
    module = script(LARGE.format(table=table, setup="pass", step=step))
    assert not context_of(Model(module.trial, {})).watch.is_needed


def test_the_change_is_undone(script):
    module = script(CARRIED["GAME"])
    with pytest.raises(od.ModelError):
        od.simulate(module.trial, seed=1)
    assert module.GAME == {"lit": False}


def test_a_cache_may_not_keep_draws(script):
    module = script("""
        @functools.cache
        def luck(face):
            return random()
        def trial():
            return luck(randint(1, 6)) if random() < 0.001 else 0
    """)
    with pytest.raises(od.ModelError, match="keeps its draws in the cache of `luck`"):
        od.simulate(module.trial, seed=1)


@BOTH_WAYS
@pytest.mark.parametrize("chance", [1, 0.001])
def test_nor_may_a_cached_property(script, chance, compile):
    module = script(f"""
        class Player:
            def roll(self):
                return randint(1, 6)
            @functools.cached_property
            def luck(self):
                return self.roll()
        ME = Player()
        def trial():
            return ME.luck if random() < {chance} else 0
    """)
    with pytest.raises(od.ModelError, match=r"changes `ME\.luck`"):
        od.simulate(module.trial, seed=1, compile=compile)
    assert not vars(module.ME)


def game(setup, step):
    """A die's roll, with one more step before it is returned."""
    lines = "\n    ".join(step.split("\n"))
    return f"{setup}\ndef trial():\n    face = randint(1, 6)\n    {lines}\n    return face\n"


STATS = "class Stats:\n  wins = 0\n  def __init__(self): self.log = []\n"
RECORD = "@dataclasses.dataclass\nclass Record:\n  n: int = 0\n"
TALLIES = [
    ("wins = 0", "global wins\nwins += face == 6"),
    ("games = 0", "global games\ngames += 1\nif games % 10**6 == 0:\n  print(f'{games} done')"),
    ("best = 0", "global best\nif face > best:\n  best = face"),
    ("best = 0", "global best\nbest = max(best, face)"),
    ("LOG = []", "LOG.append((face, f'rolled {face}'))"),
    ("LOG = []", "LOG.extend(randint(1, 2) for _ in range(face))\nface = randint(1, 6)"),
    ("counts = [0] * 7", "counts[face] += 1"),
    ("counts = np.zeros((7, 2))", "counts[face, 1] += 1"),
    ("counts = collections.Counter()", "counts.update([face])\ncounts['all'] += 1"),
    ("counts = {}", "counts[face] = counts.get(face, 0) + 1"),
    ("counts = {}", "if face in counts:\n  counts[face] += 1\nelse:\n  counts[face] = 1"),
    ("by_face = collections.defaultdict(list)", "by_face[face].append(random())"),
    ("STATE = {'spins': 0, 'bet': 1}", "STATE['spins'] += 1\nface *= STATE['bet']"),
    (STATS, "Stats.wins += 1"),
    (
        STATS + "  def add(self, x):\n    self.wins += x\n    self.log.append(x)\nS = Stats()",
        "S.add(face)",
    ),
    (STATS + "  def report(self): return self.wins\nS = Stats()", "S.wins += 1"),
    (RECORD + "  def add(self): self.n += 1\nS = Record()", "S.add()\nS.n += face"),
    ("wins = 0", "global wins\nwins += 1\nown = {}\nown['wins'] = face\nface = sum(own.values())"),
    ("n = 0", "global n\nn += 1\nlogging.debug('game %d', n)"),
]


@pytest.mark.parametrize(("setup", "step"), TALLIES)
def test_a_tally_runs_compiled_and_is_said_not_to_be_kept(script, setup, step):
    module = script(game(setup, step))

    def held():
        things = {name: it for name, it in vars(module).items() if not name.startswith("_")}
        return repr([(it, getattr(it, "wins", 0), getattr(it, "log", 0)) for it in things.values()])

    before, run = held(), od.simulate(module.trial, trials=3000, seed=1)
    assert run.compiled
    assert "not kept" in run.notes[0]
    assert run.histogram == od.simulate(module.trial, trials=3000, seed=1, compile=False).histogram
    assert od.exact(module.trial).mean == 3.5
    assert held() == before


NO_TALLIES = [
    ("n = 0", "global n\nn += 1\nif n % 2:\n  face = 1"),
    ("n = 0", "global n\nn += 1\nif n % 2:\n  random()"),
    ("n = 0", "global n\nn += 1\nif n % 2:\n  return 0"),
    ("n = 0", "global n\nn += 1\nassert n < 10**9"),
    ("n = 0\ndef peek(): return n", "global n\nn += 1\nface += peek()"),
    ("n = 0", "global n\nn += 1\nface += globals()['n']"),
    ("n = 0", "global n\nn += 1\nhand = []\nhand.append(n)\nface = hand[0]"),
    ("n = 0", "global n\nn += 1\nm = n\nface = (lambda: m)()"),
    ("LOG = []\nALIAS = LOG", "LOG.append(face)\nface = len(ALIAS)"),
    ("LOG = []\nALL = [LOG]", "LOG.append(face)\nface = len(ALL[0])"),
    ("LOG = []\nsize = LOG.__len__", "LOG.append(face)\nface = size()"),
    ("N = {0: 0}\nVIEW = types.MappingProxyType(N)", "N[0] += 1\nface = VIEW[0]"),
    ("N = {0: 0}\nVIEW = collections.ChainMap({}, N)", "N[0] += 1\nface = VIEW[0]"),
    ("N = {0: 0}\nVIEW = N.values()", "N[0] += 1\nface = sum(VIEW)"),
    ("N = np.zeros(4)\nVIEW = N[2:]", "N[3] += 1\nface = VIEW[1]"),
    ("N = collections.defaultdict(int)", "face += N[face]\nface = len(N)"),
    ("LOG = []", "LOG.append(face)\nfor each in LOG[-2:]:\n  face += 1"),
    ("LOG = []\ndef size(LOG=LOG): return len(LOG)", "LOG.append(face)\nface = size()"),
    (RECORD + "S = Record()", "S.n += 1\nface = S == Record(3)"),
    (RECORD + "  def size(self): return len(str(self))\nS = Record()", "S.n += 1\nface = S.size()"),
    (STATS + "S = Stats()", "global wins\nwins = face\nS.wins += wins\nface = S.wins"),
    ("n = 0", "global n\nn += 1\nwhile n > 5:\n  n -= randint(1, 2)"),
    ("LOG = [0]", "LOG.append(face)\nface = LOG.pop(0)"),
    ("LOG = []", "hand = [face, 1]\nLOG.append(hand)\nLOG[-1].pop()\nface = len(hand)"),
    ("LOG = []\ndef size(log=LOG): return len(log)", "LOG.append(face)\nface = size()"),
    ("STATE = {'spins': 0}", "STATE['spins'] += 1\nface = sum(STATE.values())"),
    ("STATE = {'spins': 0}", "STATE['spins'] += 1\nface = STATE.get('spins')"),
    ("STATE = {'spins': 0}\nKEY = 'spins'", "STATE['spins'] += 1\nface = STATE[KEY]"),
    ("STATE = {'a': {'n': 0}}", "STATE['a']['n'] += 1\nface = len(str(STATE))"),
    ("counts = {}", "try:\n  counts[face] += 1\nexcept KeyError:\n  counts[face] = face = 1"),
    (STATS + "S = Stats()", "S.wins += 1\nface = getattr(S, 'wi' + 'ns')"),
    (
        STATS + "  def get(self): return self.wins\nS = Stats()\nT = [S.get]",
        "S.wins += 1\nface = T[0]()",
    ),
    (STATS + "  def __len__(self): return self.wins\nS = Stats()", "S.wins += 1\nface = len(S)"),
    (
        "@dataclasses.dataclass\nclass D:\n  n: int\nS = D(0)",
        "S.n += 1\nface = dataclasses.astuple(S)[0]",
    ),
    ("@dataclasses.dataclass\nclass D:\n  n: int\nS = D(0)", "S.n += 1\nface = len(repr(S))"),
    (STATS + "S = Stats()", "S.wins += 1\nmatch S:\n  case Stats(wins=1): face = 0"),
]


@pytest.mark.parametrize(("setup", "step"), NO_TALLIES)
def test_what_may_reach_an_outcome_is_no_tally(script, setup, step):
    with pytest.raises(od.ModelError, match="carries state"):
        od.simulate(script(game(setup, step)).trial, trials=3000, seed=1)


def test_runs_in_two_threads_do_not_see_each_others_trials(script):
    module = script(SCRATCH.format(start="new_deck()"))

    def run(_):
        return od.simulate(module.trial, trials=5000, seed=1, compile=False, workers=1).histogram

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(8))) == [run(None)] * 8


def test_a_log_in_a_closure_is_a_tally():
    log, games = [], 0

    def model(rng):
        nonlocal games
        games += 1
        log.append(roll := rng.die(6))
        return roll

    run = od.simulate(model, trials=1000)
    assert (run.compiled, log, games) == (True, [], 0)
    assert "`games`, `log`" in run.notes[0]


SCRATCH = """
    deck = score = None
    def new_deck():
        global deck
        deck = list(range(4))
        shuffle(deck)
    class Table:
        def deal(self):
            global score
            score += deck.pop()
    def trial():
        global score
        {start}
        score = 0
        for _ in range(2):
            Table().deal()
        return score
"""


def test_a_global_that_every_trial_sets_first_carries_nothing(script):
    module = script(SCRATCH.format(start="new_deck()"))
    run = od.simulate(module.trial, trials=3000, seed=1)
    assert (run.compiled, run.notes) == (True, ())
    assert run.histogram == od.simulate(module.trial, trials=3000, seed=1, compile=False).histogram
    assert od.exact(module.trial).mean == 3
    assert module.deck is module.score is None


def test_another_module_may_set_them(script):
    rules = script(SCRATCH.format(start="new_deck()"))

    def model():
        rules.score, rules.deck = 0, [1, 2, 3]
        rules.shuffle(rules.deck)
        rules.Table().deal()
        return rules.score

    other = script(
        f"import {rules.__name__} as rules\n" + textwrap.dedent(inspect.getsource(model))
    )
    assert od.simulate(other.model, trials=1000).compiled
    assert od.exact(other.model).mean == 2


@pytest.mark.parametrize(
    "start",
    [
        "not deck and new_deck()",
        "random() < 0.999 and new_deck()",
        "deck and Table().deal(); new_deck()",
    ],
)
def test_one_that_a_trial_may_read_first_is_refused(script, start):
    with pytest.raises(od.ModelError, match=r"assigns to `(deck|score)`"):
        od.simulate(script(SCRATCH.format(start=start)).trial, trials=3000, seed=1)


@BOTH_WAYS
def test_what_fills_up_harmlessly_or_is_put_back_is_let_through(script, compile):
    module = script("""
        WORTH, STACK = collections.defaultdict(int, {3: 1}), [1]
        class Rules:
            @functools.cached_property
            def pays(self):
                return [0, 1]
        RULES = Rules()
        @functools.cache
        def row(n):
            return [n, 1]
        def trial():
            if random() < 0.01:
                STACK.append(RULES.pays[1] * row(randint(1, 500))[1])
                return STACK.pop() + 0 * WORTH[randint(1, 10**4)]
            return 1
    """)
    assert od.simulate(module.trial, trials=50_000, seed=1, compile=compile, workers=1).mean == 1
