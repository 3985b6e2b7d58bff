"""Drives headless Chromium, through the DevTools protocol on a pipe."""

import contextlib
import json
import os
import signal
import sys
import tempfile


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

    def open(self, address, width, height):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=width < 600,
        )
        self.call("Page.navigate", url="about:blank")
        while self.value("location.href") != "about:blank":
            pass
        self.call("Page.navigate", url=address)
        while self.value("location.href + document.readyState") != address + "complete":
            pass


@contextlib.contextmanager
def chromium():
    signal.alarm(300)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            yield browser
        finally:
            os.close(browser.output)  # which ends it
            os.waitpid(browser.pid, 0)
