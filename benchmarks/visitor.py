"""A visitor that speaks Streamlit's WebSocket protocol. Thirty browsers would take the cores from the server."""

import json
import struct
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.harness import Server


@dataclass
class Answer:
    """All that the server sent for one request."""

    seconds: float = 0
    raw: list[bytes] = field(default_factory=list)
    views: dict[str, dict[str, Any]] = field(default_factory=dict)  # the first of each kind, without its arrays
    alerts: list[str] = field(default_factory=list)
    exceptions: list[str] = field(default_factory=list)
    has_waited: bool = False


class Visitor:
    def __init__(self, server: Server) -> None:
        address = server.url.replace("http", "ws") + "/_stcore/stream"
        self._socket = connect(address, subprotocols=["streamlit"], max_size=None, ping_interval=None, proxy=None)  # type: ignore[list-item]

    def ask(self, page: str, values: dict[str, Any], patience_s: float = 300) -> Answer | None:
        """Open a page in this state. None if the patience runs out first."""
        request = BackMsg()
        request.rerun_script.page_name, request.rerun_script.query_string = page, urlencode(values)
        start, answer, has_begun = time.perf_counter(), Answer(), False
        self._socket.send(request.SerializeToString())
        while True:
            try:
                raw = self._socket.recv(max(start + patience_s - time.perf_counter(), 0), decode=False)
            except TimeoutError:
                return None
            answer.raw.append(raw)
            message = ForwardMsg.FromString(raw)
            has_begun |= message.HasField("new_session")
            if has_begun and message.HasField("delta"):
                _note(answer, message.delta.new_element)
            if has_begun and message.HasField("script_finished"):
                answer.seconds = time.perf_counter() - start
                return answer

    def leave(self) -> None:
        self._socket.close()


def _note(answer: Answer, element: Any) -> None:
    kind = element.WhichOneof("type")
    if kind == "bidi_component":
        payload = element.bidi_component.bytes
        header = json.loads(payload[4 : 4 + struct.unpack_from("<I", payload)[0]])
        answer.views.setdefault(element.bidi_component.component_name.removeprefix("attention_lab_"), header)
    elif kind == "alert":
        answer.alerts.append(element.alert.body)
    elif kind == "exception":
        answer.exceptions.append(element.exception.message)
    elif kind == "progress":
        answer.has_waited |= "Waiting" in element.progress.text
