"""The HTTP port. Every port here is on loopback."""

import base64
import contextlib
import http.client
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import jsonschema
import openapi_spec_validator
import pytest

from tests.support import paths, rpc, servers, web
from tests.support.tls import Authority

KEY = "0123456789abcdef%41+"
BEARER = {"Authorization": f"Bearer {KEY}"}
PORTS = ["--http", "127.0.0.1:0", "--admin", "127.0.0.1:0"]
SPEC = json.loads((paths.ROOT / "services/gateway/http/openapi.json").read_text())
MIB = 1 << 20
IN_FLIGHT = "tagbank_calls_in_flight"


def closed(schema):
    """The schema, but failing for a field that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return inner | ({"additionalProperties": False} if "properties" in schema else {})


def check(value, described):
    schema = described["content"]["application/json"]["schema"]
    jsonschema.validate(value, schema | {"components": closed(SPEC["components"])})


def call(server, path, body=None, headers=None):
    """Gives the status and the JSON of an answer, which must be as the description says."""
    answer = web.call(server.http, path, body, headers)
    [operation] = SPEC["paths"][path.partition("?")[0]].values()
    responses = operation["responses"]
    failure = SPEC["components"]["responses"][responses["default"]["$ref"].rpartition("/")[2]]
    check(answer.json(), responses["200"] if answer.status == 200 else failure)
    assert not [name for name in answer.headers if name.lower().startswith("access-control")]
    return answer.status, answer.json()


def post(server, path, message):
    check(message, SPEC["paths"][path]["post"]["requestBody"])
    return call(server, path, json.dumps(message).encode(), web.JSON)


def encoded(image):
    return base64.b64encode(image).decode()


@contextlib.contextmanager
def raw(server, text):
    """A connection on which this much has been sent."""
    host, _, port = server.http.rpartition(":")
    with socket.create_connection((host, port), timeout=60) as connection:
        connection.sendall(text)
        yield connection


def head(length, *lines):
    start = ["POST /v1/annotate HTTP/1.1", "Host: localhost", f"Content-Length: {length}"]
    return "\r\n".join([*start, *lines, "", ""]).encode()


def rest(connection):
    return b"".join(iter(lambda: connection.recv(MIB), b""))


def lone_gateway(backend, *flags):
    roles = [f"--{role}={backend}" for role in ["features", "classifier", "reasoner"]]
    return servers.serve("--role=gateway", *roles, *PORTS, *flags)


@pytest.fixture(scope="module")
def cat(photos):
    return photos["chelsea"].read_bytes()


@pytest.fixture(scope="module")
def front(pulled):
    with servers.serve(*PORTS, "--http-host", "photos.test") as running:
        yield running


@pytest.fixture(scope="module")
def keyed(front, tmp_path_factory):
    keys = tmp_path_factory.mktemp("keys") / "keys"
    keys.write_text(KEY)
    flags = ["--api-keys", keys, "--max-calls=2", "--memory-budget=16"]
    with lone_gateway(front.address, *flags) as running:
        yield running


def test_the_description_is_valid_and_served(keyed):
    openapi_spec_validator.validate(SPEC)
    assert web.call(keyed.http, "/openapi.json").json() == SPEC


def test_the_description_has_every_field_of_the_requests():
    schemas = SPEC["components"]["schemas"]
    for message in [rpc.messages().Settings, rpc.messages("reasoner").ReasonRequest]:
        fields = message.DESCRIPTOR.fields_by_name
        assert set(schemas[message.__name__]["properties"]) == set(fields)


def test_every_way_to_send_a_photo_gives_the_command_lines_answer(front, annotate, photos, cat):
    [expected] = annotate(photos["chelsea"], at=front.address)
    del expected["path"]
    form = b'--b\r\nContent-Disposition: form-data; name="image"\r\n\r\n' + cat + b"\r\n--b--\r\n"
    lines = json.dumps({"image": base64.encodebytes(cat).decode()}).replace("/", "\\/").encode()
    for body, headers in [
        (cat, {"Content-Type": "application/x-www-form-urlencoded"}),
        (cat, {"Range": "bytes=0-5", "Accept": "text/html, *; q=.2, */*; q=.2"}),
        ([cat[:7], cat[7:100_000], cat[100_000:]], {"Range": "nonsense"}),
        ([form], {"Content-Type": "multipart/form-data; boundary=b"}),
        (b"\xef\xbb\xbf" + lines, {"Content-Type": "Application/JSON; charset=utf-8"}),
    ]:
        assert call(front, "/v1/annotate", body, headers) == (200, expected), headers
    assert post(front, "/v1/annotate", {"image": encoded(cat)}) == (200, expected)


def test_the_query_and_json_give_the_same_settings(front, cat):
    query = "only=cat,+animal&only=caf%C3%A9+table&heat_maps&absent=cat&reasoning=joint&all=false"
    names = ["cat", "animal", "café table"]
    settings = {"only": names, "heat_maps": True, "known": {"cat": False}}
    status, answer = call(front, f"/v1/annotate?{query}", cat)
    assert (status, [label["name"] for label in answer["labels"]]) == (200, names)
    assert answer["labels"][0]["change"]["effect"] == "removed"
    assert len(answer["labels"][0]["explanation"]["heat_map"]) == 14 * 14
    assert post(front, "/v1/annotate", {"image": encoded(cat), "settings": settings})[1] == answer
    assert len(call(front, "/v1/annotate?all&max_labels=40", cat)[1]["labels"]) == 40


def test_a_batch_and_cloud_vision_fail_a_bad_image_alone(front, cat):
    images = [encoded(b"no picture" * 500), encoded(cat), ""]
    status, answer = post(front, "/v1/annotate:batch", {"images": images})
    assert (status, answer["results"][1]) == call(front, "/v1/annotate", cat)
    assert [answer["results"][i]["error"]["code"] for i in [0, 2]] == ["INVALID_ARGUMENT"] * 2

    features = [{"type": "LABEL_DETECTION"}]
    requests = [{"image": {"content": image}, "features": features} for image in images]
    responses = post(front, "/v1/images:annotate", {"requests": requests})[1]["responses"]
    assert ["error" in response for response in responses] == [True, False, True]
    assert "cat" in [label["description"] for label in responses[1]["labelAnnotations"]]


def test_models_and_reasoning(front, pulled):
    [model] = [m for m in call(front, "/v1/models")[1]["models"] if m["name"] == "default"]
    assert model["manifest"] == json.loads((pulled / "models/default/manifest.json").read_text())
    rules = "implies: [{if: a, then: b}]"
    request = {"labels": ["a", "b"], "scores": [0.99, 0.3], "rules": rules}
    answer = post(front, "/v1/reason", request)[1]
    assert (answer["accepted"], answer["changes"]["1"]["effect"]) == ([True] * 2, "EFFECT_ADDED")


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ("max_label=3", 400, '"max_label": there is no such parameter'),
        ("max_labels=-1", 400, "not a count"),
        ("all=perhaps", 400, "true or false"),
        ("model=a&model=b", 400, "twice"),
        ("reasoning=best", 400, "paper-2010"),
        ("only=cat,,dog", 400, "empty"),
        ("only=100%", 400, "percent-encoded"),
        ("only=%FF", 400, "UTF-8"),
        ("present=cat&absent=cat", 400, "both"),
        ("model=nothing", 404, "default"),
        pytest.param("only=" + "a" * 9000, 414, "URL", id="long"),
    ],
)
def test_a_bad_query_is_named(front, cat, query, status, cause):
    got, answer = call(front, f"/v1/annotate?{query}", cat)
    assert got == status
    assert cause in answer["error"]["message"]


def test_a_bad_body_is_named(front):
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    field = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\nx\r\n'
    for path, body, headers, cause in [
        ("/v1/annotate", b"", {}, "empty"),
        ("/v1/annotate", b"x", {"Content-Encoding": "gzip"}, "compressed"),
        ("/v1/annotate", field + b"--b--\r\n", form, 'named "image"'),
        ("/v1/annotate", field, form, "whole multipart form"),
        ("/v1/annotate", b'{"imag": ""}', web.JSON, "imag"),
        ("/v1/annotate", b'{"image": "' + b"*" * 5000 + b'"}', web.JSON, "base64"),
        ("/v1/annotate", b'{"image": "' + b"A" * 5000, web.JSON, "JSON"),
        ("/v1/annotate", b'{"settings": {"model": "\xff"}}', web.JSON, "UTF-8"),
        ("/v1/annotate?all", b"{}", web.JSON, "in its body"),
        ("/v1/images:annotate", b'{"x": ' + b"[" * 50_000, {}, "JSON"),
        ("/v1/images:annotate", b'{"requests": [' + b"{}," * MIB + b"{}]}", {}, "100000 values"),
    ]:
        status, answer = call(front, path, body, headers)
        assert status == 400, cause
        assert cause in answer["error"]["message"]


def test_other_paths_methods_and_protocols(front):
    assert web.call(front.http, "/v1/nothing", b"x" * MIB).json()["error"]["code"] == "NOT_FOUND"
    wrong = web.call(front.http, "/v1/annotate")
    assert (wrong.status, wrong.headers["Allow"]) == (405, "POST")
    with raw(front, b"hello\r\n\r\n") as connection:
        assert b"INVALID_ARGUMENT" in rest(connection)
    chunks = b"POST /v1/annotate HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nxyz\r\n"
    with raw(front, chunks) as connection:
        assert rest(connection).startswith(b"HTTP/1.1 400")
    two = b"HEAD / HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\nConnection: close\r\n\r\n"
    with raw(front, two) as connection:
        both = rest(connection)
    assert (both.count(b"HTTP/1.1 200"), both.count(b"</html>")) == (2, 1)


@pytest.mark.parametrize(
    ("headers", "without_keys", "with_keys"),
    [
        ({"Origin": "https://other.test", "Sec-Fetch-Site": "cross-site"}, 403, 403),
        ({"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"}, 403, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403, 200),
        ({"Origin": "null"}, 403, 200),
        # A rebound name, or an Ingress; and then a proxy that changes Host.
        ({"Host": "other.test:8051", "Sec-Fetch-Site": "same-origin"}, 403, 200),
        ({"Host": "127.0.0.1.other.test"}, 403, 200),
        ({"Origin": "http://other.test"}, 403, 200),
        ({"Origin": "http://photos.test"}, 200, 200),
        ({"Host": "Photos.test.:80"}, 200, 200),
        # A forwarded port.
        ({"Host": "localhost:9999", "Origin": "http://localhost:9999"}, 200, 200),
        ({"Host": "[::1]", "Sec-Fetch-Site": "none"}, 200, 200),
    ],
)
def test_other_sites_are_refused(front, keyed, headers, without_keys, with_keys):
    assert call(front, "/v1/annotate:batch", b"{}", headers)[0] == without_keys
    assert call(keyed, "/v1/annotate:batch", b"{}", headers | BEARER)[0] == with_keys


def test_a_link_from_another_site_opens_the_page(keyed):
    page = web.call(keyed.http, "/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status == 200
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]


def test_every_route_needs_a_key(front, keyed):
    assert web.call(keyed.http, "/v1/reason", b"{}", BEARER).status == 404
    for path in SPEC["paths"].keys() - {"/v1/reason"}:
        body = b"{}" if "post" in SPEC["paths"][path] else None
        assert call(keyed, path, body)[0] == 401
        assert call(keyed, path, body, {"x-api-key": KEY[::-1]})[0] == 401
        assert call(keyed, path, body, BEARER | web.JSON)[0] != 401
    in_query = "?key=0123456789abcdef%2541%2B"
    assert call(keyed, "/v1/images:annotate" + in_query, b"{}")[0] == 200
    assert call(keyed, "/v1/annotate:batch" + in_query, b"{}")[0] == 401
    assert "0123456789abcdef" not in keyed.log()


def test_a_refusal_reaches_a_caller_who_sends_the_whole_body_first(front, keyed):
    large = bytes(20 * MIB)
    assert call(keyed, "/v1/annotate", large)[0] == 401
    for body in [large, [large]]:
        status, answer = call(keyed, "/v1/annotate", body, BEARER)
        assert (status, "--memory-budget" in answer["error"]["message"]) == (429, True)
    for body in [bytes(65 * MIB), [large] * 4]:
        assert call(front, "/v1/annotate", body)[0] == 413
    assert keyed.metrics()["tagbank_memory_reserved_bytes"] == 0


def test_calls_share_the_limits_of_grpc_and_are_refused_before_their_bodies(keyed):
    asking = head(1000, "Expect: 100-continue", f"x-api-key: {KEY}")
    with raw(keyed, asking) as first, raw(keyed, asking) as second:
        assert [each.recv(100)[:12] for each in [first, second]] == [b"HTTP/1.1 100"] * 2
        assert keyed.metrics()["tagbank_memory_reserved_bytes"] == 2 * 3 * 1000
        with raw(keyed, asking) as third:
            assert re.match(rb"HTTP/1.1 429.*Retry-After", rest(third), re.DOTALL)
        with rpc.connect(keyed.address) as channel:
            models = channel.unary_unary("/tagbank.v1.Annotator/ListModels")
            refused = models.future(b"", 60, [("x-api-key", KEY)])
            assert refused.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    servers.wait_until(lambda: keyed.metrics()[IN_FLIGHT] == 0)


def test_a_call_is_traced_and_counted(keyed):
    trace, series = "ab" * 16, 'tagbank_calls_total{code="OK",method="ListModels"}'
    before = keyed.metrics()[series]
    headers = BEARER | {"traceparent": f"00-{trace}-{'cd' * 8}-01"}
    assert web.call(keyed.http, "/v1/models", None, headers).headers["X-Request-Id"] == trace
    assert keyed.metrics()[series] == before + 1
    servers.wait_until(lambda: trace in keyed.log())


def test_hanging_up_cancels_the_call_at_the_backend(pulled, cat):
    arrived, ended = threading.Event(), threading.Event()

    def extract(method, request, context):
        context.add_callback(ended.set)
        arrived.set()
        ended.wait(60)
        return b""

    with rpc.mock(extract) as backend, lone_gateway(backend) as gateway:
        with raw(gateway, head(len(cat)) + cat):
            assert arrived.wait(60)
            assert not ended.is_set()
        assert ended.wait(30)
        cancelled = 'tagbank_calls_total{code="CANCELLED",method="Annotate"}'
        servers.wait_until(lambda: gateway.metrics()[cancelled] == 1)


def test_idle_callers_keep_nobody_waiting(keyed):
    """More than the port has room for. The last 100 keep their connections."""
    with contextlib.ExitStack() as stack:
        for _ in range(520):
            stack.enter_context(raw(keyed, b"GET / HT"))
        many = [
            stack.enter_context(contextlib.closing(web.connect(keyed.http))) for _ in range(100)
        ]
        for each in many:
            each.connect()
        sockets = [each.sock for each in many]
        for each in many * 2:
            assert web.ask(each, "/v1/annotate:batch", b"{}", BEARER).status == 200
        assert [each.sock for each in many] == sockets


def test_sigterm_loses_no_call(front, cat):
    def until_refused(address):
        with contextlib.closing(web.connect(address)) as connection:
            while True:
                answer = web.ask(connection, "/v1/annotate:batch", b"{}")
                assert answer.status == 200
                if answer.headers["Connection"] == "close":
                    return

    with lone_gateway(front.address) as gateway, ThreadPoolExecutor(4) as pool:
        with raw(gateway, head(len(cat)) + cat[:1000]) as slow:
            callers = [pool.submit(until_refused, gateway.http) for _ in range(4)]
            servers.wait_until(lambda: len(set(re.findall(r'"http:[^"]+', gateway.log()))) == 4)
            gateway.process.terminate()
            for caller in callers:
                caller.result()
            slow.sendall(cat[1000:])
            assert b'"name":"cat"' in rest(slow)
        assert gateway.process.wait(30) == 0


def test_mutual_tls_with_renewed_files(front, tmp_path, cat):
    ours, theirs = Authority(tmp_path / "ours"), Authority(tmp_path / "theirs")
    cert, key = ours.issue("server")
    trusted = shutil.copy(ours.cert, tmp_path)

    def answers(authority, identity):
        context = ssl.create_default_context(cafile=authority.cert)
        if identity:
            context.load_cert_chain(*identity)
        try:
            return web.call(gateway.http, "/v1/annotate", cat, tls=context).status == 200
        except ssl.SSLError:
            return False

    friend, stranger = ours.issue("friend"), theirs.issue("stranger")
    flags = ["--tls-cert", cert, "--tls-key", key, "--tls-client-ca", trusted]
    with lone_gateway(front.address, *flags) as gateway:
        assert [answers(ours, who) for who in [friend, stranger, None]] == [True, False, False]
        with pytest.raises(http.client.HTTPException):
            web.call(gateway.http, "/v1/models")
        for new, old in zip([*theirs.issue("server"), theirs.cert], flags[1::2], strict=True):
            shutil.copy(new, old)
        servers.wait_until(lambda: answers(theirs, stranger))
        assert not answers(theirs, friend)


def test_a_port_that_should_not_open_does_not(tagbank, front):
    gateway = ["--role=gateway", *(f"--{r}={front.address}" for r in ["features", "classifier"])]
    for flags, cause in [
        (["--http=0.0.0.0:0"], "needs --api-keys"),
        (["--http=127.0.0.1:0", "--role=reasoner"], "--http needs"),
        ([f"--http={front.http}", *gateway, f"--reasoner={front.address}"], "in use"),
    ]:
        result = tagbank("serve", "--listen=127.0.0.1:0", *flags, timeout=60)
        assert result.returncode != 0
        assert cause in result.stderr


def examples():
    for page in ["http.md", "api.md"]:
        text = (paths.ROOT / "docs" / page).read_text()
        for number, block in enumerate(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)):
            yield pytest.param(block, id=f"{page}-{number}")


@pytest.mark.parametrize("example", list(examples()))
def test_an_example_in_the_docs_works(front, photos, tmp_path, example):
    shutil.copy(photos["chelsea"], tmp_path / "photo.jpg")
    (tmp_path / "proto").symlink_to(paths.ROOT / "proto")
    script = example.replace("127.0.0.1:8051", front.http).replace("127.0.0.1:50051", front.address)
    folders = [Path(sys.executable).parent, paths.ROOT / ".env/build/bin", os.environ["PATH"]]
    env = {"PATH": os.pathsep.join(map(str, folders)), "TAGBANK_API_KEY": KEY}
    command = ["bash", "-euo", "pipefail", "-c", script]
    output = subprocess.check_output(command, cwd=tmp_path, env=env, text=True, timeout=120)
    if "protoc " in example:
        stub = tmp_path / "stubs/tagbank/v1/annotator_services_pb.rb"
        assert "rpc :BatchAnnotate" in stub.read_text()
    else:
        assert "error" not in json.loads(output)
        assert re.search(r'"(cat|animal)"| implies animal"', output)
