"""The page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from syntax_nmt import Translator
from tests.server.conftest import Capitals

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[offline])


@pytest.fixture
def visit(browser):
    """Opens a server's page and enters a text. Fails on a script's error or a foreign request."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))

    def run(client, text):
        page.on("request", lambda sent: sent.url.startswith(client.url) or faults.append(sent.url))
        page.goto(client.url)
        expect(page.locator("#source-name")).to_have_text("English")
        page.fill("#source", text)
        page.keyboard.press("Control+Enter")
        return page

    yield run
    context.close()
    assert not faults


def test_by_keyboard_alone(visit, client):
    page = visit(client, "We  left. They maybe stayed.\n\n  12\nThe end.")
    expect(page.locator(".doubtful")).to_have_text(["THEY MAYBE STAYED."])
    expect(page.locator("#status")).to_contain_text("1 doubtful sentence")
    for key in ("Tab", "ArrowRight", "Enter", "Tab", "Enter", "Escape", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#status")).to_have_text("Copied.")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "WE LEFT. THEY MAYBE STAYED.!\n\n  12\nTHE END."

    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type(" More.")
    expect(page.locator(".sentence")).to_have_count(4)
    expect(page.locator(".doubtful")).to_have_text(["THEY MAYBE STAYED.!"])


def test_swapping_and_errors(visit, client):
    page = visit(client, "one")
    expect(page.locator("#target")).to_have_text("ONE")
    page.click("#swap")
    expect(page.locator("#source")).to_have_value("ONE")
    expect(page.locator("#target")).to_have_attribute("lang", "en")
    page.fill("#source", "refuse")
    expect(page.locator("#error")).to_have_text("it is refused.")
    expect(page.locator("#target")).to_be_empty()


def test_markup_stays_text_and_the_key_is_asked_for(visit, serve):
    text = "An <img src=x onerror=alert(1)> &amp; <b>bold</b>"
    page = visit(serve(Capitals(write=str), api_key="right"), text)
    expect(page.locator("#error")).to_contain_text("needs an API key")
    page.fill("#key", "right")
    for place in ("#target", "#sentence", "#options span >> nth=0"):
        expect(page.locator(place)).to_have_text(text)
    assert page.locator("img, b").count() == 0


def test_right_to_left_on_a_phone(visit, serve):
    arabic = Capitals("en", "ar", lambda line: f"NASA مرحبا {len(line)}.")
    page = visit(serve(arabic), f"We left. They stayed.\n{'word' * 50}")
    page.set_viewport_size({"width": 320, "height": 640})
    expect(page.locator(".sentence")).to_have_count(3)
    first, second, _ = (each.bounding_box() for each in page.locator(".sentence").all())
    assert first["x"] > second["x"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#sentence")).to_have_text("They stayed.")


def test_the_tree_and_attention_of_a_real_model(visit, serve, model):
    page = visit(serve(Translator.load(model)), "The boy slept in the garden.")
    expect(page.locator("#target")).to_have_text("Cậu bé đã ngủ trong vườn.")
    page.click("#explain")
    figure = page.frame_locator("#figure")
    expect(figure.locator(".node", has_text="VP").first).to_be_visible()
    word = figure.locator(".target button", has_text="ngủ")
    word.focus()
    expect(word).to_have_attribute("aria-pressed", "true")
