import json

import numpy as np
import pytest

from oddsmith.stats.stored import summary_from, summary_record
from oddsmith.stats.summary import Summary

VALUES = np.stack([np.random.default_rng(1).normal(1e9, 1, 8192), np.arange(8192.0) % 7])


def through_json(summary):
    return summary_from(json.loads(json.dumps(summary_record(summary), allow_nan=False)))


def test_a_stored_summary_goes_on_as_if_it_had_never_stopped():
    head, tail = Summary.of(VALUES[:, :6144].copy(), 0), Summary.of(VALUES[:, 6144:].copy(), 6144)
    assert not head.histograms[0].exact
    assert through_json(head) == head
    assert through_json(head).merge(tail) == head.merge(tail)


def test_counts_keep_all_64_bits():
    summary = Summary.of_counts(np.array([0.0, 1.0]), np.array([2**62 + 1, 3]))
    assert dict(through_json(summary).histograms[0]) == {0: 2**62 + 1, 1: 3}


def test_a_record_that_does_not_add_up_is_refused():
    with pytest.raises(ValueError, match="does not count 5 trials"):
        summary_from(summary_record(Summary.of(VALUES, 0)) | {"count": 5})


def test_the_path_has_the_mean_and_error_of_each_prefix():
    head, tail = Summary.of(VALUES[:, :4096].copy(), 0), Summary.of(VALUES[:, 4096:].copy(), 4096)
    path = head.merge(tail).path
    assert [each.size for each in (*path[:5], *path[-2:])] == [8, 10, 12, 14, 16, 4096, 8192]
    for size, means, errors in path:
        assert means == pytest.approx(VALUES[:, :size].mean(axis=1), rel=1e-14)
        assert errors == pytest.approx(VALUES[:, :size].std(axis=1, ddof=1) / size**0.5)
