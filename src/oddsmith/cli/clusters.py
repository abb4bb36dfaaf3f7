"""Connects to the Dask cluster that `--scheduler` names."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from oddsmith.cli.console import complain
from oddsmith.errors import InputError, missing_extra

_SECONDS_TO_CONNECT = 10


@contextmanager
def cluster_at(address: str | None) -> Iterator[Any]:
    """A Dask client, or None without an address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--scheduler", "dask") from None
    advice = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
    # An empty address, as from an unset variable, would make Dask start its own cluster.
    if not address.strip():
        raise InputError(f"--scheduler is empty. {advice}")
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). {advice}"
        ) from None
    with _without_tracebacks(), client:
        if not client.nthreads():
            complain(f"Waiting for workers. Start one with: dask worker {address}")
        yield client


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Hide the tracebacks that Dask logs when its scheduler dies. The run reports that itself."""

    def is_plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    loggers = [logging.getLogger(f"distributed.{name}") for name in ("client", "utils", "batched")]
    for logger in loggers:
        logger.addFilter(is_plain)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_plain)
