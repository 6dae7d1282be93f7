"""What every call passes through: limits, metrics and logs; and the probes."""

import concurrent.futures
import contextlib
import json
import re
import subprocess
import threading

from tests.support import rpc, servers

ADMIN = ["--admin", "127.0.0.1:0"]
REASON = "/tagbank.v1.Reasoner/Reason"
TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def calls_in(server):
    lines = [json.loads(line) for line in server.log().splitlines()]
    return [line for line in lines if line["message"] == "call"]


def failure(channel, request, method=REASON):
    error = rpc.failure(channel.unary_unary(method), request, timeout=60)
    return error.code().name, error.details()


def test_one_trace_runs_through_every_hop(pulled, photos):
    with contextlib.ExitStack() as stack:
        backend = stack.enter_context(servers.serve())
        hops = [f"--{role}={backend.address}" for role in ["features", "classifier", "reasoner"]]
        gateway = stack.enter_context(servers.serve("--role", "gateway", *hops, *ADMIN))
        channel = stack.enter_context(rpc.connect(gateway.address))
        request = rpc.messages().AnnotateRequest(image=photos["rocket"].read_bytes())
        answer, call = (
            rpc.services()
            .AnnotatorStub(channel)
            .Annotate.with_call(
                request, metadata=[("traceparent", f"00-{TRACE}-00f067aa0ba902b7-01")]
            )
        )
        assert dict(call.trailing_metadata())["x-request-id"] == TRACE

        def traced(server):
            return [line for line in calls_in(server) if line["trace_id"] == TRACE]

        servers.wait_until(lambda: traced(gateway) and len(traced(backend)) == 3)
        [outer] = traced(gateway)
        assert (outer["method"], outer["code"]) == ("Annotate", "OK")
        assert outer["parent_id"] == "00f067aa0ba902b7"
        assert [(line["method"], line["parent_id"]) for line in traced(backend)] == [
            (method, outer["span_id"]) for method in ["Extract", "Classify", "Reason"]
        ]
        assert "rocket" in [label.name for label in answer.labels]
        assert "rocket" not in gateway.log() + backend.log()

        secret = rpc.messages().AnnotateRequest(image=b"dear diary").SerializeToString()
        assert failure(channel, secret, "/tagbank.v1.Annotator/Annotate")[0] == "INVALID_ARGUMENT"
        servers.wait_until(lambda: len(calls_in(gateway)) == 2)
        assert "diary" not in gateway.log() + backend.log()
        metrics = gateway.metrics()
        for code, count in {"OK": 1, "INVALID_ARGUMENT": 1, "INTERNAL": 0}.items():
            assert metrics[f'tagbank_calls_total{{code="{code}",method="Annotate"}}'] == count
        assert metrics['tagbank_call_seconds_count{method="Annotate"}'] == 1
        received = metrics['tagbank_received_bytes_total{method="Annotate"}']
        assert received == request.ByteSize() + len(secret)
        assert metrics['tagbank_sent_bytes_total{method="Annotate"}'] == answer.ByteSize()


def test_calls_past_the_limit_are_refused_until_there_is_room(pulled):
    finish = threading.Event()

    def late_request():
        finish.wait(60)
        yield b""

    options = ["--role", "reasoner", "--max-calls", "2", *ADMIN]
    with servers.serve(*options) as server, rpc.connect(server.address) as channel:
        held = [channel.stream_unary(REASON).future(late_request()) for _ in range(2)]
        servers.wait_until(lambda: server.metrics()["tagbank_calls_in_flight"] == 2)
        code, message = failure(channel, b"")
        assert (code, "--max-calls" in message) == ("RESOURCE_EXHAUSTED", True)
        assert server.get("/readyz")[0] == 200
        finish.set()
        assert [call.code().name for call in held] == ["INVALID_ARGUMENT"] * 2
        assert failure(channel, b"\xff")[0] == "INVALID_ARGUMENT"
        metrics = server.metrics()
        assert metrics['tagbank_refused_total{reason="calls"}'] == 1
        assert metrics["tagbank_calls_in_flight"] == metrics["tagbank_memory_reserved_bytes"] == 0


def test_a_flood_of_large_requests_stays_within_the_budget(pulled):
    request = rpc.messages("reasoner").ReasonRequest(rules="#" * (30 << 20)).SerializeToString()
    options = ["--role", "reasoner", "--memory-budget", "128", *ADMIN]
    with servers.serve(*options) as server, rpc.connect(server.address) as channel:

        def answer(request):
            """gRPC may close a connection whose calls it has ended. Clients then try again."""
            for _ in range(5):
                code, message = failure(channel, request)
                if code != "UNAVAILABLE":
                    break
            return code, message

        before = server.peak_rss_bytes()
        with concurrent.futures.ThreadPoolExecutor(40) as pool:
            codes = {code for code, _ in pool.map(answer, [request] * 40)}
        assert codes <= {"INVALID_ARGUMENT", "RESOURCE_EXHAUSTED"}
        # They add up to 1,200 MiB. gRPC's own buffers come on top of the budget.
        assert server.peak_rss_bytes() - before < 400 << 20
        # Calls that gRPC ended, and its buffers, may take a moment to let go of their memory.
        servers.wait_until(lambda: server.metrics()["tagbank_calls_in_flight"] == 0)
        servers.wait_until(lambda: answer(request)[0] == "INVALID_ARGUMENT")
        code, message = answer(request * 2)
        assert (code, "--memory-budget" in message) == ("RESOURCE_EXHAUSTED", True)


def test_the_admin_port_and_a_drain(pulled, tagbank):
    options = ["--role", "reasoner", "--drain-delay", "3", *ADMIN]
    with servers.serve(*options) as server, rpc.connect(server.address) as channel:
        paths = ["/healthz", "/readyz", "/metrics", "/", "/v1/annotate"]
        assert [server.get(path)[0] for path in paths] == [200, 200, 200, 404, 404]
        second = tagbank("serve", "--listen", "127.0.0.1:0", "--admin", server.admin, timeout=60)
        assert "cannot listen" in second.stderr
        server.process.terminate()
        servers.wait_until(lambda: server.get("/readyz") == (503, "shutting down\n"))
        assert server.get("/healthz")[0] == 200
        assert failure(channel, b"")[0] == "INVALID_ARGUMENT"
        assert server.process.wait(30) == 0


def test_a_gateway_is_unready_until_it_has_reached_its_backends(pulled, server):
    with servers.serve("--role", "reasoner") as reasoner:
        vacant = reasoner.address
    hops = ["--features", server.address, "--classifier", server.address, "--reasoner", vacant]
    with servers.serve("--role", "gateway", *hops, *ADMIN) as gateway:
        waiting = (503, "not yet connected to --reasoner\n")
        servers.wait_until(lambda: gateway.get("/readyz") == waiting)
        with servers.serve("--role", "reasoner", "--listen", vacant):
            servers.wait_until(lambda: gateway.get("/readyz")[0] == 200)
        assert gateway.get("/readyz")[0] == 200


def test_a_log_that_nobody_reads_holds_up_nothing(pulled, binary):
    command = [binary, "serve", "--role", "reasoner", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"listening on ([\d.:]+)", line) for line in process.stderr)
            address = next(filter(None, found))[1]
            with rpc.connect(address) as channel:
                # Some 300 KB of lines, and a pipe holds 64 KB.
                assert {failure(channel, b"")[0] for _ in range(1000)} == {"INVALID_ARGUMENT"}
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()
