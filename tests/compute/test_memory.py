import pytest

from coterie.compute import memory, require_memory
from coterie.errors import TooLargeError


def test_require_memory_raises_with_the_remedy():
    with pytest.raises(TooLargeError, match=r"The graph needs about 1000000\.0 GB.* Set sample"):
        require_memory(1e15, "The graph", "Set sample_size.")


@pytest.mark.parametrize(
    ("controller", "limit_name", "usage_name", "cache_name"),
    [
        ("", "memory.max", "memory.current", "inactive_file"),
        ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
    ],
)
def test_the_limit_of_an_enclosing_control_group_counts(
    tmp_path, monkeypatch, controller, limit_name, usage_name, cache_name
):
    (tmp_path / "cgroup").write_text(f"3:cpu:/\n0:{controller}:/pod/job\n")
    for group, limit in [("pod", 300_000_000), ("pod/job", "max")]:
        (directory := tmp_path / controller / group).mkdir(parents=True)
        (directory / limit_name).write_text(f"{limit}\n")
        (directory / usage_name).write_text("250000000\n")
        (directory / "memory.stat").write_text(f"anon 1\n{cache_name} 50000000\n")
    monkeypatch.setattr(memory, "PROCESS_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "CGROUP_ROOT", tmp_path)
    require_memory(7e7, "The graph", "")
    with pytest.raises(TooLargeError, match=r"0\.1 GB is free"):
        require_memory(9e7, "The graph", "")
