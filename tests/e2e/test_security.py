"""API keys, TLS, and what a server refuses to expose. Every port here is on loopback."""

import contextlib
import json
import os
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.support import rpc, servers
from tests.support.tls import Authority

KEY = "0123456789abcdef-one"
OTHER_KEY = "0123456789abcdef-two"
LIST = "/tagbank.v1.Annotator/ListModels"
REASON = "/tagbank.v1.Reasoner/Reason"


def code_of(channel, method, *metadata):
    try:
        channel.unary_unary(method)(b"", metadata=metadata, timeout=30)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


def admits(channel, key):
    return code_of(channel, REASON, ("x-api-key", key)) != "UNAUTHENTICATED"


def with_key(key):
    return os.environ | {"TAGBANK_API_KEY": key}


@pytest.fixture
def keys(tmp_path):
    file = tmp_path / "keys"
    file.write_text(KEY)
    return file


def test_every_method_needs_a_key(pulled, keys, tagbank, annotate, photos):
    with servers.serve("--api-keys", keys) as server, rpc.connect(server.address) as channel:
        methods = [
            f"/{service.full_name}/{method.name}"
            for proto in ["annotator", "features", "classifier", "reasoner"]
            for service in rpc.messages(proto).DESCRIPTOR.services_by_name.values()
            for method in service.methods
        ]
        assert len(methods) >= 8
        for method in methods:
            assert code_of(channel, method) == "UNAUTHENTICATED"
            for wrong in [f"Bearer {KEY[:-1]}", f"Bearer {KEY}x", f"Basic {KEY}", "Bearer", KEY]:
                assert code_of(channel, method, ("authorization", wrong)) == "UNAUTHENTICATED"
            assert code_of(channel, method, ("x-api-key", KEY)) in {"OK", "INVALID_ARGUMENT"}
        assert code_of(channel, LIST, ("authorization", f"bearer {KEY}")) == "OK"
        assert code_of(channel, LIST, ("x-goog-api-key", KEY)) == "OK"
        assert code_of(channel, "/grpc.health.v1.Health/Check") == "OK"

        [record] = annotate(photos["chelsea"], at=server.address, env=with_key(KEY + "\n"))
        assert "cat" in [label["name"] for label in record["labels"]]
        refused = tagbank("annotate", "--server", server.address, photos["chelsea"])
        assert (refused.returncode, refused.stdout) == (1, "")
        assert "TAGBANK_API_KEY" in refused.stderr
        assert KEY[:-1] not in server.log()


def test_keys_change_without_a_restart(pulled, keys):
    options = ["--role", "reasoner", "--api-keys", keys, "--reload", "0.05"]
    with servers.serve(*options) as server, rpc.connect(server.address) as channel:
        assert not admits(channel, OTHER_KEY)
        keys.write_text(f"short\n{OTHER_KEY}\n")
        servers.wait_until(lambda: admits(channel, OTHER_KEY))
        assert not admits(channel, KEY)
        assert not admits(channel, "short")
        keys.write_text("")
        servers.wait_until(lambda: not admits(channel, OTHER_KEY))
        assert not admits(channel, "")
        servers.wait_until(lambda: "has no API key" in server.log())


# These hosts are reserved for documentation, so no machine could bind them if the guard failed.
@pytest.mark.parametrize("host", ["192.0.2.1", "[2001:db8::1]"])
@pytest.mark.parametrize("role", ["all", "features"])
def test_an_open_port_beyond_loopback_is_refused(tagbank, role, host):
    result = tagbank("serve", "--role", role, "--listen", f"{host}:0", timeout=60)
    assert result.returncode == 1
    assert "--allow-unauthenticated" in result.stderr


def test_the_operator_may_open_it(pulled, tagbank, keys):
    for allowance in [["--allow-unauthenticated"], ["--api-keys", keys]]:
        options = ["--role", "reasoner", "--listen", "192.0.2.1:0", *allowance]
        assert "cannot listen on 192.0.2.1:0" in tagbank("serve", *options, timeout=60).stderr


def test_unusable_certificates_are_named(tagbank, tmp_path, keys):
    authority = Authority(tmp_path / "ca")
    cert, key = authority.issue("server")
    _, other_key = authority.issue("other")
    for options, cause in [
        (["--tls-cert", cert], "--tls-key"),
        (["--tls-client-ca", cert], "--tls-cert"),
        (["--tls-cert", key, "--tls-key", cert], "holds no usable PEM certificate"),
        (["--tls-cert", cert, "--tls-key", other_key], "is not the unencrypted PEM key"),
        (["--tls-cert", cert, "--tls-key", tmp_path / "gone"], "No such file"),
        (["--tls-cert", cert, "--tls-key", key, "--tls-client-ca", keys], "no PEM certificate"),
    ]:
        result = tagbank("serve", "--listen", "127.0.0.1:0", *options, timeout=60)
        assert result.returncode != 0
        assert cause in result.stderr


def test_tls_at_the_gateway_and_mutual_tls_behind_it(pulled, tmp_path, keys, tagbank, photos):
    ours, theirs = Authority(tmp_path / "ours"), Authority(tmp_path / "theirs")
    inner_cert, inner_key = ours.issue("inner", "DNS:backend.test")
    outer_cert, outer_key = ours.issue("outer")
    mutual = ["--tls-cert", inner_cert, "--tls-key", inner_key, "--tls-client-ca", ours.cert]
    with contextlib.ExitStack() as stack:
        backend = stack.enter_context(servers.serve(*mutual)).address
        gateway = stack.enter_context(
            servers.serve(
                *["--role", "gateway", "--api-keys", keys, "--admin", "127.0.0.1:0"],
                *["--tls-cert", outer_cert, "--tls-key", outer_key],
                *["--features", backend, "--classifier", backend, "--reasoner", backend],
                *["--backend-ca", ours.cert, "--backend-name", "backend.test"],
                *["--backend-cert", outer_cert, "--backend-key", outer_key],
            )
        )
        servers.wait_until(lambda: gateway.get("/readyz")[0] == 200)

        def call(address, *options):
            command = ["annotate", "--format", "jsonl", "--server", address, photos["chelsea"]]
            return tagbank(*command, *options, env=with_key(KEY))

        answer = json.loads(call(gateway.address, "--tls-ca", ours.cert).stdout)
        assert "cat" in [label["name"] for label in answer["labels"]]
        trusting = ["--tls-ca", ours.cert, "--tls-name", "backend.test"]
        stranger_cert, stranger_key = theirs.issue("stranger")
        refused = [
            [gateway.address],
            [gateway.address, "--tls"],
            [gateway.address, "--tls-ca", theirs.cert],
            [gateway.address, *trusting],
            [backend, *trusting],
            [backend, *trusting, "--tls-cert", stranger_cert, "--tls-key", stranger_key],
        ]
        with ThreadPoolExecutor(len(refused)) as pool:  # Each waits out its retries.
            results = list(pool.map(lambda arguments: call(*arguments), refused))
        for result in results:
            assert (result.returncode, result.stdout) == (1, ""), result.args
            assert "cannot use the server" in result.stderr
        known = call(backend, *trusting, "--tls-cert", outer_cert, "--tls-key", outer_key)
        assert json.loads(known.stdout) == answer
        assert gateway.metrics()['tagbank_certificate_expiry_seconds{use="backend"}'] > 0


def test_a_renewed_certificate_is_served_without_a_restart(pulled, tmp_path):
    authority = Authority(tmp_path / "ca")
    cert, key = authority.issue("server", "DNS:old.test")
    credentials = grpc.ssl_channel_credentials(authority.cert.read_bytes())

    def holds(name):
        options = [*rpc.CHANNEL_OPTIONS, ("grpc.ssl_target_name_override", name)]
        with grpc.secure_channel(server.address, credentials, options) as channel:
            return code_of(channel, "/grpc.health.v1.Health/Check") == "OK"

    with servers.serve("--role", "reasoner", "--tls-cert", cert, "--tls-key", key) as server:
        assert holds("old.test")
        assert not holds("new.test")
        authority.issue("server", "DNS:new.test")
        servers.wait_until(lambda: holds("new.test"))
