"""A mutated file yields a table that can be written, or an error of coterie's own.

Run ``python -m tests.io.test_fuzz N_MUTATIONS`` for a longer search.
"""

import io
import random
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

from coterie.errors import CoterieError
from coterie.tables import read_table, write_clusters
from tests.io.writers import MATRIX_WRITERS, TABLE_WRITERS

FRAME = pd.DataFrame(
    {
        "id": range(12),
        "spend": np.arange(12) / 8,
        "q": ["Agree", "Disagree", "Strongly-agree"] * 4,
        "day": ["31/01/2024", "1/2/24"] * 6,
    }
)
NESTED = FRAME.assign(v=[[0.5, 1]] * 12, r=[{"a": 1}] * 12, items=[["a"], ["a", "b"]] * 6)
SAMPLES = {
    **{
        name: write(NESTED)
        for name, write in TABLE_WRITERS.items()
        if name.startswith(("json", "csv"))
    },
    **{name: MATRIX_WRITERS[name](FRAME.iloc[:, :2]) for name in ("json values", "npy", "npz")},
    "arff": TABLE_WRITERS["arff"](FRAME),
    "comments": b"# a\n# x y z\n1 2 a\n# b\n3\t4 b\n5 6 a\n",
    "two header rows": b"k\tA\tA\n\tx\ty\na\t\t1\t2\nb\t3\t4\nTotal\t4\t6\n",
    "row names": FRAME.to_csv(sep=" ", quoting=2, index_label=False).encode(),
    "baskets": b"id,items\n1,a,b\n2,a\n3,b,c,d\n4,c\n5,a,d\n",
    "wide": pd.DataFrame(np.eye(3, 110)).add_prefix("g").to_csv(index=False).encode(),
}
TOKENS = [*(bytes([byte]) for byte in b"\"'#%,;:\t\r\n\0 []{}()\\-.?@09\xff"), b"", b"null"]
TOKENS += [b"1e999", b"9" * 400, b"[]", b"{}", b"true", b'"x"', b"[[1]]", "²۳".encode()]


def mutate(content, rng):
    for _ in range(rng.randint(1, 3)):
        start, source = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        replacement = rng.choice([*TOKENS, *[content[source : source + 20]] * 5])
        content = content[:start] + replacement + content[start + rng.choice([0, 0, 1, 1, 4, 40]) :]
    return content


def read_mutation(name, seed, path):
    rng = random.Random(seed)
    path.write_bytes(mutate(SAMPLES[name], rng))
    roles = rng.choice([{}, {}, {}, {"day": "date", "q": "ordinal"}])
    with suppress(CoterieError):
        table = read_table(path, roles=roles)
        assert not table.frame.empty
        write_clusters(table, np.zeros(len(table.frame), int), io.StringIO())


@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_file_is_read_or_rejected(tmp_path, name):
    for seed in range(15):
        read_mutation(name, seed, tmp_path / "table")


if __name__ == "__main__":
    with TemporaryDirectory() as directory:
        for seed in range(int(sys.argv[1])):
            for name in SAMPLES:
                read_mutation(name, seed, Path(directory, "table"))
