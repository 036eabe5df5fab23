"""Starting, waiting for and testing requests."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from rmacheck.api.constants import MPI
from rmacheck.interpreter.mpi.escapes import escape_requests
from rmacheck.interpreter.mpi.handles import nulled
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.network import Poll
from rmacheck.interpreter.mpi.objects import Pending, Request
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.events import Drop, RequestDone, RequestDropped, UnseenCommunication


def carry_out(call: Invocation, start: Callable[[int | None], Pending]) -> Steps[Outputs]:
    """Run a communication in the call's own manner: blocking, nonblocking or persistent.

    `start` is given the request's id, or None for a blocking call.
    """
    objects = call.rank.mpi
    if call.spec.name.endswith("_init"):
        return {"request": objects.add(Request(None, lambda: start(next(objects.request_ids))))}
    if call.takes("request"):
        return {"request": objects.add(Request(start(next(objects.request_ids))))}
    pending = start(None)
    yield from call.rank.wait_until(pending.is_ready)
    status = pending.finish()
    return {} if status is None else {"status": status}


def test_succeeds(call: Invocation, subject: Hashable) -> bool:
    """Guess a test's flag. One that fails does so once, so that a loop around it ends."""
    rank, place = call.rank, call.site.location
    if (place, subject) in rank.mpi.failed_tests:
        rank.mpi.failed_tests.remove((place, subject))
        return True
    wordings = f"{call.site.title} clears its flag", f"{call.site.title} sets its flag"
    if rank.guess(("test", place), rank.symbols.named("any test"), True, wordings):
        return True
    rank.mpi.failed_tests.add((place, subject))
    return False


def _requests(call: Invocation) -> tuple[list[Value] | None, list[Request | None]]:
    """The handles and what they name. A handle that is not known may be any request that was lost sight of."""
    rank = call.rank
    handles = [call.value("request")] if call.takes("request") else call.items("requests", call.number("count"))
    requests = [rank.mpi.find(handle, Request) for handle in handles or ()]
    if handles is None or not all(isinstance(handle, int) for handle in handles):
        escape_requests(rank, (request for _, request in rank.mpi.every(Request) if request not in requests))
        rank.emit(UnseenCommunication(**call.place))
    return handles, requests


def _is_ready(request: Request | None) -> bool:
    return request is None or request.pending is None or request.pending.is_ready()


def _await(call: Invocation, requests: list[Request | None], condition: Callable[[], bool]) -> Steps[bool]:
    """Whether the call completes anything: a wait always does."""
    if not call.spec.name.startswith(("Test", "Request_get")):
        yield from call.rank.wait_until(condition)
        return True
    if not any(request and request.pending for request in requests):
        return True
    return test_succeeds(call, tuple(requests)) and (yield from call.rank.wait_until(Poll(condition)))


def _only_asks(call: Invocation) -> bool:
    return call.spec.name.startswith("Request_get_status")


def _complete(call: Invocation, request: Request | None) -> list[Value] | None:
    if request is None:
        return None
    request.is_unclaimed = request.is_active and _only_asks(call)
    if (pending := request.pending) is None:
        return None
    request.pending = None
    call.rank.emit(RequestDone(**call.place, request=pending.id))
    return pending.finish()


def _left(call: Invocation, handle: Value, request: Request | None) -> Value:
    """What a completed request leaves in its handle."""
    if request is None or request.restart is not None or _only_asks(call):
        return handle
    return call.dialect.constants["REQUEST_NULL"]


@models("Wait", "Waitall", "Waitsome", "Request_get_status")
def wait_for_all(call: Invocation) -> Steps[Outputs]:
    handles, requests = _requests(call)
    active = [index for index, request in enumerate(requests) if request and request.is_active]
    is_done = yield from _await(call, requests, lambda: all(map(_is_ready, requests)))
    outputs: Outputs = {}
    if handles is None:
        return outputs
    if is_done:
        statuses = [_complete(call, request) for request in requests]
        handles = [_left(call, handle, request) for handle, request in zip(handles, requests, strict=True)]
        if call.takes("status") and statuses[0] is not None:
            outputs["status"] = statuses[0]
    if all(isinstance(handle, int) for handle in handles):
        outputs["flag"] = int(is_done)
        outputs["outcount"] = (len(active) if is_done else 0) if active else MPI["UNDEFINED"]
        outputs["indices"] = [index + call.first_index for index in active]
    return outputs | ({"request": handles[0]} if call.takes("request") else {"requests": handles})


@models("Waitany")
def wait_for_any(call: Invocation) -> Steps[Outputs]:
    handles, requests = _requests(call)
    if handles is None or not all(isinstance(handle, int) for handle in handles):
        escape_requests(call.rank, filter(None, requests))
        return {}
    active = [index for index, request in enumerate(requests) if request and request.is_active]
    is_done = yield from _await(call, requests, lambda: not active or any(_is_ready(requests[at]) for at in active))
    outputs: Outputs = {"requests": handles, "flag": int(is_done), "index": MPI["UNDEFINED"]}
    if is_done and active:
        index = max(active, key=lambda at: _is_ready(requests[at]))
        if (status := _complete(call, requests[index])) is not None:
            outputs["status"] = status
        handles[index] = _left(call, handles[index], requests[index])
        outputs["index"] = index + call.first_index
    return outputs


@models("Start")
def start(call: Invocation) -> Outputs:
    handles, requests = _requests(call)
    for request in requests:
        if request is not None and request.restart is not None:
            request.pending = request.restart()
    return {} if handles is None else {"request": handles[0]} if call.takes("request") else {"requests": handles}


@models("Request_free")
def free(call: Invocation) -> Outputs:
    (request,) = _requests(call)[1]
    if request is not None and request.pending is not None:
        call.rank.emit(RequestDropped(**call.place, request=request.pending.id, how=Drop.FREED))
        request.pending = None
    return {"request": nulled(call, "request", "REQUEST_NULL")}


@models("Cancel")
def cancel(call: Invocation) -> Outputs:
    escape_requests(call.rank, filter(None, _requests(call)[1]))
    call.rank.emit(UnseenCommunication(**call.place))
    return {"request": call.value("request")}
