"""Opens a report's page in Chromium, and sorts and filters a table."""

import sys
from pathlib import Path

from devtools import chromium

TABLE = """[...document.querySelectorAll("table")].find(
    table => table.tHead.textContent.includes("of peak"))"""
COLUMN = f"""[...{TABLE}.tHead.lastElementChild.cells].find(cell => cell.textContent == "time")"""
UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}


def visible(browser, column):
    return browser.value(
        f"[...{TABLE}.tBodies[0].rows].filter(row => row.offsetParent)"
        f".map(row => row.cells[{column}].textContent)"
    )


def times_after_a_click(browser):
    browser.value(f"{COLUMN}.querySelector('button').click()")
    cells = [cell.split() for cell in visible(browser, f"{COLUMN}.cellIndex")]
    assert len({unit for _, unit in cells}) > 1, cells
    return [float(number) * UNITS[unit] for number, unit in cells]


def check(browser, page):
    for domain in ("Page", "Runtime", "Log", "Network"):
        browser.call(f"{domain}.enable")
    browser.open(page, 390, 800)
    browser.value("dispatchEvent(new Event('beforeprint'))")  # opens every fold
    assert browser.value("[...document.images].every(image => image.naturalWidth > 0)")

    rising = times_after_a_click(browser)
    assert rising == sorted(rising), rising
    assert times_after_a_click(browser) == rising[::-1]

    browser.value(f"{TABLE}.parentElement.previousElementSibling.focus()")
    browser.call("Input.insertText", text="VECTOR acc32")
    assert visible(browser, 0) == ['GEMM 2048x1x2048 "vector"'], visible(browser, 0)

    for method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
        assert not browser.seen(method), browser.seen(method)
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [page], requests


with chromium() as started:
    check(started, Path(sys.argv[1]).resolve().as_uri())
