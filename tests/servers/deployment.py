"""A library on real servers, with real `themetag worker` processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from indexer.jobs.policy import queue_due
from indexer.library import Library
from indexer.opensearch.connection import connect

PROJECT = Path(__file__).parents[2]
TINY = "tests.servers.tiny_themetag"


class Deployment:
    """`library` is what `add` and the API are: it shares nothing with the workers but the servers."""

    def __init__(self, folder, program=TINY, **settings):
        self.folder, self.program = folder, program
        self.settings = {"encoder": "tiny" if program == TINY else None, **settings}
        self.library = Library(folder / "api", **self.settings)
        self.workers = []
        self.gates = folder / "gates"
        self.gates.mkdir()
        (folder / "log").touch()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for worker in self.workers:
            self.kill(worker)
        if self.settings.get("opensearch_url"):
            with closing(connect(self.library.settings)) as client:
                client.indices.delete(index=f"{self.library.status().index}-*")
        self.library.close()

    def command(self, *arguments, machine="api", **options):
        """Each machine has a library folder of its own."""
        variables = {f"THEMETAG_{name.upper()}": value or "" for name, value in self.settings.items()}
        places = {"THEMETAG_LIBRARY": str(self.folder / machine), "TEST_GATES": str(self.gates)}
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                [sys.executable, "-m", self.program, *map(str, arguments)],
                cwd=PROJECT,
                env=os.environ | variables | places,
                start_new_session=True,
                **{"stdout": log, "stderr": log, **options},
            )

    def start_worker(self, processes=1, machine="worker"):
        self.workers.append(self.command("worker", "--processes", processes, machine=machine))
        return self.workers[-1]

    def kill(self, worker):
        if worker.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()

    def log(self):
        return (self.folder / "log").read_text()

    def until(self, condition, seconds=120):
        """The limit only ends a test that would hang."""
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"still waiting; the workers said:\n{self.log()[-4000:]}"
            time.sleep(0.05)
        return result

    def settle(self):
        """A training may fall due with the last batch, and a worker queues it only at its next turn."""

        def is_idle():
            return not (status := self.library.status()).jobs and not status.unsynced

        self.until(
            lambda: is_idle() and not queue_due(self.library._catalog, self.library._models) and is_idle()
        )

    @contextmanager
    def holding(self, gate):
        """Gives a function that waits until so many processes stand at the gate, and returns their IDs."""

        def arrived():
            return [int(path.suffix[1:]) for path in self.gates.glob(f"{gate}.*")]

        for earlier in self.gates.glob(f"{gate}.*"):
            earlier.unlink()
        (self.gates / gate).touch()
        try:
            yield lambda count=1: self.until(lambda: len(arrived()) >= count and arrived())
        finally:
            (self.gates / gate).unlink()
