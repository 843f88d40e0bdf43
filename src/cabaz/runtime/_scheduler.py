"""Starts each task of one graph once those before it have finished."""

import asyncio
from graphlib import TopologicalSorter

from cabaz.runtime._calls import MakeContext
from cabaz.runtime._history import Awaited
from cabaz.runtime._journal import Entry
from cabaz.runtime._progress import Progress
from cabaz.runtime._scope import GraphRun
from cabaz.runtime._threads import wait_out
from cabaz.runtime._values import FINISHED
from cabaz.runtime._worker import Worker

POLL_SECONDS = 0.05
"""How soon a cancel, a pause, an answer, a signal or a time-out is noticed."""


class Scheduler:
    def __init__(self, run: GraphRun, make_context: MakeContext) -> None:
        self._run, self._make_context, graph = run, make_context, run.graph
        self._resources = {name: asyncio.Semaphore(n) for name, n in graph.resources.items()}
        self._order = TopologicalSorter(
            {task.name: [each.name for each in task.after] for task in graph.tasks.values()}
        )
        self._order.prepare()
        self.reached: list[str] = []
        """Unfinished tasks whose dependencies have finished."""
        self.workers: dict[str, Worker] = {}

    def collect(self) -> None:
        """Let go of the workers that have ended."""
        for name, worker in list(self.workers.items()):
            if worker.job.done():
                del self.workers[name]
                if not worker.job.cancelled():
                    worker.job.result()

    def advance(self) -> Entry | None:
        """Step past finished tasks. Returns the end of one that failed and was needed."""
        todo, self.reached, failed = [*self.reached, *self._order.get_ready()], [], None
        for name in todo:
            progress = self._progress(name)
            if progress.state not in FINISHED or name in self.workers:
                self.reached.append(name)
            elif progress.state == "failed" and progress.last and not progress.last.data["gap"]:
                self.reached.append(name)
                failed = failed or progress.last
            else:
                self._order.done(name)
                todo += self._order.get_ready()
        return failed

    def start_ready(self) -> None:
        run, session = self._run, self._run.session
        for name in self.reached:
            if name in self.workers:
                continue
            awaited = Awaited.by(self._progress(name))
            if not any(awaited) or session.history.ready_since(awaited, session.now()) is not None:
                task = run.graph.tasks[name]
                self.workers[name] = Worker(run, task, self._resources, self._make_context)

    def awaited(self) -> Awaited | None:
        """What the graph waits for, if every task that it has reached is blocked."""
        each = [Awaited.by(self._progress(name)) for name in self.reached]
        return Awaited.any_of(each) if all(map(any, each)) else None

    def poll(self) -> None:
        for worker in self.workers.values():
            worker.stop_if_late()
            worker.attempt.sequencer.poll()

    async def wait(self) -> None:
        """Wait until a worker ends, or it is time to look at the outside again."""
        if jobs := [worker.job for worker in self.workers.values()]:
            await asyncio.wait(jobs, timeout=POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)

    async def stop(self) -> None:
        for worker in self.workers.values():
            worker.stop()
        await wait_out([worker.job for worker in self.workers.values()])

    def _progress(self, name: str) -> Progress:
        return self._run.progress_of(self._run.graph.tasks[name])
