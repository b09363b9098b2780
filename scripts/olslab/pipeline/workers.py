"""Processes that run the steps.

Importing pandas, SciPy and seaborn takes longer than a small lesson. So a fork server imports them
while Snakemake builds its DAG, and forks a worker whenever a job finds none idle. After SciPy the
server forks itself, so that compute jobs run while the second server imports seaborn. Workers also
keep matplotlib, which is not thread-safe, out of Snakemake's threads.

The standard library's fork server cannot be split in this way; docs/reference/performance.md has
the cost.
"""

import gc
import os
import queue
import resource
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from multiprocessing.connection import Connection
from pkgutil import iter_modules

from olslab.paths import PACKAGE_DIRECTORY
from olslab.pipeline.imports import defer_numpy_submodules
from olslab.pipeline.job import Job, get_thread_controller
lazy from olslab.plotting.theme import create_figure, encode_figure_png
lazy from olslab.rendering.html import render_page

WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MPLBACKEND": "agg",
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # the other pools retain freed memory
    "JE_ARROW_MALLOC_CONF": "background_thread:false",  # no thread may run during a fork
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # huge pages; page faults cost half the time
}
# A name that ends in a dot stands for every module of that package.
SHARED_PRELOAD_MODULES = ["olslab.lessons.saved_results", "olslab.lessons.registry", "scipy.stats"]
COMPUTE_MODULES = [
    "olslab.lessons.steps.",
    "olslab.lessons.codegen.",
    "olslab.rendering.",
    "olslab.config.fingerprints",
    "olslab.pipeline.index",
]
PLOTTING_MODULES = [
    "olslab.lessons.figures.",
    "olslab.assignments.",
    "olslab.assignments.worksheets.",
    "olslab.lms.",
]
SAMPLE_MARKDOWN = "# Title\n\n$x$\n\n```python\nx\n```\n\n```r\nx\n```\n"


class JobDispatcher:
    def __init__(self) -> None:
        compute_client, compute_server = socket.socketpair()
        plotting_client, plotting_server = socket.socketpair()
        self._compute_pool, self._plotting_pool = (
            _WorkerPool(compute_client),
            _WorkerPool(plotting_client),
        )
        fds = compute_server.fileno(), plotting_server.fileno()
        code = f"from olslab.pipeline.workers import run_fork_server; run_fork_server{fds}"
        search_path = os.pathsep.join([str(PACKAGE_DIRECTORY.parent), *filter(None, sys.path)])
        with compute_server, plotting_server:
            self._server_process = subprocess.Popen(
                [sys.executable, "-P", "-c", code],  # -P: no file of a user's shadows a library
                stdin=subprocess.PIPE,
                pass_fds=fds,
                env=os.environ | {"PYTHONPATH": search_path} | WORKER_ENVIRONMENT,
            )

    def dispatch_job(self, job: Job) -> str | None:
        """Run `job` in a worker, and return its error message or None."""
        if job.kind != "text":
            self.preload_plotting_modules()
        is_plotting = job.kind == "plotting"
        return (self._plotting_pool if is_plotting else self._compute_pool).execute_job(job)

    def preload_plotting_modules(self) -> None:
        """Start importing seaborn. A run that only renders text is faster without it."""
        self._plotting_pool.start()

    def discard_idle_workers(self) -> None:
        """Make the next jobs run in new forks, which have cached nothing of a project."""
        self._compute_pool.discard_idle_workers()
        self._plotting_pool.discard_idle_workers()


get_job_dispatcher = cache(JobDispatcher)


class _WorkerPool:
    def __init__(self, requests: socket.socket) -> None:
        self._requests = requests
        self._idle: queue.LifoQueue[Connection] = queue.LifoQueue()
        self._started = False

    def start(self) -> None:
        if not self._started:
            self._started = True
            with suppress(OSError):  # the first job reports it
                self._idle.put(self._acquire_worker())

    def execute_job(self, job: Job) -> str | None:
        try:
            worker = self._acquire_worker()
            worker.send((os.getcwd(), job))  # noqa: PTH109
            reply: tuple[str | None, bool] = worker.recv()
        except EOFError, OSError:
            return "This step was interrupted, or ran out of memory."
        error_message, is_reusable = reply
        if is_reusable:
            self._idle.put(worker)
        return error_message

    def discard_idle_workers(self) -> None:
        while not self._idle.empty():
            self._idle.get_nowait().close()

    def _acquire_worker(self) -> Connection:
        with suppress(queue.Empty):
            return self._idle.get_nowait()
        client_socket, worker_socket = socket.socketpair()
        with worker_socket:
            socket.send_fds(self._requests, [b"+"], [worker_socket.fileno()])
        return Connection(client_socket.detach())


def run_fork_server(compute_fd: int, plotting_fd: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.disable()
    defer_numpy_submodules()
    _preload_modules(SHARED_PRELOAD_MODULES)
    with suppress(Exception):  # the first job reports it
        get_thread_controller()
    if os.fork():
        _fork_on_request(compute_fd, plotting_fd, COMPUTE_MODULES, _render_sample_page)
    else:
        select.select([plotting_fd], [], [])
        _fork_on_request(plotting_fd, compute_fd, PLOTTING_MODULES, _encode_sample_figure)


def _render_sample_page() -> None:
    render_page(SAMPLE_MARKDOWN, {}, None, include_toc=True)


def _encode_sample_figure() -> None:
    figure, _ = create_figure("Title")
    encode_figure_png(figure)


def _fork_on_request(
    request_fd: int, unused_fd: int, modules: list[str], fill_caches: Callable[[], None]
) -> None:
    """Serve `request_fd`. Every worker inherits `modules`, and what `fill_caches` loads."""
    os.close(unused_fd)
    _preload_modules(modules)
    with suppress(Exception):  # a job that needs the same resources reports it
        fill_caches()
    gc.freeze()
    requests = socket.socket(fileno=request_fd)
    while fds := socket.recv_fds(requests, 1, 1)[1]:
        if os.fork() == 0:
            _run_worker(Connection(fds[0]))
        os.close(fds[0])
    os._exit(0)


def _preload_modules(modules: list[str]) -> None:
    for module in modules:
        if select.select([sys.stdin], [], [], 0)[0]:  # at EOF: Snakemake has exited
            os._exit(0)
        with suppress(Exception):  # a broken step reports itself when its job runs
            imported = import_module(module.removesuffix("."))
            if module.endswith("."):
                _preload_modules([entry.name for entry in iter_modules(imported.__path__, module)])


def _run_worker(connection: Connection) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    gc.set_threshold(50_000)  # a figure is thousands of objects, none of them garbage yet
    gc.enable()
    initial_memory = _get_peak_memory()
    _exit_with_parent()
    try:
        is_reusable = True
        while is_reusable:
            working_directory, job = connection.recv()
            os.chdir(working_directory)
            error_message = job.execute_step()
            # A process releases all the memory of a large job only by exiting.
            is_reusable = _get_peak_memory() < 2 * initial_memory
            connection.send((error_message, is_reusable))
            gc.collect(1)  # the job's own garbage; a full sweep would cost as much as most jobs
    finally:
        os._exit(0)


def _get_peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _exit_with_parent() -> None:
    """Exit at EOF on standard input, which closes when Snakemake exits, even on SIGKILL.

    Only workers start this thread. The processes that fork stay single-threaded.
    """
    threading.Thread(target=lambda: os.read(0, 1) or os._exit(1), daemon=True).start()
