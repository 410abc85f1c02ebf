import itertools
import shutil

import pytest

OFFLINE = (
    "--disable-background-networking --disable-component-update --disable-sync --no-first-run --disable-quic"
)

_READ_STATES = """() => [...document.querySelectorAll("[data-state]")].map(
    ({dataset}) => [dataset.variable, dataset.state, Number(dataset.probability)])"""
_READ_NUMBERS = (
    """() => [...document.querySelectorAll("input[data-variable]")].map(({dataset}) => ({...dataset}))"""
)
_READ_RANKING = (
    """id => [...document.querySelectorAll(`#${id} li`)].map(({dataset: d}) => [d.name, Number(d.value)])"""
)
_POINT_AT = """([variable, state]) => {
    const button = [...document.querySelectorAll("[data-state]")].find(
        ({dataset}) => dataset.variable === variable && dataset.state === state);
    button.scrollIntoView({block: "center", inline: "center"});
    const {x, y, width, height} = button.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""


class Reader:
    """Someone who has a page open. `trouble` collects errors, dialogs and requests for anything else."""

    def __init__(self, tab, folder):
        self.tab, self.trouble = tab, []
        self._paths = (folder / f"{number}.html" for number in itertools.count())
        tab.set_default_timeout(30_000)
        tab.on("console", lambda message: self.trouble.append(message.text))
        tab.on("pageerror", lambda error: self.trouble.append(error.stack))
        tab.on("dialog", lambda dialog: (self.trouble.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda asked: asked.is_navigation_request() or self.trouble.append(asked.url))

    def open(self, network, **options):
        path = next(self._paths)
        network.save(path, **options)
        self.tab.goto(path.as_uri())
        return path

    def click(self, variable, state):
        self.tab.mouse.click(*self.tab.evaluate(_POINT_AT, [variable, state]))

    def box(self, variable):
        return self.tab.locator(f'[data-node="{variable}"] input')

    def type(self, variable, text):
        self.box(variable).fill(str(text))
        self.tab.keyboard.press("Enter")

    def bars(self):
        found = {}
        for variable, state, probability in self.tab.evaluate(_READ_STATES):
            assert state not in found.setdefault(variable, {})
            found[variable][state] = probability
        return found

    def numbers(self):
        rows = self.tab.evaluate(_READ_NUMBERS)
        return {row.pop("variable"): {key: float(text) for key, text in row.items()} for row in rows}

    def errors(self):
        read = "cards => cards.map(({dataset}) => [dataset.node, Number(dataset.stderr)])"
        return dict(self.tab.locator(".card").evaluate_all(read))

    def findings(self):
        return self.tab.locator("#findings li > span").all_text_contents()

    def ranking(self, name):
        self.tab.wait_for_selector('#advice[aria-busy="false"]', state="attached")
        return dict(self.tab.evaluate(_READ_RANKING, name))

    def cards(self, selector=""):
        cards = self.tab.locator(f".card{selector}:visible")
        return set(cards.evaluate_all("cards => cards.map(card => card.dataset.node)"))

    def text(self, selector):
        return self.tab.text_content(selector)


@pytest.fixture(scope="package")
def tab():
    """Playwright runs an event loop in this thread, so it is stopped before other folders' tests."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=OFFLINE.split())
        yield browser.new_page()
        browser.close()


@pytest.fixture(scope="package")
def _reader(tab, tmp_path_factory):
    return Reader(tab, tmp_path_factory.mktemp("pages"))


@pytest.fixture
def reader(_reader):
    _reader.trouble.clear()
    _reader.tab.set_viewport_size({"width": 1000, "height": 640})
    _reader.tab.emulate_media(media="screen")
    yield _reader
    assert _reader.trouble == []
