import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

# A GPU adds up in no fixed order, and tests compare seeded runs byte for byte.
os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(scope="session")
def program():
    """Finds a program that a test needs. CI installs them all, so there it may not skip."""

    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(autouse=True, scope="session")
def _checkpoints_stay_out_of_the_home_folder(tmp_path_factory):
    os.environ["MANIKIN_CHECKPOINTS"] = str(tmp_path_factory.mktemp("checkpoints"))
