"""Opens a report in headless Chromium and uses it, through the DevTools protocol on a pipe."""

import json
import os
import signal
import sys
import tempfile
from pathlib import Path

TABLE = """[...document.querySelectorAll("table")].find(
    table => table.tHead.textContent.includes("of peak"))"""
COLUMN = f"""[...{TABLE}.tHead.lastElementChild.cells].find(cell => cell.textContent == "time")"""
UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}


class Browser:
    def __init__(self, profile):
        their_input, ours_out = os.pipe()
        ours_in, their_output = os.pipe()
        arguments = "chromium --headless --no-sandbox --remote-debugging-pipe --no-first-run"
        # The browser's own services must not reach for a network either.
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        self.pid = os.posix_spawnp(
            "chromium",
            [*arguments.split(), *offline, f"--user-data-dir={profile}"],
            os.environ,
            file_actions=[
                (os.POSIX_SPAWN_DUP2, os.dup(their_input), 3),
                (os.POSIX_SPAWN_DUP2, their_output, 4),
                (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
            ],
        )
        os.close(their_output)
        self.input, self.output = ours_in, ours_out
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def receive(self):
        while b"\0" not in self.unread:
            self.unread += os.read(self.input, 1 << 16) or sys.exit("Chromium has gone")
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        os.write(self.output, json.dumps(request).encode() + b"\0")
        while self.receive().get("id") != self.calls:
            pass
        return self.events[-1]["result"]

    def value(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]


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
    browser.call(
        "Emulation.setDeviceMetricsOverride",
        width=390,
        height=800,
        deviceScaleFactor=1,
        mobile=True,
    )
    browser.call("Page.navigate", url=page)
    while browser.value("location.href + document.readyState") != page + "complete":
        pass
    browser.value("dispatchEvent(new Event('beforeprint'))")  # opens every fold
    assert browser.value("document.documentElement.scrollWidth") <= 390, "too wide for a phone"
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


def main():
    signal.alarm(300)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            check(browser, Path(sys.argv[1]).resolve().as_uri())
        finally:
            os.close(browser.output)  # which ends it
            os.waitpid(browser.pid, 0)


main()
