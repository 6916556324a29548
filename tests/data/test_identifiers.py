"""Identifiers are ignored, whether their name or their values show it, and measurements are not."""

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.tables import Role

RNG = np.random.default_rng(0)
N_ROWS = 200
DISTINCT = RNG.choice(90_000, N_ROWS, replace=False) + 10_000
PEOPLE = RNG.integers(12, size=N_ROWS)
ACCOUNTS = RNG.integers(10**8, 10**9, 12)[PEOPLE]


def make_frame(name, values):
    return pd.DataFrame({name: values, "x": RNG.normal(size=N_ROWS)})


def format_people(template):
    return [template.format(10 + person) for person in PEOPLE]


NAMES = ["ID#", "Customer #", "CUSTID", "userid", "S.No", "Member_number", "PassengerId", "Ref"]
IDENTIFIERS = {
    **dict.fromkeys([*NAMES, "Sr. No.", "acct_num", "movieid", "Kundennummer", "No"], DISTINCT),
    "shuffled": RNG.permutation(N_ROWS),
    "filtered": np.sort(RNG.choice(3 * N_ROWS, N_ROWS, replace=False)),
    "holder": ACCOUNTS,
    "padded holder": [f"{number // 10:09}" for number in ACCOUNTS],
    "mobile": ACCOUNTS * (1 + 9 * (PEOPLE % 2)),
    "contact": format_people("ada.{}@example.org"),
    "reach": format_people("+44 20 7946 09{}"),
    "line": format_people("(555) 123-45{}"),
    "home": format_people("555-123-45{} x7"),
    "payee": format_people("DE89 3704 0044 0532 0130 {}"),
    "payer": format_people("ACC-1234567{}"),
    "device": format_people("123e4567-e89b-12d3-a456-4266141740{}"),
    "host": format_people("10.0.3.{}"),
}
FEATURES = {
    "NO": RNG.poisson(3, N_ROWS),
    "visits #": RNG.poisson(30, N_ROWS),
    "amount_paid": DISTINCT,
    "uric acid": DISTINCT,
    "lipid": DISTINCT,
    "idle time": DISTINCT,
    "sorted": np.sort(DISTINCT),
    "revenue": RNG.integers(10**8, 10**9, N_ROWS),
    "grant": (1 + PEOPLE % 9) * 10**8,
    "A14": [f"{number:05}" for number in RNG.integers(400, size=N_ROWS)],
}


@pytest.mark.parametrize("name", IDENTIFIERS)
def test_identifier_is_ignored(read, name):
    table = read(make_frame(name, IDENTIFIERS[name]).to_csv(index=False))
    assert table.columns[name].reason in ("identifiers", "row numbers")


@pytest.mark.parametrize("name", FEATURES)
def test_measurement_is_a_number(read, name):
    table = read(make_frame(name, FEATURES[name]).to_csv(index=False))
    assert table.frame[name].tolist() == list(map(int, FEATURES[name]))


@pytest.mark.parametrize("template", ["{0}000-{0}999", "{0}.000 - {0}.500", "0{}", "ICD-{}"])
def test_range_or_short_code_is_a_category(read, template):
    table = read(make_frame("v", format_people(template)).to_csv(index=False))
    assert table.columns["v"].role is Role.CATEGORY


def test_estimator_ignores_identifiers_in_a_frame():
    frame = pd.DataFrame(IDENTIFIERS).assign(x=RNG.normal(size=N_ROWS))
    assert coterie.make("fuzzy-c-means", n_clusters=2).fit(frame).schema_.roles == {"x": "number"}
