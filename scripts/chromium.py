"""Drives headless Chromium through chromedriver, for the scripts that test our pages.

    with Browser() as browser:
        page = browser.open("http://127.0.0.1:8080/")
        page.click("#north")
        page.wait("document.querySelector('#room').textContent == arguments[0]", "Market")
        page.screenshot("market.png")

The pages of one Browser are tabs that share their storage. Another Browser is another person.
"""

import base64
import contextlib
import functools
import http.server
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
import urllib.error
import urllib.request

PATIENCE = 60  # seconds; only a failing test waits this long
LEFT, UP, RIGHT, DOWN, ENTER = "\ue012", "\ue013", "\ue014", "\ue015", "\ue007"


def wait_until(condition, what):
    """Returns the first true result of `condition`, or fails, naming `what`."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return result


@contextlib.contextmanager
def serve(folder):
    """Serves a folder on a free loopback port, and yields its URL."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Quiet, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


class Browser:
    """One Chromium, with a fresh profile unless given the folder of an earlier one."""

    def __init__(self, width=1100, height=800, profile=None):
        with contextlib.ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            log = stack.enter_context(open(os.path.join(scratch, "driver.log"), "w+"))
            driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=log, stderr=log)
            stack.callback(driver.wait)
            stack.callback(driver.terminate)

            def port():
                with open(log.name) as text:
                    return re.search(r"successfully on port (\d+)\.", text.read())

            self._url = f"http://127.0.0.1:{wait_until(port, 'chromedriver')[1]}/session"
            flags = [
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--disable-dev-shm-usage",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--hide-scrollbars",
                f"--window-size={width},{height}",
                f"--user-data-dir={profile or os.path.join(scratch, 'profile')}",
            ]
            if hasattr(os, "geteuid") and os.geteuid() == 0:
                flags.append("--no-sandbox")  # Chromium does not start as root without it
            wanted = {
                "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
                "goog:loggingPrefs": {"browser": "SEVERE"},
            }
            session = self.call("POST", "", capabilities={"alwaysMatch": wanted})
            self._url += "/" + session["sessionId"]
            stack.callback(self.call, "DELETE", "")
            # The first tab stays blank, so that closing a page never ends the session.
            self._blank = self._front = self.call("GET", "/window")
            self._cleanup = stack.pop_all()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def call(self, method, path, **body):
        """Sends one WebDriver command."""
        data = json.dumps(body).encode() if method == "POST" else None
        request = urllib.request.Request(self._url + path, data, method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(request, timeout=2 * PATIENCE) as response:
                return json.load(response)["value"]
        except urllib.error.HTTPError as error:
            raise RuntimeError(json.load(error)["value"]["message"]) from None

    def raise_tab(self, handle):
        """Brings a tab to the front, which hides the others."""
        if self._front != handle:
            self.call("POST", "/window", handle=handle)
            self._front = handle

    def open(self, url):
        """Opens `url` in a new tab."""
        self.raise_tab(self._blank)
        page = Page(self, self.call("POST", "/window/new", type="tab")["handle"])
        page.go(url)
        return page

    def errors(self):
        """Uncaught exceptions, failed requests and `console.error`s since the last call."""
        return [entry["message"] for entry in self.call("POST", "/se/log", type="browser")]


class Page:
    """One tab. Using it brings it to the front."""

    def __init__(self, browser, handle):
        self._browser, self._handle = browser, handle

    def _call(self, method, path, **body):
        self._browser.raise_tab(self._handle)
        return self._browser.call(method, path, **body)

    def _element(self, selector):
        found = self._call("POST", "/element", using="css selector", value=selector)
        return "/element/" + next(iter(found.values()))

    def go(self, url):
        self._call("POST", "/url", url=url)

    def reload(self):
        self._call("POST", "/refresh")

    def close(self):
        self._call("DELETE", "/window")

    def run(self, script, *arguments):
        """Runs the body of a JavaScript function, and returns its (awaited) result."""
        return self._call("POST", "/execute/sync", script=script, args=arguments)

    def wait(self, expression, *arguments):
        """Waits until a JavaScript expression is true, and returns its value."""
        what = f"{expression} with {arguments}"
        return wait_until(lambda: self.run(f"return {expression}", *arguments), what)

    def text(self, selector):
        """The visible text of an element."""
        return self._call("GET", self._element(selector) + "/text")

    def click(self, selector):
        self._call("POST", self._element(selector) + "/click")

    def type(self, selector, keys):
        """Presses keys in an element: text, or LEFT, UP, RIGHT, DOWN and ENTER."""
        self._call("POST", self._element(selector) + "/value", text=keys)

    def devtools(self, command, **parameters):
        """Sends one command of the DevTools protocol."""
        return self._call("POST", "/goog/cdp/execute", cmd=command, params=parameters)

    def screenshot(self, path):
        with open(path, "wb") as file:
            file.write(base64.b64decode(self._call("GET", "/screenshot")))
