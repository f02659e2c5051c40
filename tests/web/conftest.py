import io
import os
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect

PATIENCE = 300_000  # milliseconds
RUN = "import sys; from manikin.cli.main import main; sys.exit(main())"


@dataclass
class Server:
    process: subprocess.Popen
    temporary: Path

    def link(self):
        """The next one that it prints."""
        return next(line for line in self.process.stdout if "http://" in line).split()[-1]

    def finish(self):
        """Its exit status, and all that it printed after the last link."""
        return self.process.wait(120), self.process.stdout.read()


@pytest.fixture(scope="module")
def start_server():
    """Runs `manikin ui` with a temporary folder of its own."""
    started = []

    def start(temporary, *flags):
        process = subprocess.Popen(
            [sys.executable, "-c", RUN, "ui", "--no-browser", *flags],
            env=os.environ | {"TMPDIR": str(temporary)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        started.append(process)
        return Server(process, temporary)

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def server(start_server, tmp_path_factory):
    return start_server(tmp_path_factory.mktemp("server"), "--max-upload", "1")


class Analyst:
    def __init__(self, page):
        self.page = page

    def begin(self, task):
        with self.page.expect_navigation():
            self.page.locator("nav").get_by_text(task).press("Enter")

    def give(self, field, path):
        zone = self.page.locator(f"[data-field={field}]")
        zone.locator("input").nth(int(path.is_dir())).set_input_files(path)
        expect(zone.locator("output")).to_contain_text(path.name)

    def press(self, button):
        """By keyboard, and on to the next screen."""
        with self.page.expect_navigation():
            self.page.locator(".actions").get_by_text(button, exact=True).press("Enter")

    def refusal(self):
        self.page.locator("button.main").press("Enter")
        expect(self.page.get_by_role("alert")).to_be_focused()
        return self.page.get_by_role("alert").inner_text()

    def verdict(self):
        return self.page.locator(".verdict strong").inner_text()

    def download(self, link):
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=link).press("Enter")
        return download.value.path().read_bytes()

    def release(self):
        packed = zipfile.ZipFile(io.BytesIO(self.download("Download the release")))
        return {name: packed.read(name) for name in packed.namelist() if name[-1] != "/"}

    def can_get(self, name):
        return self.page.request.get(f"{self.page.url}/files/{name}").ok

    def read_report(self):
        with self.page.context.expect_page() as opened:
            self.page.get_by_role("link", name="Read the report").press("Enter")
        with opened.value as report:
            report.wait_for_load_state()
            return report.locator("body").text_content()


@pytest.fixture
def analyst(browser, server):
    """No visit may raise an error, break the content policy, or ask for another address."""
    link, faults, context = server.link(), [], browser.new_context()
    home = link.partition("?")[0]
    context.set_default_timeout(PATIENCE)
    expect.set_options(timeout=PATIENCE)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("dialog", lambda dialog: faults.append(dialog.dismiss() or dialog.message))
    context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    context.on("request", lambda asked: asked.url.startswith(home) or faults.append(asked.url))
    page = context.new_page()
    page.goto(link)
    assert page.url == home
    yield Analyst(page)
    context.close()
    assert not faults
