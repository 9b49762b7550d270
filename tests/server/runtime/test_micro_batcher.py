import random
from concurrent.futures import ThreadPoolExecutor


def test_requests_that_arrive_together_each_get_their_own_answer(server):
    record, choose = server.example("wisconsin"), random.Random(0).choice
    requests = [
        (
            choose(["/predict", "/predict?coverage=0.5", "/neighbors?k=2", "/neighbors?k=3"]),
            record | {"bare_nuclei": choose([None, "bad", 99, *range(1, 11)]), "clump_thickness": choose(range(1, 11))},
        )
        for _ in range(400)
    ]

    def reply(request):
        return server.client.post(request[0], json=request[1]).json()

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(reply, requests)) == list(map(reply, requests))
