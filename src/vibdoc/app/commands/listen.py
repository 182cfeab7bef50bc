"""`listen`, and `demo --publish`."""

import os
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta

from filelock import FileLock, Timeout
from paho.mqtt.client import MQTTMessage, MQTTMessageInfo

from vibdoc.app.commands import settings_of
from vibdoc.app.commands.batch import teller
from vibdoc.core.errors import VibdocError
from vibdoc.core.processes import usable_cores
from vibdoc.core.storage import content_checksum
from vibdoc.core.text import decode
from vibdoc.plant.batch.executors import Here, Local
from vibdoc.plant.batch.run import checked
from vibdoc.plant.live.broker import ANSWER_S, AT_LEAST_ONCE, PASSWORD_VARIABLE, Broker, Connection
from vibdoc.plant.live.feed import Fed, Feed
from vibdoc.plant.live.inbox import opened_inbox
from vibdoc.plant.live.thinning import KEEP_DAYS
from vibdoc.plant.live.topics import Pattern
from vibdoc.plant.plant import Plant
from vibdoc.plant.records import State
from vibdoc.reports.fleet import write_fleet_page

_PAUSE_S, _AFTER_ERROR_S = 0.25, 5
_REVIEW_S = 10  # at the least, between two looks at the whole plant
_REVIEW_SHARE = 0.05  # of the time, at the most
_REMEMBERED_NOTES = 10_000


def _broker(address: str, arguments: Namespace) -> Broker:
    broker = Broker.at(address)
    in_file = decode(arguments.password_file.read_bytes()).strip("\r\n") if arguments.password_file else ""
    if in_file and not broker.user:
        raise VibdocError("A password needs a user. Write the address as mqtts://USER@HOST/TOPIC.")
    password = broker.password or in_file or os.environ.get(PASSWORD_VARIABLE, "")
    if broker.user and password and broker.scheme == "mqtt":
        _say("note: Without TLS the password crosses the network as plain text. Use mqtts:// if the broker has it.")
    return replace(broker, password=password, ca_file=arguments.ca_file, certificate=arguments.certificate)


def _say(text: str) -> None:
    """Topics and payloads are others' text, which must not steer a terminal."""
    print("".join(each if each.isprintable() else "?" for each in text), file=sys.stderr, flush=True)


@contextmanager
def _alone(plant: Plant, topic: str) -> Iterator[None]:
    """Two listeners with one session would take the connection from each other without end."""
    lock = FileLock(plant.folder / f".listen-{content_checksum(topic)[:8]}.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise VibdocError(f"Another `listen` already adds {topic} to {plant.folder}. End that one first.") from None
    try:
        yield
    finally:
        lock.release()


class _Listener:
    """Adds what waits, and tells of it. Each note is said once, since a sensor repeats its faults."""

    def __init__(self, feed: Feed, arguments: Namespace) -> None:
        self._feed, self._tell, self._idle_s = feed, teller(arguments.webhook), arguments.idle
        self._said: set[str] = set()
        self._news: set[str] = set()
        self._next_review = 0.0

    def run(self, connection: Connection) -> None:
        last_message = time.monotonic()
        while not (self._idle_s and time.monotonic() - last_message > self._idle_s):
            connection.check()
            try:
                if fed := self._feed.add_waiting():
                    self._report(fed)
                    last_message = time.monotonic()
                if time.monotonic() > self._next_review:
                    self.review()
                time.sleep(0 if fed else _PAUSE_S)
            except (VibdocError, OSError) as error:
                _say(f"error: {error} The messages wait meanwhile.")
                time.sleep(_AFTER_ERROR_S)
                last_message = time.monotonic()

    def _report(self, fed: Fed) -> None:
        if len(self._said) > _REMEMBERED_NOTES:
            self._said.clear()
        for note in fed.notes:
            if note not in self._said:
                self._said.add(note)
                _say(f"note: {note}")
        print(
            f"{datetime.now():%H:%M:%S} {fed.added} added, {fed.repeats} repeated, {fed.set_aside} set aside.",
            flush=True,
        )

    def review(self) -> None:
        """Print new alarms and silences, write the fleet page and call the webhook."""
        begun, assets = time.monotonic(), self._feed.plant.assets()
        news = {
            f"{each.name}: {each.label}, {each.severity}. {each.action}" for each in assets if each.state == State.ALARM
        }
        news |= {f"{each.name}: silent at {', '.join(each.silent)}." for each in assets if each.silent}
        for line in sorted(news - self._news):
            print(line, flush=True)
        self._news = news
        write_fleet_page(self._feed.plant)
        self._next_review = begun + max(_REVIEW_S, (time.monotonic() - begun) / _REVIEW_SHARE)
        self._tell(self._feed.plant)


def listen(arguments: Namespace) -> None:
    broker = _broker(arguments.address, arguments)
    pattern, settings = Pattern(broker.topic), checked(settings_of(arguments))
    plant, workers = Plant(arguments.out, create=True), arguments.workers or usable_cores()
    silent_after = timedelta(minutes=arguments.silent_after) if arguments.silent_after else None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        _alone(plant, pattern.filter),
        opened_inbox(plant.folder, pattern.filter) as arriving,
        opened_inbox(plant.folder, pattern.filter) as inbox,
        closing(Local(workers) if workers > 1 else Here()) as executor,
    ):

        def keep(message: MQTTMessage) -> None:
            if message.payload:  # an empty one only withdraws a retained message
                arriving.put(message.topic, bytes(message.payload), resent=bool(message.dup or message.retain))

        feed = Feed(plant, inbox, pattern, settings, executor, silent_after, arguments.keep_days or KEEP_DAYS)
        listener = _Listener(feed, arguments)
        connection = Connection(replace(broker, topic=pattern.filter), _say, inbox.session(), keep)
        with suppress(KeyboardInterrupt), connection.opened():
            feed.take_back()
            print(f"Listening to {pattern.filter} at {broker}, for {arguments.out}. Ctrl+C ends it.", flush=True)
            listener.run(connection)
        listener.review()


def _is_taken(sent: MQTTMessageInfo) -> bool:
    with suppress(RuntimeError):  # paho's word for a lost connection
        sent.wait_for_publish(ANSWER_S)
        return sent.is_published()
    return False


def publish_demo(arguments: Namespace) -> None:
    from vibdoc.app.demo_sensors import demo_messages

    broker = _broker(arguments.publish, arguments)
    if any(sign in broker.topic for sign in "+#"):
        raise VibdocError("--publish takes the beginning of the topics, without + or #, as in mqtt://localhost/demo.")
    count = 0
    with Connection(broker, _say).opened() as connection:
        for topic, payload in demo_messages():
            sent = connection.client.publish(f"{broker.topic.rstrip('/') or 'demo'}/{topic}", payload, AT_LEAST_ONCE)
            if not _is_taken(sent):
                raise VibdocError(f"{broker} took only {count} messages. Check that it runs, and play them again.")
            count += 1
    print(f"{count} simulated messages were sent to {broker}.")
