"""What every page must pass, as text and in a real browser."""

import shutil

import html5lib
import pytest

# Everything that reaches past the page's edge, or past its own box.
CLIPPED = """[...document.querySelectorAll('body *:not(svg *)')].filter(each =>
    each.getBoundingClientRect().right > document.documentElement.clientWidth + 1
    || (each.clientWidth && each.scrollWidth > each.clientWidth + 1)
).map(each => each.outerHTML.slice(0, 80))"""
# Each picture's printed size over its true size. The page has 125 pixels an inch, and CSS 96.
SCALES = """Object.fromEntries([...document.querySelectorAll('figure[id] > img')].map(each => [
    each.parentNode.id, 125 / 96 *
    Math.min(each.width / each.getAttribute('width'), each.height / each.getAttribute('height'))
]))"""
CONTRAST = {"runOnly": ["color-contrast"], "resultTypes": ["violations", "incomplete"]}


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def _check_markup(markup):
    tree = html5lib.HTMLParser(strict=True, namespaceHTMLElements=False).parse(markup)
    ids = [each.get("id") for each in tree.iter() if each.get("id")]
    assert len(ids) == len(set(ids))
    links = {each.get(key) for each in tree.iter() for key in ("href", "src")} - {None}
    assert {link for link in links if not link.startswith("data:")} <= {f"#{id}" for id in ids}
    for row in tree.findall(".//table[@id='claims']/tbody/tr"):
        assert row.find(".//*[@class='source']").text.startswith(("The paper's", "Our"))
        if row.find(".//*[@class='verdict undecided']") is not None:
            assert row.find(".//*[@class='reason']") is not None, row[0].text


def _check_in_browser(tab):
    from axe_playwright_python.sync_playwright import Axe

    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 688, "height": 1000})  # A4, less the margins
    assert tab.evaluate("[...document.images].every(each => each.checkVisibility())")
    assert tab.evaluate(CLIPPED) == []
    assert {
        name: scale for name, scale in tab.evaluate(SCALES).items() if not 0.8 < scale < 1.05
    } == {}
    tab.emulate_media(media="screen")
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for width in (390, 760, 1280):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate(CLIPPED) == [], width
    contrast = Axe().run(tab, options=CONTRAST)
    assert contrast.response["passes"]
    assert not contrast.violations_count, contrast.generate_report()


@pytest.fixture
def check_page(request):
    """Check a page as one who got it without its folder. Without a browser, the rest is skipped."""

    def check(file):
        _check_markup(markup := file.read_text(encoding="utf-8"))
        with request.getfixturevalue("browser").new_page() as tab:
            tab.set_content(markup)
            _check_in_browser(tab)

    return check
