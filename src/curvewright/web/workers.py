"""A warm process that answers one question at a time, and can be stopped in the middle of one."""

import asyncio
import multiprocessing
import signal
import time
from collections.abc import Awaitable, Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from curvewright.web.asks import Ask
from curvewright.web.limits import Refusal

_GLANCE = 0.1  # seconds between looks at the clock and at the connection
Gone = Callable[[], Awaitable[bool]]


class Reply(NamedTuple):
    status: int
    body: bytes
    media_type: str = "application/json"


class Worker:
    """Work that nobody waits for any more may go on for `patience` seconds, since a new process
    takes about as long to warm up."""

    def __init__(self, patience: float) -> None:
        self._patience, self._turn = patience, asyncio.Lock()
        self._process: BaseProcess | None = None

    def start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs,), daemon=True)
        # The child inherits this, so Ctrl-C while it is still importing prints no traceback.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        theirs.close()
        self._is_warm, self._holds = False, ""

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._process = None

    async def answer(self, ask: Ask, content: bytes, seconds: float, gone: Gone) -> Reply:
        async with self._turn:
            if self._process is None or not self._process.is_alive():
                self.start()
            try:
                if not self._is_warm:
                    self._is_warm = await asyncio.to_thread(self._pipe.recv)
                if await gone():
                    raise _abandoned()
                return await self._watched(ask, content, seconds, gone)
            except (EOFError, OSError):
                self.stop()
                raise Refusal(
                    422, "The calculation ended abruptly, perhaps for want of memory."
                ) from None

    async def _watched(self, ask: Ask, content: bytes, seconds: float, gone: Gone) -> Reply:
        message = (ask, None if self._holds == ask.data.id else content)
        self._holds, pipe = ask.data.id, self._pipe

        def exchange() -> Reply:
            pipe.send(message)
            return pipe.recv()

        began, task = time.monotonic(), asyncio.create_task(asyncio.to_thread(exchange))
        try:
            while not (await asyncio.wait([task], timeout=min(_GLANCE, seconds)))[0]:
                spent = time.monotonic() - began
                if spent > seconds:
                    raise Refusal(
                        422,
                        f"This was stopped after {seconds:g} seconds. Try a simpler model or "
                        "fewer rows, or use the command or Python, which have no time limit.",
                    )
                if spent > self._patience and await gone():
                    raise _abandoned()
            return task.result()
        finally:
            if not task.done():
                task.cancel()
                self.stop()
                self.start()


def _abandoned() -> Refusal:
    return Refusal(400, "The page stopped waiting.")


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which stops this
    from curvewright.web.answering import reply_to, warm_up

    warm_up()
    content = b""
    try:
        pipe.send(True)
        while True:
            ask, sent = pipe.recv()
            content = content if sent is None else sent
            pipe.send(reply_to(ask, content))
    except (EOFError, OSError):
        return  # the server is gone
