"""Answering together the single records that arrive in one turn of the event loop.

Most of the cost of one small prediction is fixed, and a record's answer does not depend on its batch.
Nothing waits for company: a record that comes alone is answered on the next turn.
"""

import asyncio

import numpy as np

from nearkin.core.answers import Result
from nearkin.core.model import Model
from nearkin.core.schema import Records
from nearkin.server.options import PredictOptions
from nearkin.server.service import Service


class Gatherer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._waiting: dict[tuple[Model, PredictOptions], list[tuple[Records, asyncio.Future[Result]]]] = {}

    def answer(self, model: Model, options: PredictOptions, record: Records) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        group = self._waiting.setdefault((model, options), [])
        if not group:
            loop.call_soon(self._answer_group, model, options)
        result = loop.create_future()
        group.append((record, result))
        return result

    def _answer_group(self, model: Model, options: PredictOptions) -> None:
        group = [pair for pair in self._waiting.pop((model, options)) if not pair[1].cancelled()]
        try:
            records = Records(
                np.concatenate([record.values for record, _ in group]),
                {row: record.problems[0] for row, (record, _) in enumerate(group) if record.problems},
            )
            results = self._service.answer(model, records, options).results()
        except Exception as error:
            for _, waiting in group:
                waiting.set_exception(error)
        else:
            for (_, waiting), result in zip(group, results, strict=True):
                waiting.set_result(result)
