"""Firefox, driven over WebDriver BiDi. Playwright can drive only its own patched build."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.support import PATIENCE, eventually, needs

# It can look up no name, and does not try to.
_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.enabled": False,
    "browser.region.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}


class Firefox:
    def __init__(self, socket):
        self.errors = []
        self._socket, self._numbers = socket, count()
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._tab = self._ask("browsingContext.create", type="tab")["context"]
        size = {"width": 480, "height": 320}
        self._ask("browsingContext.setViewport", context=self._tab, viewport=size)

    def goto(self, url):
        self._ask("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, expression):
        """The value of an expression that gives a string, number or boolean."""
        target = {"context": self._tab}
        reply = self._ask(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return reply["result"].get("value")

    def text_content(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).textContent")

    def keys(self, down="", up=""):
        actions = [{"type": "keyDown", "value": key} for key in down]
        actions += [{"type": "keyUp", "value": key} for key in up]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self._ask("input.performActions", context=self._tab, actions=[keyboard])

    def _ask(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(PATIENCE))).get("id") != number:
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def firefox(profile, **environment):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    needs(program, "Firefox is not installed")
    profile.mkdir()
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(to)});" for name, to in _OFFLINE.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--no-remote", "--remote-debugging-port=0", "--profile"]
    environment = os.environ | {"HOME": str(profile)} | environment
    with subprocess.Popen([*command, profile], env=environment) as process:
        try:
            notice = profile / "WebDriverBiDiServer.json"
            server = json.loads(eventually(lambda: notice.exists() and notice.read_text()))
            url = f"ws://127.0.0.1:{server['ws_port']}/session"
            with connect(url, proxy=None, open_timeout=PATIENCE) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
