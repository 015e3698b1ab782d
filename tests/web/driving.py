"""The real command as a server, and the page as a person works it. Nothing here waits on time."""

import http.client
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

import curvewright

PATIENCE = 180  # seconds; only a failure waits this long
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
EXAMPLES = Path(curvewright.__file__).parent / "web" / "examples"


class Server:
    def __init__(self, *arguments, port=0):
        command = [sys.executable, "-m", "curvewright", "serve", "--no-browser", "--port", port]
        self.process = subprocess.Popen(
            [*map(str, [*command, *arguments])], stdout=subprocess.PIPE, text=True
        )
        self.address = re.search(r"http\S+", self.process.stdout.readline())[0]
        self.port = urlsplit(self.address).port

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate()

    def connection(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def send(self, path, body=None, method="POST", **headers):
        """The response, with its body as `content`."""
        connection = self.connection()
        try:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path, body, named)
            response = connection.getresponse()
            response.content = response.read()
            return response
        finally:
            connection.close()

    def upload(self, content):
        return {"id": json.loads(self.send("/api/upload", content).content)["id"]}

    def ask(self, question, **parts):
        return self.send("/api/ask", json.dumps({"question": question, **parts}))


def launch_browser(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


class Bench:
    """`faults` are uncaught errors, and requests that leave the page's own server."""

    def __init__(self, page):
        self.page, self.faults = page, []
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("request", self._check)

    def _check(self, request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            self.faults.append(request.url)

    def __call__(self, selector):
        return self.page.locator(selector)

    def settle(self):
        expect(self("#bench")).to_be_visible()
        expect(self("[aria-busy=true]")).to_have_count(0)

    def example(self, title):
        self.page.get_by_role("button", name=title).click()
        self.settle()

    def choose_file(self, name, content):
        with self.page.expect_file_chooser() as chooser:
            self("#choose").click()
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})
        self.settle()

    def fill(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)
        self.settle()

    def select(self, selector, label):
        self(selector).select_option(label=label)
        self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        self.settle()

    def parameters(self):
        return {name.split("\n")[0]: value for name, value, *_ in self.rows("#parameters")}

    def rows(self, selector):
        script = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
        return self(f"{selector} tbody tr").evaluate_all(script)

    def drawn(self):
        """The traces of the main panel."""
        return [t for t in self("#plot").evaluate("plot => plot.data") if t.get("yaxis") == "y"]

    def hollow(self):
        traces = [t for t in self.drawn() if "open" in t.get("marker", {}).get("symbol", "")]
        return [row for trace in traces for row in trace["customdata"]]

    def click_point(self, x, y):
        place = self("#plot").evaluate(
            """(plot, [x, y]) => {
                const { xaxis, yaxis } = plot._fullLayout, box = plot.getBoundingClientRect();
                return [box.x + xaxis._offset + xaxis.d2p(x), box.y + yaxis._offset + yaxis.d2p(y)];
            }""",
            [float(x), float(y)],
        )
        before = self("#left-out").inner_text()
        self.page.mouse.move(*place)
        expect(self("#plot.pointing")).to_be_visible()
        self.page.mouse.click(*place)
        expect(self("#left-out")).not_to_have_text(before)
        self.settle()

    def download(self, file):
        if not self("#downloads").is_visible():
            self("#download").click()
        with self.page.expect_download() as started:
            self(f'#downloads [data-file="{file}"]').click()
        return started.value.path()
