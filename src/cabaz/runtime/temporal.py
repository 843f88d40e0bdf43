"""Spreads runs over workers: one fixed Temporal workflow, around the driver that runs locally.

Temporal queues the work and notices a worker that has fallen silent. It is told the names of
households and runs, statuses and error codes; everything else stays in PostgreSQL.
"""

import asyncio
import hashlib
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from temporalio import activity
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory
from temporalio.service import RPCError, RPCStatusCode, TLSConfig
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from cabaz.runtime._errors import Critical, Failure, Transient
from cabaz.runtime._postgres import Postgres
from cabaz.runtime._runtime import Runtime
from cabaz.runtime._values import GOING, Run
from cabaz.runtime._workflow import DRIVE, Job, Outcome, RunWorkflow

__all__ = ["Cluster", "Turn"]

HEARTBEAT = timedelta(seconds=1)
RPC_TIMEOUT = timedelta(seconds=10)
RETRIED_CODES = ("storage_", "run_busy", "run_taken")
logger = logging.getLogger("cabaz.runtime")


@dataclass(frozen=True)
class Turn:
    """One worker's attempt to drive one run.

    Attributes:
        household: Whose run it is.
        run: The run's id.
        database_url: Open everything through this address, since its connections are ended if
            another worker takes the run over.
        resume_after: The step that the run had reached when a person asked for a resume, if any.
    """

    household: str
    run: str
    database_url: str
    resume_after: int | None

    def resumes(self, runtime: Runtime) -> bool:
        """Whether a person asked to resume, and `runtime` shows no change of status since."""
        return self.resume_after is not None and not any(
            event.kind == "run" for event in runtime.events(self.run, after=self.resume_after)
        )

    def is_due(self, runtime: Runtime) -> bool:
        """Whether `runtime` shows anything to do. Driving an idle run lengthens its journal."""
        run = runtime.get(self.run)
        woken = run.wake_at is not None and run.wake_at <= datetime.now(UTC)
        return run.status in ("pending", "interrupted") or woken or self.resumes(runtime)


Drive = Callable[[Turn], Awaitable[Run]]


class Cluster:
    """The workers of one PostgreSQL database. `Cluster.connect` is the usual way to get one.

    Args:
        client: A connected Temporal client.
        database_url: The database that holds the journal. Its name names the task queue.
    """

    def __init__(self, client: Client, database_url: str) -> None:
        self._client, self._url = client, database_url
        with closing(Postgres(database_url)) as database:
            self._queue = f"cabaz/{database.query('SELECT current_database()')[0][0]}"

    @classmethod
    async def connect(
        cls,
        address: str,
        database_url: str,
        *,
        namespace: str = "default",
        tls: bool | TLSConfig | None = None,
        api_key: str | None = None,
    ) -> Self:
        """Connect to Temporal, and check that it lets us into the namespace.

        Args:
            address: The Temporal server, as HOST:PORT.
            database_url: The PostgreSQL database that holds the journal.
            namespace: The Temporal namespace to work in.
            tls: True to trust the system's authorities, or temporalio's `TLSConfig` for one of
                your own or a client certificate. By default, TLS is on if there is an `api_key`.
            api_key: Sent to Temporal alone. It is never journalled or logged.

        Raises:
            Critical: Temporal does not answer, refuses the key, or has no such namespace.
        """
        try:
            async with asyncio.timeout(RPC_TIMEOUT.total_seconds()):
                client = await Client.connect(
                    address, namespace=namespace, tls=tls, api_key=api_key
                )
                request = DescribeNamespaceRequest(namespace=namespace)
                await client.workflow_service.describe_namespace(request)
        except (RPCError, RuntimeError, ValueError, TimeoutError) as error:
            # Without its cause, since a server's own words may quote the key.
            raise _refusal(error, address, namespace) from None
        return cls(client, database_url)

    async def hand_over(self, household: str, run: Run, *, resume: bool = False) -> None:
        """Have some worker drive a recorded run. Handing it over twice only wakes it.

        Args:
            household: Whose run it is.
            run: As `Runtime.start` or `Runtime.get` returned it.
            resume: Also go on if it is paused, failed or out of budget.
        """
        try:
            await self._client.start_workflow(
                RunWorkflow.run,
                Job(household, run.id),
                id=self._name(household, run.id),
                task_queue=self._queue,
                start_signal="wake",
                start_signal_args=[run.step if resume else None],
                rpc_timeout=RPC_TIMEOUT,
            )
        except RPCError as error:
            address = self._client.service_client.config.target_host
            raise _refusal(error, address, self._client.namespace) from None

    @asynccontextmanager
    async def working(self, drive: Drive, *, at_once: int) -> AsyncIterator[None]:
        """Be a worker. On leaving, the runs in hand stop between steps and go to another one.

        Args:
            drive: Opens a runtime for a `Turn`, drives its run and returns it. It is tried again
                whatever it raises, except for a `Failure` that would only repeat.
            at_once: How many runs this worker drives at a time.
        """

        @activity.defn(name=DRIVE)
        async def take_turn(job: Job) -> Outcome:
            beating = asyncio.create_task(_beat())
            try:
                url = await self._take_over(job)
                return _outcome(await drive(Turn(job.household, job.run, url, job.resume_after)))
            except Failure as failure:
                if isinstance(failure, Transient) or failure.code.startswith(RETRIED_CODES):
                    raise _try_again(failure.code) from None
                return Outcome(failure.code)
            except asyncio.CancelledError:  # This worker is stopping, or has lost the run.
                raise _try_again("interrupted") from None
            except Exception:
                logger.exception("A turn at run %s failed", job.run)
                raise _try_again("unexpected") from None
            finally:
                beating.cancel()

        async with Worker(
            self._client,
            task_queue=self._queue,
            workflows=[RunWorkflow],
            activities=[take_turn],
            max_concurrent_activities=at_once,
            max_heartbeat_throttle_interval=HEARTBEAT,
            # Each poll that a frozen worker has left open swallows a task, until that times out.
            activity_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
            workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
            max_cached_workflows=0,
        ):
            yield

    async def _take_over(self, job: Job) -> str:
        """End the connections of the attempts that Temporal gave up on, and so free their locks.

        Connections are labelled with their run and with Temporal's time for their attempt, so an
        attempt that wakes late cannot end those of its successor.
        """
        info = activity.info()
        run = hashlib.sha256(self._name(job.household, job.run).encode()).hexdigest()[:24]
        label = f"cabaz-{run}-{info.current_attempt_scheduled_time:%Y%m%d%H%M%S%f}"
        if info.attempt > 1:
            await asyncio.to_thread(self._end_connections, f"cabaz-{run}-%", before=label)
        return f"{self._url}{'&' if '?' in self._url else '?'}application_name={label}"

    def _end_connections(self, like: str, before: str) -> None:
        with closing(Postgres(self._url)) as database:
            database.query(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE datname = current_database()"
                " AND application_name LIKE ? AND application_name < ?",
                (like, before),
            )

    def _name(self, household: str, run: str) -> str:
        return f"{self._queue}/{household.replace('/', '//')}/{run}"


async def _beat() -> None:
    while True:
        activity.heartbeat()
        await asyncio.sleep(HEARTBEAT.total_seconds())


def _outcome(run: Run) -> Outcome:
    wake_at = run.wake_at.timestamp() if run.wake_at else None
    return Outcome(run.status, going=run.status in (*GOING, "interrupted"), wake_at=wake_at)


def _try_again(code: str) -> ApplicationError:
    """Only the code: an error's own words could carry a household's data to Temporal."""
    return ApplicationError(code, category=ApplicationErrorCategory.BENIGN)


def _refusal(error: Exception, address: str, namespace: str) -> Critical:
    status = error.status if isinstance(error, RPCError) else None
    if status == RPCStatusCode.NOT_FOUND:
        message = f"Temporal at {address} has no namespace {namespace}. Create it, or correct it."
        return Critical("temporal_namespace", message)
    # While connecting, temporalio gives the status only as text.
    refused = (RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.PERMISSION_DENIED)
    if status in refused or re.search("Unauthenticated|PermissionDenied", str(error)):
        message = f"Temporal at {address} refused access. Check the API key and the namespace."
        return Critical("temporal_refused", message)
    message = f"Temporal does not answer at {address}. Start it, or correct the address or TLS."
    return Critical("temporal_unreachable", message)
