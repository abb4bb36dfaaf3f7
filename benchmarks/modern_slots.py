"""A 6x5 tumble game and a 7x7 cluster game, each from its file and in plain Python.

python -m benchmarks.modern_slots
"""

import json
import random
import tempfile
import tomllib
from collections import Counter
from functools import partial
from pathlib import Path

import oddsmith as od
from benchmarks.timing import best_seconds, verdict
from oddsmith.slots import Slot

ORCHARD = Path(__file__).parents[1] / "examples/orchard/game.toml"
GEMS = {"ruby": 10, "opal": 14, "jade": 18, "onyx": 24, "agate": 30, "flint": 36, "slate": 44}
CLUSTERS = """
rows = 7
clusters = true
cascade = true
cost = 10
wild = "wild"
scatter = "star"
max_win = 5000
reels = {reels}
pays = {{ {pays} }}

[free_spins]
spins = {{ 3 = 8, 4 = 12, 5 = 16 }}
cascade = {{ spots = 100 }}
"""


def cluster_file(folder):
    dealer, stops = random.Random(1), [*Counter(GEMS | {"wild": 3, "star": 2}).elements()]
    reels = [dealer.sample(stops, len(stops)) for _ in range(7)]
    pays = (
        f"{gem} = {{ 5 = {200 // n}, 7 = {600 // n}, 10 = {2000 // n} }}" for gem, n in GEMS.items()
    )
    path = Path(folder, "gems.toml")
    path.write_text(CLUSTERS.format(reels=json.dumps(reels), pays=", ".join(pays)))
    return path


def by_count(table):
    """A list with the entry for each count."""
    steps = {int(count): value for count, value in table.items()}
    return [steps.get(max((it for it in steps if it <= n), default=0), 0) for n in range(50)]


def python_tumble(game):
    feature, bees = game["free_spins"], game["free_spins"]["random_multiplier"]["values"]
    pays = {fruit: by_count(table) for fruit, table in game["pays"].items()}
    scatter_pays, again = by_count(game["scatter_pays"]), by_count(feature["retrigger"])

    def spin(cells):
        draw = partial(random.choices, list(cells), list(cells.values()))
        grid, credits = draw(k=30), 0
        while True:
            counts = Counter(grid)
            winners = {it: pays[it][n] for it, n in counts.items() if it in pays and pays[it][n]}
            if not winners:
                return credits / game["cost"], counts
            credits += sum(winners.values())
            grid = [each for each in grid if each not in winners]
            grid += draw(k=30 - len(grid))

    def play():
        win, counts = spin(game["cells"])
        win += scatter_pays[counts["Basket"]]
        left, times = feature["spins"] * (counts["Basket"] >= feature["trigger"]), 0
        while left:
            more, counts = spin(feature["cells"])
            if more and counts["Bee"]:
                times += sum(
                    map(int, random.choices(list(bees), list(bees.values()), k=counts["Bee"]))
                )
                more *= times
            win, left = (
                win + more + scatter_pays[counts["Basket"]],
                left + again[counts["Basket"]] - 1,
            )
        return min(win, game["max_win"])

    return play


def python_clusters(game):
    reels, awards = game["reels"], by_count(game["free_spins"]["spins"])
    pays = {gem: by_count(table) for gem, table in game["pays"].items()}

    def paying(grid):
        done = set()
        for start, gem in grid.items():
            if gem in pays and start not in done:
                cluster, edge = {start}, [start]
                for x, y in edge:
                    for near in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)):
                        if near not in cluster and grid.get(near) in (gem, "wild"):
                            cluster.add(near)
                            edge.append(near)
                done |= cluster
                if pays[gem][len(cluster)]:
                    yield pays[gem][len(cluster)], cluster

    def spin(spots, growth):
        tops, credits = [random.randrange(len(reel)) for reel in reels], 0
        grid = {(x, y): it[(tops[x] + y) % len(it)] for x, it in enumerate(reels) for y in range(7)}
        while wins := list(paying(grid)):
            credits += sum(pay * max(1, sum(spots[it] for it in cells)) for pay, cells in wins)
            gone = set().union(*(cells for _, cells in wins))
            for cell in gone:
                spots[cell] = min(100, spots[cell] + growth)
            for x, reel in enumerate(reels):
                kept = [grid[x, y] for y in range(7) if (x, y) not in gone]
                tops[x] -= 7 - len(kept)
                new = [reel[(tops[x] + y) % len(reel)] for y in range(7 - len(kept))]
                grid.update({(x, y): gem for y, gem in enumerate(new + kept)})
        return credits / game["cost"], awards[[*grid.values()].count("star")]

    def play():
        win, left = spin(spots := Counter(), 0)
        while left:
            more, awarded = spin(spots, 1)
            win, left = win + more, left + awarded - 1
        return min(win, game["max_win"])

    return play


def compare(name, path, plainly, rounds):
    play, model = plainly(tomllib.loads(path.read_text())), Slot.read(path).model
    contenders = {  # the whole call, with its checks
        "Python": (rounds, lambda count: sum(play() for _ in range(count))),
        "oddsmith": (200 * rounds, lambda count: od.simulate(model, trials=count, workers=1)),
    }
    seconds = best_seconds({key: partial(it, n) for key, (n, it) in contenders.items()}, rounds=3)
    times = {key: 1e9 * seconds[key] / count for key, (count, _) in contenders.items()}
    print(
        f"{name}, a round on one core: " + ", ".join(f"{k} {ns:,.0f} ns" for k, ns in times.items())
    )
    verdict("Python over oddsmith", times["Python"] / times["oddsmith"], at_least=50)


def main():
    compare("Tumble", ORCHARD, python_tumble, 20_000)
    with tempfile.TemporaryDirectory() as folder:
        compare("Clusters", cluster_file(folder), python_clusters, 5000)


if __name__ == "__main__":
    main()
