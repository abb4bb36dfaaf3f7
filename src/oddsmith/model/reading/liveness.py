"""Live-variable analysis: which variables each block may still read."""

from functools import lru_cache

from oddsmith.model.reading import ir


@lru_cache(maxsize=4096)
def live_variables(routine: ir.Routine) -> list[frozenset[str]]:
    """For each block, the variables that may be read from its start on before they are written.

    Whatever a handler needs is live throughout the blocks that it protects. Only this function's
    own statements count: an inner function may read a shared variable that is not live.
    """
    effects = [_reads_and_writes(block) for block in routine.blocks]
    live = [frozenset[str]()] * len(effects)
    has_changed = True
    while has_changed:
        has_changed = False
        for label in reversed(range(len(live))):
            block, (read, written) = routine.blocks[label], effects[label]
            if isinstance(last := block.statements[-1], ir.Next):
                found = read | (live[last.body] - written) | live[last.done]
            else:
                found = read.union(*(live[after] - written for after in ir.successors(block)))
            if block.handler is not None:
                found |= live[block.handler]
            has_changed |= found != live[label]
            live[label] = found
    return live


def _reads_and_writes(block: ir.Block) -> tuple[frozenset[str], set[str]]:
    read, written = set[str](), set[str]()
    for statement in block.statements:
        read.update(name for name in ir.reads(statement) if name not in written)
        if target := ir.writes(statement):
            written.add(target)
    return frozenset(read), written
