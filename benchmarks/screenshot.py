"""Takes the README's screenshot of the demo: python -m benchmarks.screenshot"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.browser import chromium, wait_until_drawn

_REPOSITORY = Path(__file__).parent.parent
DEMO = [sys.executable, str(_REPOSITORY / "examples" / "demo.py")]


class Demo(NamedTuple):
    url: str
    output: str


@contextmanager
def running_demo() -> Iterator[Demo]:
    with subprocess.Popen([*DEMO, "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            output = ""
            for line in process.stdout:
                output += line
                if line.startswith("Dashboard: "):
                    break
            else:
                raise RuntimeError(f"the demo stopped early:\n{output}")
            yield Demo(line.split()[1].rstrip("/"), output)
        finally:
            process.terminate()
            process.communicate()


def main() -> None:
    with running_demo() as demo, chromium() as browser:
        page = browser.new_page(viewport={"width": 1360, "height": 600}, device_scale_factor=1.5)
        page.goto(f"{demo.url}/monitors/house?node=Alarm")
        wait_until_drawn(page)
        height = page.evaluate("document.documentElement.scrollHeight")
        page.set_viewport_size({"width": 1360, "height": height})
        page.screenshot(path=_REPOSITORY / "docs" / "images" / "dashboard.png")


if __name__ == "__main__":
    main()
