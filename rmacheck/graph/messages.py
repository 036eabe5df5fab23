"""The order that messages, collectives on communicators and threads give."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from rmacheck.graph.channels import Channels, Topic
from rmacheck.graph.order import Pool
from rmacheck.model.events import Collective, Event, Pattern, Receive, Send, ThreadAction, ThreadSync
from rmacheck.model.handles import ANY_SOURCE, ANY_TAG, PROC_NULL, Communicator
from rmacheck.model.numbers import Number, equal
from rmacheck.model.ranks import world_rank


def known_tag(tag: Number | None) -> int | None:
    return tag if isinstance(tag, int) and tag != ANY_TAG else None


def match_threads(channels: Channels) -> None:
    signals: dict[tuple[int, Hashable], dict[int, Event]] = defaultdict(dict)
    for event in channels.timeline.events(ThreadSync):
        if event.action is ThreadAction.SIGNAL:
            signals[event.rank, event.key][event.thread] = event
        elif event.action is ThreadAction.OBSERVE:
            channels.link(list(signals[event.rank, event.key].values()), [event], is_certain=True)


def match_messages(channels: Channels) -> None:
    mailboxes: dict[tuple[int, int], list[Send | Receive]] = defaultdict(list)
    for call in channels.timeline.events(Send, Receive):
        if call.peer == PROC_NULL:
            continue
        peer = None if call.comm.is_inter else world_rank(call.comm.members, call.peer)
        if (peer is None and call.peer != ANY_SOURCE) or channels.is_uncounted(call):
            channels.doubt(call, Topic.MESSAGES)
        elif isinstance(call, Receive):
            mailboxes[call.comm.id, call.rank].append(call)
        elif peer is not None:
            mailboxes[call.comm.id, peer].append(call)
    for (_, receiver), calls in mailboxes.items():
        _match_mailbox(channels, receiver, calls)


def _match_mailbox(channels: Channels, receiver: int, calls: list[Send | Receive]) -> None:
    """Match by sender and tag. Messages that a wildcard could take go into a pool with their receives."""
    senders = {call.rank for call in calls if isinstance(call, Send)}

    def sender(call: Send | Receive) -> int | None:
        return call.rank if isinstance(call, Send) else world_rank(call.comm.members, call.peer)

    # Where a sender uses no known tag, or its receiver names none, the order of sending decides alone.
    tags_of: dict[tuple[int | None, type], set[int | None]] = defaultdict(set)
    for call in calls:
        tags_of[sender(call), type(call)].add(known_tag(call.tag))
    wild_tags = tags_of[None, Receive]
    queues: dict[tuple[int, int | None], list[Send | Receive]] = defaultdict(list)
    pooled: list[Send | Receive] = []
    for call in calls:
        source, tag = sender(call), known_tag(call.tag)
        sent, expected = tags_of[source, Send], tags_of[source, Receive]
        if source is None or (source in senders and wild_tags and (None in wild_tags | sent or tag in wild_tags)):
            pooled.append(call)
        elif None not in sent | expected:
            queues[source, tag].append(call)
        elif not wild_tags and (expected == {None} or len(sent | expected) == 1 or len(sent) == 1):
            queues[source, None].append(call)
        else:
            pooled.append(call)
    for (source, _), queue in queues.items():
        _match_queue(channels, source, receiver, queue)
    if pooled:
        _pool(channels, pooled)


def _match_queue(channels: Channels, sender: int, receiver: int, calls: list[Send | Receive]) -> None:
    sends: list[Send | Receive] = [call for call in calls if isinstance(call, Send)]
    receives: list[Send | Receive] = []
    probes: dict[Event | None, list[Event]] = {}  # by the receive that takes the probed message
    waiting: list[Event] = []
    for call in calls:
        if isinstance(call, Receive) and call.is_probe:
            waiting.append(call)
        elif isinstance(call, Receive):
            receives.append(call)
            probes[call], waiting = waiting, []
    rows, unplaced = channels.align([(sender, sends), (receiver, receives)], Topic.MESSAGES)
    channels.loosen([*unplaced, *waiting, *(probe for call in unplaced for probe in probes.get(call, ()))])
    for row in rows:
        send, receive = row.calls
        # A tag that is not known may select another message than the next one.
        is_certain = row.is_certain and all(call is None or isinstance(call.tag, int) for call in row.calls)
        if receive:
            sinks = [*probes[receive], *_ends(channels, [receive])]
            _link_partner(channels, send, sender, sinks, is_certain)
        elif waiting and send:
            channels.link([send], waiting, is_certain)
            waiting = []
        if isinstance(send, Send) and send.synchronous:
            _link_partner(channels, receive, receiver, _ends(channels, [send]), is_certain)


def _link_partner(channels: Channels, partner: Event | None, rank: int, sinks: list[Event], is_certain: bool) -> None:
    if source := partner or channels.timeline.open_end(rank):
        channels.link([source], sinks, is_certain)
    else:
        channels.loose.sinks += sinks


def _pool(channels: Channels, calls: list[Send | Receive]) -> None:
    sends = [call for call in calls if isinstance(call, Send)]
    receives = [call for call in calls if isinstance(call, Receive)]
    channels.pools.append(Pool([*sends], _ends(channels, receives)))
    channels.pools.append(Pool([*receives], _ends(channels, [send for send in sends if send.synchronous])))
    if len(sends) != sum(not receive.is_probe for receive in receives):
        channels.loosen(calls)


def match_collectives(channels: Channels) -> None:
    sequences: dict[Communicator, dict[int, list[Collective]]] = defaultdict(lambda: defaultdict(list))
    for call in channels.timeline.events(Collective):
        if channels.is_uncounted(call, call.comm.members):
            channels.loosen([call])
        else:
            sequences[call.comm][call.rank].append(call)
    for comm, by_rank in sequences.items():
        if not comm.members or comm.is_inter:
            channels.loosen(call for calls in by_rank.values() for call in calls)
            continue
        rows, unplaced = channels.align([(rank, by_rank[rank]) for rank in comm.members], Topic.COLLECTIVES)
        channels.loosen(unplaced)
        is_in_step = True
        for row in rows:
            calls = [call for call in row.calls if call]
            entries = [
                call or channels.timeline.open_end(rank) for call, rank in zip(row.calls, comm.members, strict=True)
            ]
            do_agree = all(entries) and len({(call.pattern, call.purpose) for call in calls}) == 1
            if is_in_step and row.is_certain and calls[0].purpose and not (do_agree and _have_one_size(calls)):
                channels.mismatches.append(dict(zip(comm.members, row.calls, strict=True)))
            is_in_step = is_in_step and do_agree
            channels.paired.update(calls if is_in_step else ())
            if is_in_step and _has_known_roots(calls):
                for sources, sinks in _exchanges(row.calls, [entry for entry in entries if entry]):
                    channels.link(sources, _ends(channels, sinks), row.is_certain)
            else:
                channels.loosen(calls)


def _have_one_size(calls: list[Collective]) -> bool:
    return all(equal(call.size, calls[0].size) is not False for call in calls)


def _has_known_roots(calls: list[Collective]) -> bool:
    if calls[0].pattern is Pattern.NEIGHBOURS:
        return all(call.sources is not None for call in calls)
    if calls[0].pattern in (Pattern.FROM_ROOT, Pattern.TO_ROOT):
        roots = {world_rank(call.comm.members, call.root) for call in calls}
        return len(roots) == 1 and None not in roots
    return True


def _exchanges(
    calls: Sequence[Collective | None], entries: list[Event]
) -> Iterator[tuple[Sequence[Event], Sequence[Event]]]:
    """Whose entries precede whose returns. Both lists are in the communicator's order."""
    hear_from_all: list[Event] = []
    for index, call in enumerate(calls):
        if call is None:
            continue
        senders: Sequence[int] = range(len(entries))
        if call.pattern is Pattern.PREFIX:
            senders = range(index)
        elif call.pattern is Pattern.FROM_ROOT and isinstance(call.root, int):
            senders = [call.root]
        elif call.pattern is Pattern.TO_ROOT and call.root != index:
            continue
        if call.sources is not None:
            senders = [sender for sender in senders if sender in call.sources]
        if len(senders) == len(entries):
            hear_from_all.append(call)
        else:
            yield [entries[sender] for sender in senders], [call]
    yield entries, hear_from_all


def _ends(channels: Channels, calls: Sequence[Event]) -> list[Event]:
    return [end for call in calls if (end := channels.end_of(call))]
