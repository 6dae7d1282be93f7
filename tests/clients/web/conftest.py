"""A real server, and headless Chromium on its page."""

import contextlib
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import servers

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def site(tagbank, browser, pulled, tmp_path_factory):
    """A server with the default model, and `few`, some of whose labels look like code."""
    folder = tmp_path_factory.mktemp("site")
    words = folder / "words.yaml"
    words.write_text(
        """labels:
  "<script>alert(1)</script>": {prompts: a photo of a cat, parents: "=1+1"}
  "=1+1": {prompts: a photo of a submarine}
  rocket:
"""
    )
    result = tagbank("train", "--words", words, "--out", folder / "models" / "few")
    assert result.returncode == 0, result.stderr
    with servers.serve("--http", "127.0.0.1:0", "--models", folder / "models") as server:
        yield server


@pytest.fixture
def visit(browser, site):
    """Opens the page. A script error, or a request to anywhere else, then fails the test.

    Chromium reports each HTTP error on the console; `statuses` are those that the test expects.
    """
    faults = []
    with contextlib.ExitStack() as stack:

        def open_page(server=site, statuses=(), **options):
            origin = f"http://{server.http}/"
            expected = [f"a status of {status} " for status in statuses]

            def on_console(message):
                if message.type == "error" and not any(x in message.text for x in expected):
                    faults.append(message.text)

            def on_request(request):
                if not request.url.removeprefix("blob:").startswith(origin):
                    faults.append(request.url)

            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("console", on_console)
            page.on("pageerror", faults.append)
            page.on("request", on_request)
            page.goto(origin)
            return page

        yield open_page
    assert faults == []
