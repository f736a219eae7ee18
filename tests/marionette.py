"""Drives a stock Firefox by its own remote protocol. Playwright needs a patched build, and Selenium a driver."""

import base64
import json
import socket
import subprocess
import time
from contextlib import contextmanager

PATIENCE_S = 90
PREFERENCES = {
    "marionette.port": 0,
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    # Whatever Firefox would fetch for itself is looked up nowhere.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}


def _awaited(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Firefox never reached: {what}"
        time.sleep(0.1)
    return result


class Firefox:
    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._receive()  # its greeting
        self.command("NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def command(self, name, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result.get("value") if isinstance(result, dict) else result

    def evaluate(self, expression):
        return self.command("ExecuteScript", script=f"return {expression}", args=[])

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(one => one.innerText)")

    def wait_for(self, selector):
        """The element's id, once it is shown."""
        shown = f"[...document.querySelectorAll({json.dumps(selector)})].find(one => one.checkVisibility())"
        (element,) = _awaited(lambda: self.evaluate(shown), selector).values()
        return element

    def click(self, selector):
        self.command("ElementClick", id=self.wait_for(selector))

    def type(self, selector, text):
        """Into a file input, `text` is a path."""
        (element,) = self.command("FindElement", using="css selector", value=selector).values()
        self.command("ElementSendKeys", id=element, text=str(text))

    def print_a4(self):
        return base64.b64decode(self.command("Print", page={"width": 21.0, "height": 29.7}, shrinkToFit=False))


@contextmanager
def start_firefox(program, profile):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            port = _awaited(lambda: port_file.exists() and port_file.read_text(), "its remote port")
            with socket.create_connection(("127.0.0.1", int(port)), PATIENCE_S) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()
