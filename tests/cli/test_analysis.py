import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def customers(run):
    """Write customers.csv, which has three clusters, and return its table."""
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], 60)
    table = pd.DataFrame(
        {
            "age": rng.normal(np.array([25, 45, 65])[groups], 2).round(1),
            "spend": rng.normal(np.array([40, 90, 45])[groups], 3).round(2),
            "height": rng.normal(170, 8, 180).round(1),
            "revenue": rng.normal(np.array([100, 900, 300])[groups], 0.1).round(2),
            "churn": np.where(groups == 1, "yes", "no"),
        }
    )
    table.to_csv("customers.csv", index=False)
    return table


def test_predict_names_a_column_in_other_units(run, customers):
    run("cluster", "customers.csv", "-a", "kmeans", "-k", 3, "--model", "m.coterie")
    assert "none detected" in run("predict", "m.coterie", "customers.csv", "-o", "out.csv")
    customers.eval("spend = 100 * spend").to_csv("cents.csv", index=False)
    summary = run("predict", "m.coterie", "cents.csv", "-o", "out.csv")
    assert "Column 'spend' has changed scale" in summary
    assert "'age'" not in summary
    assert re.search(r"training new 0 33.3% [\d.]+% changed", summary)


def test_a_range_of_k_is_compared_and_one_is_selected(run, customers):
    arguments = "-a", "kmeans", "-k", "2:4", "--only", "age,spend", "-o", "out.csv"
    summary = run("cluster", "customers.csv", *arguments)
    assert "Selected k = 3" in summary
    assert re.search(r"k silhouette stability sizes 2 .* \* 3 0.\d\d 1.00 60, 60, 60 4 ", summary)
    assert "number age, spend ignored height, revenue, churn (not selected)" in summary
    assert pd.read_csv("out.csv")["cluster"].nunique() == 3


def test_the_profile_is_in_the_summary_and_the_report(run, customers):
    arguments = "--profile", "churn", "--profile", "revenue", "--report", "r.html"
    summary = run("cluster", "customers.csv", "-a", "kmeans", "-k", 3, *arguments)
    assert "revenue, churn (as asked)" in summary
    assert re.search(r"Profile by churn .* 0% 100% .*overall 67% 33%", summary)
    assert re.search(r"Profile by revenue cluster median .*\d 900 .*overall 300", summary)
    assert "churn = yes" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-k", "8:4"], "a range such as 4:8"),
        (["-k", "many"], "a range such as 4:8"),
        (["--only", "age,spent"], "'spent'"),
        (["--profile", "contact"], "can't summarize 'contact'"),
    ],
)
def test_invalid_options_are_named(run, customers, arguments, message):
    contacts = [f"user{index % 40}@example.com" for index in range(len(customers))]
    customers.assign(contact=contacts).to_csv("customers.csv", index=False)
    assert message in run("cluster", "customers.csv", *arguments, fails=True)
