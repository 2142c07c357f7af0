"""Jobs in processes of their own. One Ctrl-C lets the running takes end, and a second stops them."""

from __future__ import annotations

import signal
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..formats import atomic
from . import console
from .job import Job, Outcome, Result, attempt

POLL_SECONDS = 0.1


def in_parallel(jobs: Sequence[Job], cores: int) -> Iterator[tuple[Job, Outcome]]:
    """Each job as it ends. After Ctrl-C, raises `KeyboardInterrupt` once every finished one has been given."""
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, wait
    from multiprocessing import get_context

    waiting, running, presses = deque(jobs), dict[Future[Outcome], Job](), list[int]()
    before = {job.output: _stamp(job.output) for job in jobs}
    bars = console.progress(f"{len(jobs)} takes"), console.progress("Finishing these takes; Ctrl-C again stops them")

    def pressed(number: int, _: Any) -> None:
        presses.append(number)

    # Neither Blender nor onnxruntime survives a fork. The workers inherit that Ctrl-C is ignored.
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(cores, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        while len(presses) < 2 and (running or (waiting and not presses)):
            while waiting and not presses and len(running) < cores:
                future = pool.submit(attempt, waiting[0])
                running[future] = waiting.popleft()
            signal.signal(signal.SIGINT, pressed)
            bars[bool(presses)](1 - (len(waiting) + len(running)) / len(jobs))
            for future in wait(running, POLL_SECONDS, "FIRST_COMPLETED").done:
                yield running[future], future.result()
                del running[future]
    except BrokenExecutor:
        for job in (*running.values(), *waiting):
            yield job, Outcome(refusal=f"{job.name}: A worker died. Run again with fewer --jobs.")
    finally:
        _stop(list(running.values()))
        pool.shutdown(cancel_futures=True)
        signal.signal(signal.SIGINT, usual)
    if presses:
        for job in running.values():  # A worker may be stopped between writing its output and saying so.
            if _stamp(job.output) != before[job.output]:
                yield job, Outcome((Result([path for path in job.written if path.exists()], "done"),))
        raise KeyboardInterrupt


def _stop(jobs: Sequence[Job]) -> None:
    """End the workers, and clear away what they had begun to write."""
    from multiprocessing import active_children

    for worker in active_children():
        worker.kill()
        worker.join()
        for folder in {path.resolve().parent for job in jobs for path in job.written}:
            for draft in atomic.drafts_in(folder, worker.pid or 0):
                draft.unlink(missing_ok=True)


def _stamp(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
