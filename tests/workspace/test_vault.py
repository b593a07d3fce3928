import os
import random
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from router_core.errors import RouterError
from router_core.workspace import scan, vault
from router_core.workspace.vault import forget, open_vault


def size(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


@pytest.mark.usefixtures("settled")
def test_forgetting_a_run_frees_its_disk_and_spares_the_others(site):
    site.write({"shared/a": "both", "big": random.Random(0).randbytes(2_000_000)})
    old = site.history("old").snapshot()
    (site.root / "big").unlink()
    history = site.history("kept")
    before = history.snapshot()
    with open_vault(site.vault):
        forget(site.vault, ["old"])
        assert size(site.vault) > 2_000_000
    forget(site.vault, [])
    assert size(site.vault) < 200_000

    (site.root / "shared/a").unlink()
    history.restore(history.snapshot(), before, keep_in=site.kept)
    assert (site.root / "shared/a").read_text() == "both"
    with pytest.raises(RouterError, match="no longer stored"):
        history.changes(old, before)


def test_runs_that_start_together_agree(site):
    site.write({f"{number}/f": str(number) for number in range(50)})
    with ThreadPoolExecutor(12) as pool:
        assert len(set(pool.map(lambda history: history.snapshot(), [site.history() for _ in range(12)]))) == 1


@pytest.mark.parametrize("reads", [0, 3, 9])
@pytest.mark.usefixtures("settled")
def test_a_snapshot_killed_midway_leaves_a_vault_that_restores(site, reads):
    site.write({f"{number % 5}/{number}": str(number) for number in range(10)})
    original, history = site.read(), site.history()
    if (pid := os.fork()) == 0:
        left, read = list(range(reads)), scan.read_entry
        vault._BATCH_BYTES = 1000
        scan.read_entry = lambda *it: (left.pop(), read(*it))[1] if left else os.kill(os.getpid(), signal.SIGKILL)
        try:
            history.snapshot()
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
    before = history.snapshot()
    site.write({f"{number % 5}/{number}": "" for number in range(10)})
    history.restore(history.snapshot(), before, keep_in=site.kept)
    assert site.read() == original


def test_a_vault_of_another_format_is_refused(site):
    site.history().snapshot()
    with closing(sqlite3.connect(site.vault / "vault.db")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(RouterError, match="format 99"):
        site.history().snapshot()
