"""Answering together the single records that arrive in one turn of the event loop.

Most of the cost of one small prediction is fixed, and an answer does not depend on its batch.
Nothing waits for company: a record that comes alone is answered on the next turn.
"""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from nearkin.model.model import Model

Options = TypeVar("Options", bound=Hashable)
Reply = TypeVar("Reply")


class MicroBatcher(Generic[Options, Reply]):
    """`work` gives a reply for each body. Those with one model and equal options go together."""

    def __init__(self, work: Callable[[Model, list[bytes], Options], Sequence[Reply]]) -> None:
        self._work = work
        self._waiting: dict[tuple[Model, Options], dict[asyncio.Future[Reply], bytes]] = {}

    def answer_alone(self, model: Model, options: Options, body: bytes) -> Reply:
        """For a thread."""
        return self._work(model, [body], options)[0]

    def submit(self, model: Model, options: Options, body: bytes) -> asyncio.Future[Reply]:
        loop = asyncio.get_running_loop()
        batch = self._waiting.setdefault((model, options), {})
        if not batch:
            loop.call_soon(self._answer, model, options)
        reply = loop.create_future()
        batch[reply] = body
        return reply

    def _answer(self, model: Model, options: Options) -> None:
        batch = self._waiting.pop((model, options))
        futures = [future for future in batch if not future.cancelled()]
        try:
            replies = self._work(model, [batch[future] for future in futures], options)
        except Exception as error:
            for future in futures:
                future.set_exception(error)
        else:
            for future, reply in zip(futures, replies, strict=True):
                future.set_result(reply)
