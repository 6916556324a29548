from concurrent.futures import ThreadPoolExecutor

import coterie
from coterie.registry import plugin_serialization

PLUGIN = """
import time

with open(__file__ + ".log", "a") as log:
    log.write("loaded ")
time.sleep(0.02)
"""


def test_concurrent_installs_load_a_plugin_once(fresh_registry, tmp_path, monkeypatch):
    (plugin := tmp_path / "slow.py").write_text(PLUGIN)
    coterie.load_plugin(plugin)
    packed = plugin_serialization.pack_plugins()
    monkeypatch.setattr(plugin_serialization, "PROCESS_ID", "a worker")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(plugin_serialization.install_plugins, [packed] * 4))
    assert (tmp_path / "slow.py.log").read_text().split() == ["loaded"] * 2  # parent and worker
