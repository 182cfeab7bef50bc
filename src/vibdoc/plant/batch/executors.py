"""Running jobs in this process, in others, or on Ray. Few are in flight, so memory does not grow with a batch."""

import os
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Protocol

from vibdoc.core.errors import VibdocError
from vibdoc.core.processes import process_pool
from vibdoc.plant.batch.job import Job, Outcomes, failed, run_job

JOBS_PER_WORKER = 8  # enough to keep it busy while the parent commits, or writes a page
_DIED = "The process died on this round, most likely for lack of memory. Split the recording, or use fewer --workers."

Finished = list[tuple[Job, Outcomes]]


class Executor(Protocol):
    room: int  # how many jobs may be in flight

    def submit(self, job: Job) -> None: ...

    def finished(self) -> Finished:
        """Waits for at least one."""

    def close(self) -> None: ...


class Here:
    room = 1

    def submit(self, job: Job) -> None:
        self._job = job

    def finished(self) -> Finished:
        return [(self._job, run_job(self._job))]

    def close(self) -> None:
        pass


class Local:
    def __init__(self, workers: int) -> None:
        self.workers, self.room = workers, JOBS_PER_WORKER * workers
        self._pool: ProcessPoolExecutor | None = None
        self._running: dict[Future[Outcomes], Job] = {}

    def _start(self, job: Job) -> Future[Outcomes]:
        if self._pool is None:
            self._pool = process_pool(self.workers)
        try:
            return self._pool.submit(run_job, job)
        except BrokenProcessPool:
            self.close()
            return self._start(job)

    def submit(self, job: Job) -> None:
        self._running[self._start(job)] = job

    def finished(self) -> Finished:
        done = wait(self._running, return_when=FIRST_COMPLETED).done
        if any(isinstance(future.exception(), BrokenProcessPool) for future in done):
            done = wait(self._running).done
        jobs = {future: self._running.pop(future) for future in done}
        return [(job, self._outcomes(future, job)) for future, job in jobs.items()]

    def _outcomes(self, future: Future[Outcomes], job: Job) -> Outcomes:
        # A death takes every job in flight with it. Alone, each shows whether it was the cause.
        if isinstance(future.exception(), BrokenProcessPool):
            future = self._start(job)
        return failed(job, _DIED) if isinstance(future.exception(), BrokenProcessPool) else future.result()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None


def _ray_failure(error: Exception) -> str:
    """What stopped a job on a cluster, and its remedy."""
    from ray import exceptions

    if isinstance(error, exceptions.OutOfMemoryError | exceptions.WorkerCrashedError | MemoryError):
        return _DIED
    cause = error.cause if isinstance(error, exceptions.RayTaskError) else error
    said = f"{type(cause).__name__}: {str(cause).strip().splitlines()[-1] if str(cause).strip() else 'no reason given'}"
    return f"Ray could not run this round ({said}). Check that every node is up, and has this release of vibdoc."


class OnRay:
    """Every node needs vibdoc, and the recordings and the output folder at the same paths."""

    def __init__(self, address: str) -> None:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            import ray
        except ImportError:
            raise VibdocError("--ray needs Ray. Install vibdoc with its `ray` extra.") from None
        try:
            ray.init(address, log_to_driver=False, logging_level="error")
        except (ConnectionError, ValueError) as error:
            raise VibdocError(
                f"No Ray cluster answers at {address} ({error}). Start one with `ray start --head`."
            ) from None
        self._ray = ray
        self._remote: Any = ray.remote(max_retries=3)(run_job)
        self._running: dict[Any, Job] = {}
        self.room = JOBS_PER_WORKER * max(int(ray.cluster_resources().get("CPU", 1)), 1)

    def submit(self, job: Job) -> None:
        self._running[self._remote.remote(job)] = job

    def finished(self) -> Finished:
        (done,), _ = self._ray.wait(list(self._running))
        job = self._running.pop(done)
        try:
            return [(job, self._ray.get(done))]
        except self._ray.exceptions.RayError as error:
            if isinstance(error, OSError):
                raise
            return [(job, failed(job, _ray_failure(error)))]

    def close(self) -> None:
        self._ray.shutdown()
