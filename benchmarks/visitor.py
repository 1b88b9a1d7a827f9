"""A visitor that speaks Streamlit's WebSocket protocol. A hundred browsers would take the cores from the server.

It opens addresses, and finds controls by their labels, so it knows nothing of a page's layout.
"""

import json
import math
import re
import struct
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import urlencode, urljoin

import httpx2
import numpy as np
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

PATIENCE_S = 300


@dataclass
class Answer:
    """All that the server sent for one request."""

    seconds: float = 0
    raw: list[bytes] = field(default_factory=list)
    views: list[dict[str, Any]] = field(default_factory=list)  # the data of each, with its arrays
    errors: list[str] = field(default_factory=list)
    exceptions: list[str] = field(default_factory=list)
    has_waited: bool = False  # it was shown its place in the queue
    progress: list[str] = field(default_factory=list)  # the words of each progress bar
    began: float = field(default_factory=time.perf_counter)
    first_view_s: float = math.inf

    @property
    def is_refused(self) -> bool:
        return any("busy" in error or "no room" in error for error in self.errors)

    @property
    def is_sound(self) -> bool:
        return not (self.errors or self.exceptions)

    def parts(self) -> Iterator[Any]:
        """Every list and array in the views, at any depth."""
        waiting: list[Any] = list(self.views)
        while waiting:
            part = waiting.pop()
            if isinstance(part, list | np.ndarray):
                yield part
            if isinstance(part, list | dict):
                waiting += part.values() if isinstance(part, dict) else part


class Visitor:
    def __init__(self, url: str) -> None:
        self._url = url
        address = url.replace("http", "ws") + "/_stcore/stream"
        self._socket = connect(
            address,
            subprotocols=["streamlit"],  # type: ignore[list-item]
            compression=None,
            max_size=None,
            open_timeout=PATIENCE_S,
            ping_interval=None,
            proxy=None,
        )
        self.page = self._page_hash = self._query = self._session = ""
        self._controls: dict[str, tuple[Any, str]] = {}  # by label: the control, and its fragment
        self._values: dict[str, WidgetState] = {}
        self._cache: dict[str, ForwardMsg] = {}  # large messages, which the server sends once
        self._acts = 0
        self._run_id = ""
        self._on_screen: dict[tuple[int, ...], Any] = {}  # a quick run keeps the last one's id, and sends only changes

    def open(self, page: str, values: Mapping[str, object] | None = None, patience_s: float = PATIENCE_S) -> Answer:
        """Raises TimeoutError if the patience runs out."""
        self.page, self._query = page, urlencode(values or {})
        self._controls.clear()
        self._values.clear()
        return self._rerun(patience_s=patience_s, is_new_address=True)

    def set(self, values: Mapping[str, object], patience_s: float = PATIENCE_S) -> Answer:
        """Change the page's state as a gesture in one of its pictures does."""
        keeper, fragment = self._controls["attention_lab_keeper"]
        self._acts += 1
        acts = [{"number": self._acts, "view": f"{self.page}.visitor", "event": {"set": values}}]
        trigger = WidgetState(
            id=f"$$STREAMLIT_INTERNAL_KEY_{keeper.id}__events",
            json_trigger_value=json.dumps([{"event": "acts", "value": acts}]),
        )
        return self._rerun(fragment, trigger, patience_s)

    def unfold(self, label: str) -> Answer:
        """Open a popover, such as Export."""
        popover, fragment = self._controls[label]
        self._values[popover.id] = WidgetState(id=popover.id, bool_value=True)
        return self._rerun(fragment)

    def offers(self, label: str) -> bool:
        return any(each.startswith(label) for each in self._controls)

    def long_work(self) -> list[str]:
        """The buttons on screen that say how long their work takes."""
        buttons = (delta.new_element.button.label for delta in self._on_screen.values())
        return [label for label in buttons if re.search(r"about \d", label)]

    def press(self, label: str, patience_s: float = PATIENCE_S) -> Answer:
        """The button whose label starts so."""
        button, fragment = next(found for each, found in self._controls.items() if each.startswith(label))
        return self._rerun(fragment, WidgetState(id=button.id, trigger_value=True), patience_s)

    def upload(self, name: str, content: bytes, patience_s: float = PATIENCE_S) -> Answer:
        """Give a file to the page's uploader."""
        uploader, fragment = self._controls["file_uploader"]
        request = BackMsg()
        request.file_urls_request.session_id = self._session
        request.file_urls_request.file_names.append(name)
        urls = self._ask(request, "file_urls_response").file_urls[0]
        with httpx2.Client(base_url=self._url, timeout=PATIENCE_S, trust_env=False) as web:
            token = SimpleCookie(web.get("/_stcore/health").headers["set-cookie"])["_streamlit_xsrf"].value
            web.put(urls.upload_url, files={"file": (name, content)}, headers={"X-Xsrftoken": token}).raise_for_status()
        value = self._values[uploader.id] = WidgetState(id=uploader.id)
        value.file_uploader_state_value.uploaded_file_info.add(
            name=name, size=len(content), file_id=urls.file_id, file_urls=urls
        )
        return self._rerun(fragment, patience_s=patience_s)

    def download(self, is_wanted: Callable[[str], bool]) -> bytes:
        """Press the download button with such a label."""
        button = next(control for label, (control, _) in self._controls.items() if is_wanted(label))
        request = BackMsg()
        request.backend_operation_request.session_id = self._session
        request.backend_operation_request.deferred_file.file_id = button.deferred_file_id
        response = self._ask(request, "backend_operation_response")
        assert not response.error_msg, response.error_msg
        with urllib.request.urlopen(urljoin(self._url, response.deferred_file.url)) as file:
            return file.read()

    def leave(self) -> None:
        self._socket.close()

    def _rerun(
        self,
        fragment: str = "",
        trigger: WidgetState | None = None,
        patience_s: float = PATIENCE_S,
        is_new_address: bool = False,
    ) -> Answer:
        request = BackMsg()
        rerun = request.rerun_script
        rerun.page_name, rerun.query_string, rerun.fragment_id = self.page, self._query, fragment
        rerun.is_history_navigation = is_new_address
        rerun.page_script_hash = "" if is_new_address else self._page_hash
        rerun.cached_message_hashes.extend(self._cache)
        rerun.widget_states.widgets.extend([*self._values.values(), *([trigger] if trigger else [])])
        start, answer, has_begun = time.perf_counter(), Answer(), False
        unchanged: dict[tuple[int, ...], Any] = {}
        self._socket.send(request.SerializeToString())
        while True:
            raw = self._socket.recv(max(start + patience_s - time.perf_counter(), 0), decode=False)
            message = ForwardMsg.FromString(raw)
            answer.raw.append(raw)
            if message.metadata.cacheable:
                self._cache[message.hash] = message
            path, message = tuple(message.metadata.delta_path), self._cache.get(message.ref_hash, message)
            kind = message.WhichOneof("type")
            if kind == "new_session":
                has_begun, self._session = True, message.new_session.initialize.session_id or self._session
                if message.metadata.run.script_run_id != self._run_id:
                    self._run_id, self._on_screen = message.metadata.run.script_run_id, {}
                unchanged = dict(self._on_screen)
            elif kind == "navigation":
                self._page_hash = message.navigation.page_script_hash
            elif kind == "page_info_changed":
                self._query = message.page_info_changed.query_string
            elif kind == "delta":
                self._on_screen[path] = message.delta
                unchanged.pop(path, None)
                if has_begun:  # a new picture may come ahead of its run, and then counts among the unchanged
                    self._note(answer, message.delta)
            elif (
                kind == "script_finished" and has_begun and message.script_finished != message.FINISHED_EARLY_FOR_RERUN
            ):
                answer.seconds = time.perf_counter() - start
                for delta in unchanged.values():
                    self._note(answer, delta)
                return answer

    def _ask(self, request: BackMsg, response_kind: str) -> Any:
        self._socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(self._socket.recv(PATIENCE_S, decode=False))
            if message.WhichOneof("type") == response_kind:
                return getattr(message, response_kind)

    def _note(self, answer: Answer, delta: Any) -> None:
        if delta.add_block.HasField("popover"):
            self._controls[delta.add_block.popover.label] = delta.add_block.popover, delta.fragment_id
        kind = delta.new_element.WhichOneof("type")
        element: Any = kind and getattr(delta.new_element, kind)
        if kind == "bidi_component":
            self._controls[element.component_name] = element, delta.fragment_id
            if element.component_name == "attention_lab_view":
                answer.views.append(_decoded(element.bytes))
                answer.first_view_s = min(answer.first_view_s, time.perf_counter() - answer.began)
        elif kind in ("button", "download_button"):
            self._controls[element.label] = element, delta.fragment_id
        elif kind == "file_uploader":
            self._controls.setdefault(kind, (element, delta.fragment_id))
        elif kind == "alert" and element.format == Alert.ERROR:
            answer.errors.append(element.body)
        elif kind == "exception":
            answer.exceptions.append(element.message)
        elif kind == "progress":
            answer.has_waited |= "queue" in element.text
            answer.progress.append(element.text)


def _decoded(payload: bytes) -> dict[str, Any]:
    offset = 4 + struct.unpack_from("<I", payload)[0]
    data = json.loads(payload[4:offset])
    for name, dtype, nbytes in data.pop("arrays"):
        data[name] = np.frombuffer(payload[offset : offset + nbytes], dtype)
        offset += nbytes
    if "numbers" in data and "shapes" in data:  # a trace's matrices, packed as float64
        ends = np.cumsum([np.prod(shape) for shape in data["shapes"].values()])
        data["numbers"] = np.split(data["numbers"].view("<f8"), ends[:-1])
    return data
