"""A slow network on loopback: a proxy that holds every byte back, and can drop its connections."""

import asyncio
import random
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Proxy:
    def __init__(self, url):
        self.seconds = 0.0  # each way
        self.jitter = 0.0  # up to this much more for each packet. They stay in order
        self._chance = random.Random(0)
        self._port, self._loop = urlsplit(url).port, asyncio.new_event_loop()
        self._listener = self._loop.run_until_complete(asyncio.start_server(self._relay, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"
        self._writers = []

    def cut(self):
        for writer in self._writers:
            self._loop.call_soon_threadsafe(writer.transport.abort)

    async def _relay(self, from_browser, to_browser):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._port)
        self._writers += [to_browser, to_server]
        await asyncio.gather(self._pipe(from_browser, to_server), self._pipe(from_server, to_browser))

    async def _pipe(self, reader, writer):
        held = asyncio.Queue()

        async def deliver():
            while (item := await held.get())[1]:
                await asyncio.sleep(item[0] - time.monotonic())
                writer.write(item[1])
            writer.close()

        delivering = asyncio.create_task(deliver())
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                held.put_nowait((time.monotonic() + self.seconds + self._chance.uniform(0, self.jitter), data))
        held.put_nowait((0, b""))
        await delivering


@contextmanager
def proxy_to(url):
    # In a thread, because Playwright has this thread's event loop.
    made, is_ready = [], threading.Event()

    def run():
        made.append(Proxy(url))
        is_ready.set()
        made[0]._loop.run_forever()

    threading.Thread(target=run, daemon=True).start()
    is_ready.wait()
    try:
        yield made[0]
    finally:
        made[0].cut()
        made[0]._loop.call_soon_threadsafe(made[0]._listener.close)
