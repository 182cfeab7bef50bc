"""An MQTT broker: its address, and a connection that comes back by itself."""

import re
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any
from urllib.parse import unquote

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from vibdoc.core.errors import VibdocError

PASSWORD_VARIABLE = "VIBDOC_MQTT_PASSWORD"
AT_LEAST_ONCE = 1  # MQTT's quality of service
ANSWER_S = 15
_LONGEST_RETRY_S = 10
_PORTS = {"mqtt": 1883, "mqtts": 8883}
# Not a URL parser's job, since a topic's # is no fragment.
_ADDRESS = re.compile(
    r"(?P<scheme>(?i:mqtts?))://(?:(?P<user>[^:/@]*)(?::(?P<password>[^/]*))?@)?"
    r"(?P<host>[\w.-]+|\[[\da-fA-F:.]+\])(?::(?P<port>\d{1,5}))?(?:/(?P<topic>.*))?"
)


@dataclass(frozen=True)
class Broker:
    """As text it is its address without the user and the password."""

    scheme: str
    host: str
    port: int
    topic: str
    user: str = ""
    password: str = field(default="", repr=False)
    ca_file: Path | None = None
    certificate: Path | None = None  # the client's own, with its key

    @classmethod
    def at(cls, address: str) -> "Broker":
        """From mqtt://USER@HOST:PORT/TOPIC, or mqtts:// for TLS. No error repeats it, since it may hold a password."""
        parts = _ADDRESS.fullmatch(address.strip())
        if not parts or not 0 < int(parts["port"] or 1) < 2**16:
            raise VibdocError(
                "The address is no broker's. Write it as mqtt://HOST/TOPIC or mqtts://USER@HOST:PORT/TOPIC."
            )
        scheme = parts["scheme"].lower()
        topic, user, password = (unquote(parts[name] or "") for name in ("topic", "user", "password"))
        return cls(scheme, parts["host"].strip("[]"), int(parts["port"] or _PORTS[scheme]), topic, user, password)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}:{self.port}"

    def client(self, session: str = "") -> Client:
        """With a `session`, the broker keeps what arrives while the client is away, until that is acknowledged."""
        client = Client(CallbackAPIVersion.VERSION2, session, clean_session=not session, manual_ack=True)
        client.reconnect_delay_set(1, _LONGEST_RETRY_S)
        if self.user:
            client.username_pw_set(self.user, self.password or None)
        if self.scheme == "mqtts":
            client.tls_set_context(self._tls())
        elif self.ca_file or self.certificate:
            raise VibdocError("Certificates need TLS. Begin the address with mqtts://.")
        return client

    def _tls(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.certificate:
                context.load_cert_chain(self.certificate, password=_refuse_passphrase)
        except OSError as error:
            files = " or ".join(str(each) for each in (self.ca_file, self.certificate) if each)
            raise VibdocError(f"Cannot use {files}: {error}. Give PEM files, and your own with its key.") from None
        return context


def _refuse_passphrase() -> str:
    """OpenSSL would ask at the terminal, where a service has nobody."""
    raise VibdocError("The certificate's key has a passphrase. Save it without one, as with `openssl pkey`.")


class Connection:
    """`tell` hears when it is lost and when it is back. With `keep`, it subscribes to the broker's topic.

    A message is acknowledged only once `keep` has returned. If that raises, the connection ends and `check` raises too.
    """

    def __init__(
        self,
        broker: Broker,
        tell: Callable[[str], None],
        session: str = "",
        keep: Callable[[MQTTMessage], None] | None = None,
    ) -> None:
        self.client = broker.client(session)
        self._broker, self._tell, self._keep = broker, tell, keep
        self._answered = Event()
        self._failure: Exception | None = None
        self._is_up = self._is_closing = False
        self.client.on_connect, self.client.on_disconnect = self._on_connect, self._on_disconnect
        self.client.on_subscribe, self.client.on_message = self._on_subscribe, self._on_message

    @contextmanager
    def opened(self) -> Iterator["Connection"]:
        """The first attempt has to succeed, so that a wrong address or password is an error and no endless wait."""
        try:
            self.client.connect(self._broker.host, self._broker.port)
        except ssl.SSLCertVerificationError as error:
            remedy = "Give the certificate that signed it with --ca-file, and the host's name as it stands there."
            raise VibdocError(f"{self._broker} is not trusted: {error.verify_message}. {remedy}") from None
        except (OSError, ValueError) as error:
            raise VibdocError(f"No broker answers at {self._broker}: {error}. Check the address.") from None
        self.client.loop_start()
        try:
            if not self._answered.wait(ANSWER_S):
                raise VibdocError(f"{self._broker} does not answer as an MQTT broker. Check the port.")
            self.check()
            yield self
        finally:
            self._close()
            self.client.loop_stop()

    def check(self) -> None:
        """Raise what ended the connection, if anything did."""
        if self._failure:
            raise self._failure

    def _close(self, failure: Exception | None = None) -> None:
        self._is_closing, self._failure = True, self._failure or failure
        self.client.disconnect()
        self._answered.set()

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            remedy = (
                f"Give the user as in mqtts://USER@HOST, and the password in --password-file or {PASSWORD_VARIABLE}."
            )
            self._refused(f"{self._broker} refuses the connection: {str(reason).lower()}. {remedy}")
        elif self._keep:
            if self._answered.is_set() and not flags.session_present:
                self._tell("The broker has forgotten this listener, and so any message that came meanwhile.")
            client.subscribe(self._broker.topic, AT_LEAST_ONCE)
        else:
            self._on_ready()

    def _on_subscribe(self, client: Client, _: Any, number: int, reasons: list[ReasonCode], properties: Any) -> None:
        if reasons[0].is_failure:
            self._refused(f"{self._broker} refuses the topic {self._broker.topic}. Check the user's rights.")
        else:
            self._on_ready()

    def _on_ready(self) -> None:
        self._is_up = True
        if self._answered.is_set():
            self._tell(f"Connected to {self._broker} again.")
        self._answered.set()

    def _refused(self, trouble: str) -> None:
        if self._answered.is_set():
            self._tell(trouble)
        else:
            self._close(VibdocError(trouble))

    def _on_disconnect(self, *_: Any) -> None:
        if self._is_up and not self._is_closing:
            self._tell(f"The connection to {self._broker} is lost. It is tried again until it is back.")
        elif not self._answered.is_set() and not self._is_closing:
            remedy = "Check whether its port needs mqtts://, or a --certificate of your own."
            self._close(VibdocError(f"{self._broker} closed the connection. {remedy}"))
        self._is_up = False

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        try:
            if self._keep and not self._failure:
                self._keep(message)
                client.ack(message.mid, message.qos)
        except Exception as error:  # it belongs to the thread that checks
            self._close(error)
