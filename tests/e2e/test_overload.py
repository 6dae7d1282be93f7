"""More work, and larger pictures, than a server has room for."""

import collections
import json
import subprocess
import sys

import grpc
import pytest
from PIL import Image

from tests.bench import load
from tests.support import rpc, servers

CAP = 10**9
BUDGET_UNDER_CAP = int(0.8 * (CAP / load.MIB - 550))
HUGE = (16320, 12240)
PATIENCE = 300

# A child of this large process would inherit its peak, so a small one starts the program.
PRINT_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"""


def send(server, images):
    """Calls for all the images at once, and gives the ended calls."""
    with rpc.connect(server.address) as channel:
        method = rpc.services().AnnotatorStub(channel).Annotate
        calls = [method.future(rpc.messages().AnnotateRequest(image=i), PATIENCE) for i in images]
        for call in calls:
            call.exception()
        return calls


@pytest.fixture(scope="module")
def huge_jpegs(tmp_path_factory):
    """A baseline and a progressive file of 200 MP, as large as a phone makes them."""
    folder = tmp_path_factory.mktemp("huge")
    tile = load.photo("chelsea", (HUGE[0] // 8, HUGE[1] // 8), grain=5)
    image = Image.new("RGB", HUGE)
    for n in range(64):
        image.paste(tile, (n % 8 * tile.width, n // 8 * tile.height))
    files = [folder / "baseline.jpg", folder / "progressive.jpg"]
    for file in files:
        image.save(file, quality=88, progressive=file.stem == "progressive")
        assert file.stat().st_size > 30e6
    return files


@pytest.fixture(scope="module")
def cramped(pulled):
    flags = ["--threads", "1", "--queue", "2", "--memory-budget", "64"]
    with servers.serve(*flags, "--admin", "127.0.0.1:0") as running:
        yield running


def test_annotate_reads_200_megapixels_within_1_gb(binary, pulled, huge_jpegs):
    command = [binary, "annotate", "--format", "jsonl", *huge_jpegs]
    output = subprocess.check_output([sys.executable, "-c", PRINT_PEAK, *command], text=True)
    *records, peak = map(json.loads, output.splitlines())
    assert [(record["width"], record["height"]) for record in records] == [HUGE] * 2
    assert records[0]["labels"][0]["name"] == records[1]["labels"][0]["name"]
    assert peak < CAP


def test_a_server_reads_200_megapixels_within_1_gb(pulled, huge_jpegs):
    with servers.serve("--memory-budget", str(BUDGET_UNDER_CAP)) as server:
        for file in huge_jpegs:
            (call,) = send(server, [file.read_bytes()])
            assert (call.result().width, call.result().height) == HUGE
        assert server.peak_rss_bytes() < CAP


def test_a_burst_is_answered_or_refused_and_counted(cramped, photos):
    before = cramped.metrics()
    image = photos["rocket"].read_bytes()
    codes = collections.Counter(call.code() for call in send(cramped, [image] * 40))
    assert set(codes) == {grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED}

    after = cramped.metrics()
    added = {name: after[name] - value for name, value in before.items()}
    answered = codes[grpc.StatusCode.OK]
    assert added['tagbank_refused_total{reason="queue"}'] == 40 - answered
    assert added['tagbank_queue_wait_seconds_count{lane="small"}'] == answered
    for stage in ["decode", "backbone", "features"]:
        assert added[f'tagbank_stage_seconds_count{{stage="{stage}"}}'] == answered
    assert added["tagbank_image_bytes_sum"] == 40 * len(image)
    assert added["tagbank_image_pixels_sum"] == 40 * 640 * 427
    assert added["tagbank_worker_busy_seconds_total"] > 0
    assert (after["tagbank_workers"], after['tagbank_queue_depth{lane="small"}']) == (1, 0)


def test_a_picture_that_can_never_fit_names_the_flag(cramped):
    blank = Image.new("P", (5000, 5000))
    whole, in_strips = send(cramped, [load.encode(blank, form) for form in ["GIF", "PNG"]])
    assert whole.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert "takes a --memory-budget of" in whole.details()
    assert cramped.metrics()['tagbank_refused_total{reason="size"}'] == 1
    assert in_strips.result().width == 5000
    assert cramped.metrics()['tagbank_queue_wait_seconds_count{lane="large"}'] == 1


def test_a_bad_picture_is_invalid_and_the_server_lives(cramped, photos):
    image = load.photo("coffee", (200, 150))
    for form in ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP"]:
        whole = load.encode(image, form)
        calls = send(cramped, [whole[:20], whole[: len(whole) // 2]])
        assert [call.code() for call in calls] == [grpc.StatusCode.INVALID_ARGUMENT] * 2, form
    assert send(cramped, [photos["rocket"].read_bytes()])[0].result().labels
