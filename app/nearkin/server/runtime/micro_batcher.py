"""Answering together the single records that arrive together.

Most of the cost of one small prediction is fixed, and an answer does not depend on its batch.
No timer waits for company. While records keep coming alone, most are answered at once, and only
every few wait a turn of the event loop, to see whether others have begun to arrive.
"""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from nearkin.model.model import Model

Options = TypeVar("Options", bound=Hashable)
Reply = TypeVar("Reply")

_ANSWERED_AT_ONCE = 15
_ENOUGH = 32  # More in a batch would save next to nothing.


class MicroBatcher(Generic[Options, Reply]):
    """`work` gives a reply for each body. Those with one model and equal options go together."""

    def __init__(self, work: Callable[[Model, list[bytes], Options], Sequence[Reply]]) -> None:
        self._work = work
        self._waiting: dict[tuple[Model, Options], dict[asyncio.Future[Reply], bytes]] = {}
        self._lone_turns = 0  # In a row.
        self._at_once = 0  # How many more records need not wait.

    def answer_alone(self, model: Model, options: Options, body: bytes) -> Reply:
        return self._work(model, [body], options)[0]

    async def submit(self, model: Model, options: Options, body: bytes) -> Reply:
        if self._at_once:
            self._at_once -= 1
            return self.answer_alone(model, options, body)
        loop = asyncio.get_running_loop()
        batch = self._waiting.setdefault((model, options), {})
        if not batch:
            loop.call_soon(self._gather, model, options, 0)
        reply: asyncio.Future[Reply] = loop.create_future()
        batch[reply] = body
        return await reply

    def _gather(self, model: Model, options: Options, size_before: int) -> None:
        """Take further turns of the loop, for as long as each brings more records."""
        size = len(self._waiting[model, options])
        if size_before < size < _ENOUGH:
            asyncio.get_running_loop().call_soon(self._gather, model, options, size)
        else:
            self._answer(model, options)

    def _answer(self, model: Model, options: Options) -> None:
        batch = self._waiting.pop((model, options))
        self._lone_turns = self._lone_turns + 1 if len(batch) == 1 else 0
        if self._lone_turns > _ANSWERED_AT_ONCE:
            self._at_once = _ANSWERED_AT_ONCE
        futures = [future for future in batch if not future.cancelled()]
        try:
            replies = self._work(model, [batch[future] for future in futures], options)
        except Exception as error:
            for future in futures:
                future.set_exception(error)
        else:
            for future, reply in zip(futures, replies, strict=True):
                future.set_result(reply)
