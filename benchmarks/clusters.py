"""A Dask cluster beside local threads on the same cores: `python -m benchmarks.clusters`."""

from functools import partial

from distributed import Client, LocalCluster

import oddsmith as od
from benchmarks.timing import best_seconds, verdict
from examples.craps import craps

TRIALS, CORES = 3 * 10**9, 2


def main():
    runs = {}

    def play(name):
        runs[name] = od.simulate(craps, trials=TRIALS, seed=1, **places[name])

    cluster = LocalCluster(CORES, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        places = {"threads": {"workers": CORES}, "Dask": {"executor": client}}
        times = best_seconds({name: partial(play, name) for name in places}, rounds=2)
    assert runs["Dask"] == runs["threads"]
    print(f"craps, {TRIALS:.0e} trials: " + ", ".join(f"{k} {v:.1f} s" for k, v in times.items()))
    verdict("Dask's time against threads'", times["Dask"] / times["threads"], at_most=1.1)


if __name__ == "__main__":
    main()
