"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

import base64
import json
import os
import select
import shutil
import signal
import subprocess

from cluster import PATIENCE, wait_until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--remote-debugging-pipe",
    "--no-proxy-server",
]
NO_NAMES = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


class Browser:
    """One tab. `heard` has the protocol's events, such as requests and exceptions."""

    def __init__(self, folder, width=1440, height=950):
        flags = [*FLAGS, NO_NAMES, f"--user-data-dir={folder}/profile"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={"PATH": os.environ["PATH"], "HOME": str(folder), "TZ": "UTC"},
            start_new_session=True,
        )
        self.unread, self.heard, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        with self.process:
            os.killpg(self.process.pid, signal.SIGKILL)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            piece = self.process.stdout.read(1 << 20)
            assert piece, "Chromium has ended"
            self.unread += piece
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **parameters):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.calls:
            self.heard.append(answer)
        return answer.get("result", {})

    def events(self, method):
        return [event["params"] for event in self.heard if event.get("method") == method]

    def value(self, expression):
        """None if it fails, as it may while a page loads."""
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        return answer.get("result", {}).get("value")

    def text(self, selector):
        """What is shown there."""
        element = f"document.querySelector({selector!r})"
        return self.value(f"{element}.checkVisibility() ? {element}.innerText : ''") or ""

    def wait_text(self, selector, text):
        wait_until(lambda: text in self.text(selector), f"{text!r} in {selector}")
        return self.text(selector)

    def point(self, selector, x=0.5, y=0.5, click=False):
        """At those fractions of an element's width and height."""
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        at = {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **at)
        for kind in ("mousePressed", "mouseReleased") if click else ():
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)

    def sign_in(self, url, token):
        self.call("Page.navigate", url=url)
        self.wait_text("#sign-in", "berth api-token")
        self.call("Input.insertText", text=token)
        self.point("#sign-in button", click=True)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
