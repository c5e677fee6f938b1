"""Imports each workflow through the real n8n editor, and saves its picture in docs/pictures.

It needs Chromium on PATH, and what scripts/components installs. From the project's root:
    .venv/bin/uv run --no-project --with playwright --with pillow python -m scripts.pictures
Name some workflows after that, such as `steps`, to take only theirs.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from tests.support.real import components
from tests.support.waiting import free_ports

ROOT = Path(__file__).parents[1]
_QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
_OWNER = {"email": "owner@example.invalid", "firstName": "Ratchet", "lastName": "Docs"}
_CREDENTIALS = [
    {
        "id": f"ratchet{name.title()}",
        "name": f"Ratchet {name}",
        "type": "httpHeaderAuth",
        "data": {"name": "Authorization", "value": "none"},
    }
    for name in ("services", "forge", "Slack")
]


def photograph(page: Page, workflow: Path) -> Image.Image:
    page.goto("/workflow/new")
    page.locator("[data-test-id=canvas-wrapper]").wait_for()
    page.locator("[data-test-id=workflow-import-input]").set_input_files(workflow)
    nodes = page.locator(".vue-flow__node")
    nodes.nth(len(json.loads(workflow.read_text())["nodes"]) - 1).wait_for()
    page.wait_for_timeout(3000)
    page.locator("[data-test-id=canvas-wrapper]").click(position={"x": 5, "y": 200})
    page.keyboard.press("1")  # Zoom to fit.
    page.wait_for_timeout(3000)
    boxes = [box for node in nodes.all() if (box := node.bounding_box())]
    left, top = (min(box[axis] for box in boxes) - 16 for axis in "xy")
    right = max(box["x"] + box["width"] for box in boxes) + 16
    bottom = max(box["y"] + box["height"] for box in boxes) + 16
    shot = Image.open(io.BytesIO(page.screenshot()))
    return shot.crop((left, top, right, bottom)).convert("RGB").quantize(64)


def main() -> None:
    port, pictures = free_ports(2), ROOT / "docs/pictures"
    url = f"http://127.0.0.1:{port}"
    pictures.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        env = (
            os.environ
            | components.n8n_environment(folder, port)
            | {"N8N_SECURE_COOKIE": "false", "N8N_PERSONALIZATION_ENABLED": "false"}
        )
        (file := folder / "credentials.json").write_text(json.dumps(_CREDENTIALS))
        subprocess.run(
            [components.N8N, "import:credentials", f"--input={file}"], env=env, check=True
        )

        def is_ready() -> bool:
            return httpx.get(f"{url}/rest/settings", timeout=60).text.startswith('{"data"')

        with components.server([components.N8N, "start"], folder / "log", is_ready, env=env):
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=_QUIET.split()
            )
            context = browser.new_context(base_url=url, viewport={"width": 2000, "height": 1200})
            context.set_default_timeout(120_000)
            context.route(lambda address: not address.startswith(url), lambda route: route.abort())
            context.request.post(
                "/rest/owner/setup", data=_OWNER | {"password": "Only-for-pictures-1"}
            )
            named = [ROOT / f"n8n/{name}.json" for name in sys.argv[1:]]
            for workflow in named or sorted(ROOT.glob("n8n/*.json")):
                with context.new_page() as page:
                    photograph(page, workflow).save(
                        pictures / f"{workflow.stem}.png", optimize=True
                    )


if __name__ == "__main__":
    main()
