"""`generated.py URL RECORD` calls a server through the client that was generated as `made`."""

import json
import sys

from made import Client
from made.api.default_model import metrics, predict, predict_batch
from made.api.service import models
from made.models import RecordMixed

url, text = sys.argv[1:]
record = RecordMixed.from_dict(json.loads(text))
with Client(url, raise_on_unexpected_status=True, httpx_args={"trust_env": False}) as client:
    replies = [
        predict.sync(client=client, body=record),
        predict_batch.sync(client=client, body=[record]),
        metrics.sync(client=client),
        models.sync(client=client),
    ]
print(json.dumps([reply.to_dict() for reply in replies]))
