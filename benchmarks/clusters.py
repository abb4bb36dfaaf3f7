"""A Dask cluster beside local threads on the same cores. Run with `python -m
benchmarks.clusters`.
"""

import math
import time

from distributed import Client, LocalCluster

import oddsmith as od
from benchmarks.timing import verdict
from examples.craps import craps

TRIALS, CORES = 3 * 10**9, 2


def main():
    cluster = LocalCluster(CORES, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        places = {"threads": {"workers": CORES}, "Dask": {"executor": client}}
        times, runs = dict.fromkeys(places, math.inf), {}
        for _ in range(2):
            for name, place in places.items():
                started = time.perf_counter()
                runs[name] = od.simulate(craps, trials=TRIALS, seed=1, **place)
                times[name] = min(times[name], time.perf_counter() - started)
    assert runs["Dask"] == runs["threads"]
    print(f"craps, {TRIALS:.0e} trials: " + ", ".join(f"{k} {v:.1f} s" for k, v in times.items()))
    verdict("Dask's time against threads'", times["Dask"] / times["threads"], at_most=1.1)


if __name__ == "__main__":
    main()
