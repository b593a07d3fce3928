"""Ends the record of a run whose supervisor has died. Whoever notices first does it."""

import fcntl
import time
from collections.abc import Mapping

from router_core.home import make_private_folder, open_private
from router_core.runs import layout, lifeline
from router_core.runs.records import Record


def settle(record: Record, env: Mapping[str, str]) -> None:
    """Afterwards, a run that reads as running is running."""
    if lifeline.is_alive(record.folder) or not record.running():
        return
    with open_private(make_private_folder(record.folder) / "recovery.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if record.running() and not lifeline.is_alive(record.folder):
            _recover(record, env)


def _recover(record: Record, env: Mapping[str, str]) -> None:
    from router_core.runs.kinship import end_strays
    from router_core.runs.records import DamagedRecord
    from router_core.values.output import Transcript
    from router_core.values.result import Reason
    from router_core.workflows.conclude import catch_stop
    from router_core.workflows.finish import finish, reopen, wind_up
    from router_core.workflows.stop import Stop

    end_strays(record.id, anywhere=True)
    try:
        run = reopen(record, env)
    except DamagedRecord as error:
        record.abandon(str(error))  # so that it cannot hold up the queue
        return
    if run.trail.first and run.result.phase == "checking":
        catch_stop(run.observe)
    log = record.folder / layout.SUPERVISOR_LOG
    last_words = Transcript(log).tail().strip().rpartition("\n")[2] if log.exists() else ""
    last_sign = max(path.lstat().st_mtime for path in record.folder.iterdir() if path.name != "recovery.lock")
    run.update_trail(seconds=max(0, run.result.seconds - (time.time() - last_sign)))
    cause = last_words or "It was killed, the machine went down, or the disk was full."
    wind_up(run, Stop(Reason.LOST, f"The run's supervisor died. {cause}"))
    if run.result.changes:
        run.note("the changes are all that were found when the loss was noticed, whoever made them")
    finish(run)
    record.measure()
