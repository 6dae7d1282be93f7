"""The web page, used as people use it."""

import csv
import io
import json
import re
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import servers, web

SCRIPT = "<script>alert(1)</script>"
IMG = "<img src=x onerror=alert(1)>"

# Fires a drop or paste of one file.
SEND = """([kind, name, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], name));
  const options = {bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data};
  document.body.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options));
}"""


def small(path, kind="JPEG"):
    picture = Image.open(path).convert("RGB")
    picture.thumbnail((160, 160))
    picture.save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def settle(page):
    expect(page.locator("#workspace")).to_be_visible()
    expect(page.locator("#progress")).to_be_hidden()


def choose(page, *files):
    page.set_input_files("#files", files)
    settle(page)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def label(page, name):
    return page.locator(".label").filter(has=page.get_by_text(name, exact=True))


def enter(page, field, text):
    page.fill(field, text)
    page.press(field, "Enter")


def download(page, path):
    with page.expect_download() as started:
        page.click("#download")
    started.value.save_as(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_shows_the_servers_labels_scores_and_rules(visit, site, photos):
    page = visit()
    expect(page.locator("#model-summary")).to_contain_text("“default” knows")
    choose(page, photos["rocket"])
    labels = web.call(site.http, "/v1/annotate", photos["rocket"].read_bytes()).json()["labels"]
    expect(page.locator("#labels .name")).to_have_text([x["name"] for x in labels])
    expect(page.locator("#labels .number")).to_have_text([f"{x['score']:.0%}" for x in labels])
    rules = {x["change"]["rule"] for x in labels if "change" in x}
    assert rules
    assert rules <= set(page.locator(".rule").all_text_contents())


def test_the_heat_and_the_region_lie_over_the_cat_of_a_turned_photo(visit, photos, tmp_path):
    # Grey, so that only heat is red; but not plain, since heat spills onto that.
    picture = (
        Image.open(photos["chelsea"].with_name("gravel.png")).convert("RGB").resize((900, 600))
    )
    picture.paste(Image.open(photos["chelsea"]), (450, 0))
    exif = Image.Exif()
    exif[0x0112] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "corner.jpg", exif=exif)
    page = visit()
    choose(page, tmp_path / "corner.jpg")
    label(page, "cat").click()
    expect(page.get_by_role("img", name="Heat map of cat")).to_be_visible()
    expect(page.locator(".objects li")).to_contain_text(["cat"])
    photo, box = page.locator("#photo").bounding_box(), page.locator(".region").bounding_box()
    assert photo["width"] / photo["height"] == pytest.approx(1.5, abs=0.01)
    assert box["x"] + box["width"] / 2 > photo["x"] + photo["width"] / 2
    assert box["y"] + box["height"] / 2 < photo["y"] + photo["height"] / 2
    shot = Image.open(io.BytesIO(page.locator("#frame").screenshot())).convert("RGB")
    top_left, top_right, *bottom = shot.resize((2, 2), Image.Resampling.BOX).split()[0].tobytes()
    assert top_right > max(top_left, *bottom) + 40


def test_drop_paste_and_errors_for_each_photo(visit, photos, tmp_path):
    page = visit(statuses=[400])
    page.evaluate(SEND, ["drop", "cat.tiff", list(small(photos["chelsea"], "TIFF"))])
    expect(label(page, "cat")).to_be_visible()
    expect(page.locator("#no-preview")).to_be_visible()
    choose(page, upload("notes.jpg", b"These are only words."))
    expect(page.locator(".failure .error")).to_contain_text("image")
    page.evaluate(SEND, ["paste", "image.jpg", list(small(photos["coffee"]))])
    expect(label(page, "coffee")).to_be_visible()
    expect(page.locator("#rename")).to_contain_text("pasted")
    expect(page.locator(".tile.failed")).to_have_count(1)
    rows = download(page, tmp_path / "labels.csv")
    assert [row[0] for row in rows] == ["image", "cat.tiff", "image.jpg"]
    expect(page.locator("#notice")).to_contain_text("leaves out 1 photo")


def test_hundreds_of_photos_wait_their_turn_with_small_thumbnails(visit, photos, tmp_path):
    shutil.copy(photos["astronaut"], tmp_path / "0.png")
    for number in range(1, 200):
        Image.new("RGB", (8, 8)).save(tmp_path / f"{number}.png")
    (tmp_path / "0.xmp").touch()
    page = visit()
    held = []
    page.route(re.compile("v1/annotate"), lambda route: held.append(route))
    page.set_input_files("#folder", tmp_path)
    expect(page.locator("#count")).to_have_text("200 photos")
    expect(page.locator("#photo-name")).to_have_text(f"{tmp_path.name}/0.png")
    expect(page.locator(".tile img").first).to_have_js_property("naturalWidth", 256)
    assert len(held) == 3
    held[0].continue_()
    expect(label(page, "person")).to_be_visible()
    page.locator(".tile img").nth(10).wait_for()
    assert len(held) == 4


def test_typed_labels_score_every_photo(visit, photos):
    page = visit()
    choose(page, photos["chelsea"], photos["rocket"])
    enter(page, "#typed-name", "tabby cat, close up")
    enter(page, "#typed-name", "elefant")
    expect(page.locator("#typed")).to_contain_text("did you mean elephant?")
    expect(page.locator("#labels")).to_contain_text("tabby cat, close up")
    label(page, "tabby cat, close up").click()
    expect(page.locator("#heat")).to_be_visible()
    page.locator(".tile").last.click()
    expect(page.locator("#close")).to_contain_text("tabby cat, close up")
    button(page, "Stop scoring tabby cat, close up").click()
    expect(label(page, "tabby cat, close up")).to_have_count(0)


def test_corrections_outlive_a_model_switch_and_are_not_lost_unasked(visit, photos, tmp_path):
    page = visit()
    choose(page, photos["rocket"])
    button(page, "Remove rocket").click()
    expect(page.locator("#names option[value=bicycle]")).to_be_attached()
    enter(page, "#add-name", "Bike")
    for wrong, cause in [("a|b", "joins labels"), ("?cat", "start with"), ("--", "letter")]:
        enter(page, "#add-name", wrong)
        expect(page.locator("#add-error")).to_contain_text(cause)
    page.select_option("#model", "few")
    settle(page)
    expect(page.locator("#labels .words")).to_have_text(["rocketremoved", "bicycleadded"])

    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.click("#clear")
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    assert download(page, tmp_path / "labels.csv")[1:] == [["rocket.jpg", "bicycle"]]
    page.click("#clear")
    expect(page.locator("#welcome")).to_be_visible()
    assert asked == ["confirm", "beforeunload"]


def test_odd_names_stay_text_and_the_csv_trains(visit, tagbank, photos, tmp_path):
    names = ["=1+1.jpg", f"{IMG}.jpg", 'a|b,"c";.jpg', "'@é.jpg", " space.jpg", "=1+1.jpg"]
    files = []
    for number, name in enumerate(names):
        picture = Image.open(photos["rocket" if number % 2 else "chelsea"]).convert("RGB")
        picture.resize((200 + 10 * number, 160)).save(buffer := io.BytesIO(), "JPEG")
        files.append(upload(name, buffer.getvalue()))
    for file in files[:-1]:
        (tmp_path / file["name"]).write_bytes(file["buffer"])
    page = visit()
    page.select_option("#model", "few")
    for number, file in enumerate(files):
        choose(page, file)
        if number < 5:
            expect(page.locator("#photo-name")).to_have_js_property("textContent", file["name"])
        enter(page, "#add-name", '-5, "cold"' if number % 2 else IMG)
        if number % 2 == 0:
            enter(page, "#add-name", "=1+1")
        if number == 0:
            label(page, SCRIPT).click()
            expect(page.locator(".region")).to_have_text(SCRIPT)
            expect(page.locator("#rules")).to_contain_text(f"{SCRIPT} implies =1+1")
            expect(label(page, IMG)).to_be_visible()
        expect(page.locator("body script, [onerror]")).to_have_count(0)
    with page.expect_download() as saved:
        page.click("#save-photo")
    assert saved.value.suggested_filename == "=1+1 (2).jpg"
    saved.value.save_as(tmp_path / saved.value.suggested_filename)

    rows = download(page, tmp_path / "labels.csv")
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@\t\r"))]
    model = tmp_path / "model"
    flags = ["--features", "gist", "--no-cache", "--out", model]
    result = tagbank("train", tmp_path / "labels.csv", *flags)
    assert result.returncode == 0, result.stderr
    manifest = json.loads((model / "manifest.json").read_text())
    assert manifest["training"]["images"] == len(names)
    learnt = {x["name"]: x["training"]["examples"] for x in manifest["labels"]}
    assert learnt == dict.fromkeys([SCRIPT, IMG, "=1+1", '-5, "cold"', "rocket"], 3)


def test_the_keyboard_alone_does_it_all(visit, photos):
    page = visit()

    def tab_to(target, key="Tab"):
        for _ in range(60):
            page.keyboard.press(key)
            if target.evaluate("node => node === document.activeElement"):
                return expect(target).to_have_css("outline-style", "solid")
        pytest.fail(f"{key} never reaches {target}")

    with page.expect_file_chooser() as chooser:
        tab_to(button(page, "Choose photos"))
        page.keyboard.press("Enter")
    chooser.value.set_files([photos["chelsea"], photos["coffee"]])
    expect(page.locator("#spoken")).to_have_text("Labelled 2 photos.")
    expect(page.locator(".tile").first).to_be_focused()
    page.keyboard.press("ArrowRight")
    tab_to(label(page, "coffee"))
    page.keyboard.press("Enter")
    expect(page.locator("#heat")).to_be_visible()
    expect(label(page, "coffee")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#heat")).to_be_hidden()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(button(page, "Undo coffee")).to_be_focused()
    expect(page.locator("#spoken")).to_have_text("Removed coffee.")
    tab_to(page.locator("#add-name"))
    page.keyboard.type("breakfast table\n")
    tab_to(page.locator("#download"), "Shift+Tab")
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    words = started.value.path().read_text().splitlines()[2].split(",")[1].strip('"').split("|")
    assert "breakfast table" in words
    assert "coffee" not in words


def test_a_phone_never_scrolls_sideways(visit, photos):
    page = visit(viewport={"width": 320, "height": 640}, is_mobile=True, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    choose(
        page,
        upload(f"{'long' * 40}.jpg", small(photos["chelsea"])),
        upload("m.jpg", small(photos["coffee"])),
    )
    enter(page, "#add-name", "w" * 150)
    label(page, "cat").tap()
    expect(page.locator("#heat")).to_be_in_viewport(ratio=0.9)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_it_works_under_a_proxys_prefix(visit, site, photos):
    page = visit()
    page.goto("about:blank")
    paths = []

    def proxy(route):
        paths.append(route.request.url.removeprefix(f"http://{site.http}"))
        route.continue_(url=route.request.url.replace("/tools/tags/", "/"))

    page.route(re.compile("^http:"), proxy)
    page.goto(f"http://{site.http}/tools/tags/")
    choose(page, photos["chelsea"])
    expect(label(page, "cat")).to_be_visible()
    assert "/tools/tags/v1/models" in paths
    assert [path for path in paths if not path.startswith("/tools/tags/")] == []


def test_a_key_is_asked_for_and_kept_for_the_tab_only(visit, photos, tmp_path):
    key = "0123456789abcdef" * 2
    (tmp_path / "keys").write_text(key)
    with servers.serve("--http", "127.0.0.1:0", "--api-keys", tmp_path / "keys") as server:
        page = visit(server, statuses=[401])
        expect(page.locator("#key")).to_be_focused()
        page.keyboard.press("Escape")
        expect(page.locator("#trouble")).to_contain_text("needs an API key")
        page.click("#reconnect")
        enter(page, "#key", "wrong")
        expect(page.locator("#key-error")).to_contain_text("refused")
        enter(page, "#key", key)
        expect(page.locator("#model")).to_have_value("default")
        page.reload()
        choose(page, photos["chelsea"])
        expect(label(page, "cat")).to_be_visible()
        other = page.context.new_page()
        other.goto(page.url)
        expect(other.locator("#key")).to_be_visible()
        page.context.close()
