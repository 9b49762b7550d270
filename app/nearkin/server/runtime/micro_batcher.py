"""Answering together the single records that arrive in one turn of the event loop.

Most of the cost of one small prediction is fixed, and a record's answer does not depend on its batch.
Nothing waits for company: a record that comes alone is answered on the next turn.
"""

import asyncio
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from nearkin.model.model import Model
from nearkin.schema.feature import Records

Work = Callable[[Model, Records, Any], list[Any]]  # Takes options too, and gives a result for each record.


class Gatherer:
    def __init__(self, work: Work) -> None:
        self.work = work
        self._waiting: dict[tuple[Model, Hashable], list[tuple[Records, asyncio.Future[Any]]]] = {}

    def answer(self, model: Model, record: Records, options: Hashable) -> asyncio.Future[Any]:
        loop = asyncio.get_running_loop()
        group = self._waiting.setdefault((model, options), [])
        if not group:
            loop.call_soon(self._answer_group, model, options)
        result = loop.create_future()
        group.append((record, result))
        return result

    def _answer_group(self, model: Model, options: Hashable) -> None:
        group = [pair for pair in self._waiting.pop((model, options)) if not pair[1].cancelled()]
        try:
            records = Records(
                np.concatenate([record.values for record, _ in group]),
                {row: record.problems[0] for row, (record, _) in enumerate(group) if record.problems},
            )
            results = self.work(model, records, options)
        except Exception as error:
            for _, waiting in group:
                waiting.set_exception(error)
        else:
            for (_, waiting), result in zip(group, results, strict=True):
                waiting.set_result(result)
