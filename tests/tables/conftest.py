import pytest

from oddsmith.tables.formats import read_grid
from oddsmith.tables.weights import read_weights


@pytest.fixture
def read(tmp_path):
    def read(content, name="loot.csv", sheet=None, encoding=None, **options):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_weights(read_grid(path, sheet, encoding), **options).weights

    return read
