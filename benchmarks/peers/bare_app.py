"""The least that any app on uvicorn can do: read the body and reply with nothing."""

HEADERS = [(b"content-length", b"2"), (b"content-type", b"application/json")]


async def app(scope, receive, send):
    if scope["type"] == "http":
        await receive()
        await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
        await send({"type": "http.response.body", "body": b"{}"})
