"""A web photo's time through each front of one server, beside its time through plain gRPC."""

import base64
import contextlib
import importlib
import json
import random
import statistics
import threading
import time
from collections.abc import Callable
from http.client import HTTPConnection
from typing import cast

from tests.bench import photos, race, traffic
from tests.bench.report import progress, table
from tests.support import rpc, servers, web

_PLAIN = "Plain gRPC"
_PHOTOS = 10
_MANY_CALLERS = 64

# Sends a photo, as its callers would from a file's bytes, and gives the accepted labels.
Front = Callable[[bytes], list[str]]


def _fronts(server: servers.Server, stack: contextlib.ExitStack) -> dict[str, Front]:
    """Each keeps its connection, and its time includes encoding and decoding."""
    importlib.import_module("hatch_build").compile_protos()
    client = stack.enter_context(importlib.import_module("tagbank").Client(server.address))
    vision = importlib.import_module("google.cloud.vision_v1")
    channel = stack.enter_context(rpc.connect(server.address))
    stub = rpc.services().AnnotatorStub(channel)
    transport = vision.services.image_annotator.transports.ImageAnnotatorGrpcTransport
    google = vision.ImageAnnotatorClient(transport=transport(channel=channel))
    address, caller = server.http, threading.local()

    def connection() -> HTTPConnection:
        if not hasattr(caller, "connection"):
            caller.connection = stack.enter_context(contextlib.closing(web.connect(address)))
        return cast(HTTPConnection, caller.connection)

    def plain(photo: bytes) -> list[str]:
        request = rpc.messages().AnnotateRequest(image=photo)
        return [label.name for label in stub.Annotate(request, race.DEADLINE_SECONDS).labels]

    def http(photo: bytes) -> list[str]:
        answer = web.ask(connection(), "/v1/annotate", photo).json()
        return [label["name"] for label in answer["labels"]]

    def http_json(photo: bytes) -> list[str]:
        body = json.dumps({"image": base64.b64encode(photo).decode()}).encode()
        answer = web.ask(connection(), "/v1/annotate", body, web.JSON).json()
        return [label["name"] for label in answer["labels"]]

    def vision_grpc(photo: bytes) -> list[str]:
        answer = google.label_detection(image={"content": photo}, max_results=1000)
        return [label.description for label in answer.label_annotations]

    def vision_rest(photo: bytes) -> list[str]:
        image = {"content": base64.b64encode(photo).decode()}
        features = [{"type": "LABEL_DETECTION", "maxResults": 1000}]
        body = json.dumps({"requests": [{"image": image, "features": features}]}).encode()
        [answer] = web.ask(connection(), "/v1/images:annotate", body, web.JSON).json()["responses"]
        return [label["description"] for label in answer.get("labelAnnotations", [])]

    return {
        _PLAIN: plain,
        "HTTP, the file as the body": http,
        "HTTP, base64 in JSON": http_json,
        "Cloud Vision, gRPC": vision_grpc,
        "Cloud Vision, REST": vision_rest,
        "Python client": lambda photo: [label.name for label in client.annotate(photo).labels],
    }


def run(rounds: int) -> str:
    pictures = photos.web(_PHOTOS)
    with contextlib.ExitStack() as stack:
        fronts = _fronts(stack.enter_context(servers.serve("--http", "127.0.0.1:0")), stack)
        for photo in pictures[:2]:  # Also warms them up.
            if len({frozenset(front(photo)) for front in fronts.values()}) != 1:
                raise RuntimeError("the fronts disagree on a photo's labels")
        times: dict[str, list[float]] = {name: [] for name in fronts}
        order = random.Random(0)
        for number in range(rounds):
            progress(f"fronts, round {number + 1}")
            for photo in pictures:
                for name in order.sample(list(fronts), len(fronts)):
                    start = time.perf_counter()
                    fronts[name](photo)
                    times[name].append(1000 * (time.perf_counter() - start))
        crowds = race.take_turns(
            fronts, lambda front, _: traffic.closed_loop(front, pictures, _MANY_CALLERS), rounds
        )

    rows = []
    for name, own in times.items():
        ratio = statistics.median(a / b for a, b in zip(own, times[_PLAIN], strict=True))
        added = "" if name == _PLAIN else f"{ratio - 1:+.1%}"
        rows.append([name, f"{statistics.median(own):.1f}", added, str(race.rates(crowds[name]))])
    size = statistics.median(map(len, pictures)) / 1000
    method = (
        f"Medians of {rounds} rounds over {len(pictures)} web photos (median {size:.0f} kB). "
        "With one caller, each photo goes through all fronts in a shuffled order, and what a front "
        "adds is the median over those turns. The target is 10% at most. The callers share the "
        "server's cores."
    )
    header = ["Front", "One caller: ms", "Added", f"{_MANY_CALLERS} callers: photos a second"]
    return "\n\n".join([table(header, rows), method])
