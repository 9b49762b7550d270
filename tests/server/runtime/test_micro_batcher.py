import asyncio
import json
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil

import nearkin
from nearkin.server.runtime.micro_batcher import MicroBatcher
from server.traffic import connect, read_reply
from support import serving, wait_until

PRINTS_BATCH_SIZES = """
import sys
from nearkin.cli import main
from nearkin.server.service import Service

def answer(self, model, records, options, answer=Service.answer):
    print("batch of", len(records), flush=True)
    return answer(self, model, records, options)

Service.answer = answer
main(sys.argv[1:])
"""


def test_requests_that_arrive_together_each_get_their_own_answer(server):
    record, choose = server.example("wisconsin"), random.Random(0).choice
    requests = [
        (
            choose(["/predict", "/predict?coverage=0.5", "/neighbors?k=2", "/neighbors?k=3"]),
            record
            | {
                "bare_nuclei": choose([None, "bad", 99, *range(1, 11)]),
                "clump_thickness": choose(range(1, 11)),
            },
        )
        for _ in range(400)
    ]

    def reply(request):
        return server.client.post(request[0], json=request[1]).json()

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(reply, requests)) == list(map(reply, requests))


def test_a_server_answers_waiting_requests_in_fewer_batches(trained, benign):
    with serving(trained, command=[sys.executable, "-c", PRINTS_BATCH_SIZES]) as server:
        body = json.dumps(benign)
        request = (
            f"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        with ExitStack() as stack:
            connections = [stack.enter_context(connect(server.url)) for _ in range(12)]
            for connection in connections:  # So that the server has accepted each.
                connection.sendall(b"GET /health HTTP/1.1\r\n\r\n")
                read_reply(connection)
            process = psutil.Process(server.process.pid)
            process.suspend()  # All twelve then arrive in one turn of its event loop.
            wait_until(lambda: process.status() == psutil.STATUS_STOPPED)
            for connection in connections:
                connection.sendall((request + body).encode())
            process.resume()
            assert [read_reply(connection)[0] for connection in connections] == [200] * 12
        sizes = list(map(int, re.findall(r"batch of (\d+)", server.log)))
    assert sum(sizes) == 12
    assert len(sizes) <= 2


def test_options_split_a_batch_and_a_cancelled_record_leaves_it():
    batches = []

    def work(model, bodies, options):
        batches.append((options, bodies))
        return [int(body) * 10 for body in bodies]

    async def ask():
        batcher = MicroBatcher(work)
        asked = [batcher.submit("model", at % 2, b"%d" % at) for at in range(5)]
        futures = list(map(asyncio.ensure_future, asked))
        await asyncio.sleep(0)
        futures.pop(2).cancel()
        return await asyncio.gather(*futures)

    assert asyncio.run(ask()) == [0, 10, 30, 40]
    assert batches == [(0, [b"0", b"4"]), (1, [b"1", b"3"])]


def test_a_body_that_is_not_json_spoils_no_other(trained):
    parser = nearkin.load(trained / "mixed.joblib").parser
    good = b'{"age": 50, "marker": 7, "smoker": "no", "site": "east"}'
    records = parser.parse_json([good, b"{", good])
    assert {row: each.type for row, (each,) in records.problems.items()} == {1: "json_invalid"}
    assert records.values[[0, 2]].tolist() == parser.parse_json([good, good]).values.tolist()


def test_lone_records_are_answered_at_once_until_company_comes():
    sizes = []

    def work(model, bodies, options):
        sizes.append(len(bodies))
        return bodies

    async def ask():
        batcher = MicroBatcher(work)
        for _ in range(100):
            await batcher.submit("model", 0, b"")
        for _ in range(5):
            await asyncio.gather(*(batcher.submit("model", 0, b"") for _ in range(10)))

    asyncio.run(ask())
    assert (sum(sizes), sizes[-3:]) == (150, [10, 10, 10])
