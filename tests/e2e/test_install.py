"""What `cmake --install` leaves, used from outside the checkout."""

import os
import re
import socket
import subprocess

import pytest

from tests.support import paths, servers, tls

ENVIRONMENT = paths.ROOT / ".env" / "build"
CMAKE = ENVIRONMENT / "bin" / "cmake"
TOOLS = [f"-DCMAKE_{x}_COMPILER={ENVIRONMENT}/bin/{y}" for x, y in [("C", "gcc"), ("CXX", "g++")]]
TOOLS += ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={ENVIRONMENT}/bin/ninja"]
KEY = "0123456789abcdef0123"

# What the example leaves out. Arguments: address, timeout in ms, ca, cert, key, API key, images.
PROBE = r"""
#include <tagbank/client.h>
#include <iostream>
int main(int argc, char** argv) {
  auto client = tagbank::AnnotatorClient::Connect(
      argv[1], {false, argv[3], argv[4], argv[5], "", argv[6]});
  if (!client.ok()) { std::cout << "connect " << client.status(); return 0; }
  const std::chrono::milliseconds timeout(std::stoll(argv[2]));
  const auto models = client->ListModels(timeout);
  if (!models.ok()) { std::cout << models.status(); return 0; }
  for (const auto& model : models->models()) std::cout << model.name() << ' ';
  tagbank::v1::BatchAnnotateRequest request;
  for (int i = 7; i < argc; ++i) request.add_images(argv[i]);
  const auto batch = client->BatchAnnotate(request, timeout).value();
  for (const auto& result : batch.results()) std::cout << result.error().code() << ' ';
}
"""


def run(*command, status=0):
    """Runs with none of the caller's variables."""
    result = subprocess.run(
        [*map(str, command)], env={"PATH": os.defpath}, capture_output=True, text=True, timeout=600
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after it was installed, as packages are."""
    folder = tmp_path_factory.mktemp("install")
    run(CMAKE, "--install", paths.BUILD, "--prefix", folder / "staged")
    return (folder / "staged").rename(folder / "prefix")


@pytest.fixture(scope="module")
def built(prefix, tmp_path_factory):
    """The folder of the documented example's program, and the probe's."""
    folder = tmp_path_factory.mktemp("example")
    page = (paths.ROOT / "docs" / "cpp.md").read_text()
    lists, source, *_ = re.findall(r"```(?:cmake|cpp)\n(.*?)```", page, re.DOTALL)
    lists += "add_executable(probe probe.cc)\ntarget_link_libraries(probe tagbank::client)\n"
    (folder / "CMakeLists.txt").write_text(lists)
    (folder / "labels.cc").write_text(source)
    (folder / "probe.cc").write_text(PROBE)
    search = f"-DCMAKE_PREFIX_PATH={prefix};{ENVIRONMENT}"
    run(CMAKE, "-S", folder, "-B", folder / "build", *TOOLS, search)
    run(CMAKE, "--build", folder / "build")
    return folder / "build"


@pytest.fixture
def probe(built):
    def call(address, *images, timeout=2**63 - 1, ca="", identity=("", ""), key=""):
        return run(built / "probe", address, timeout, ca, *identity, key, *images)

    return call


def test_the_program_finds_its_libraries_and_has_its_files(prefix):
    program = prefix / "bin" / "tagbank"
    for shell, file in [
        ("bash", "bash-completion/completions/tagbank"),
        ("fish", "fish/vendor_completions.d/tagbank.fish"),
        ("zsh", "zsh/site-functions/_tagbank"),
    ]:
        assert (prefix / "share" / file).read_text() == run(program, "completion", shell)
    assert "Apache" in (prefix / "share" / "licenses" / "tagbank" / "LICENSE").read_text()


def test_the_protos_are_whole(prefix):
    protoc = ENVIRONMENT / "bin" / "protoc"
    run(protoc, "-I", prefix / "include", "-o", os.devnull, "tagbank/v1/annotator.proto")


def test_the_cmake_package_does_not_name_the_checkout(prefix):
    files = list(prefix.glob("lib*/cmake/tagbank/*"))
    assert files
    assert [file for file in files if str(paths.ROOT) in file.read_text()] == []


def test_the_example_labels_a_photo(built, server, photos):
    lines = run(built / "labels", server.address, photos["chelsea"]).splitlines()
    assert len(lines) <= 5
    assert float(dict(line.split("\t") for line in lines)["cat"]) > 0.5
    assert "INVALID_ARGUMENT" in run(built / "labels", server.address, __file__, status=1)


def test_a_batch_over_mutual_tls_with_a_key(probe, pulled, tmp_path):
    authority = tls.Authority(tmp_path / "ca")
    cert, key = authority.issue("server")
    (tmp_path / "keys").write_text(KEY)
    flags = ["--tls-cert", cert, "--tls-key", key, "--tls-client-ca", authority.cert]
    with servers.serve(*flags, "--api-keys", tmp_path / "keys") as server:
        mutual = {"ca": authority.cert, "identity": authority.issue("client")}
        *models, first, second = probe(server.address, "text", "more", **mutual, key=KEY).split()
        assert ("default" in models, first, second) == (True, "3", "3")
        assert "UNAUTHENTICATED" in probe(server.address, **mutual)
        assert "UNAVAILABLE" in probe(server.address, ca=authority.cert, key=KEY)
        assert '"level":"error"' not in server.log()


def test_a_silent_server_meets_the_deadline(probe):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "DEADLINE_EXCEEDED" in probe(f"127.0.0.1:{silent.getsockname()[1]}", timeout=100)


def test_options_that_cannot_work_are_named(probe, server, tmp_path):
    cert, key = tls.Authority(tmp_path / "ca").issue("client")
    (tmp_path / "empty.pem").touch()
    for options, cause in [
        ({"identity": (cert, "")}, "both cert_file and key_file"),
        ({"identity": ("", key)}, "both cert_file and key_file"),
        ({"identity": (key, cert)}, "malformed"),
        ({"ca": tmp_path / "absent.pem"}, "absent.pem: No such file"),
        ({"ca": tmp_path / "empty.pem"}, "empty.pem"),
        ({"ca": tmp_path}, str(tmp_path)),
        ({"ca": key}, "malformed"),
        ({"key": KEY + "\n"}, "line break"),
    ]:
        assert re.search(f"connect .*{re.escape(cause)}", probe(server.address, **options)), options


@pytest.mark.parametrize(
    ("option", "absent"),
    [("BUILD_TESTING", ["GTest"]), ("TAGBANK_PROGRAM", ["GTest", "CLI11", "OpenCV", "dnnl"])],
)
def test_a_packager_needs_only_what_is_built(tmp_path, option, absent):
    flags = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in absent]
    flags += [f"-D{option}=OFF", f"-DCMAKE_PREFIX_PATH={ENVIRONMENT}"]
    run(CMAKE, "-S", paths.ROOT, "-B", tmp_path, *TOOLS, *flags)
    commands = (tmp_path / "compile_commands.json").read_text()
    assert "clients/cpp/CMakeFiles" in commands
    assert "-Werror" not in commands
