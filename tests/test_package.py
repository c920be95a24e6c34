"""The package as it is shipped."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_plays_outside_the_checkout_without_torch(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    build = ["wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, ROOT]
    subprocess.run([*pip, *build], check=True)
    [wheel] = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "surprise_plugins/outputs/websocket/page/index.html" in names
    assert {"surprise_live/py.typed", "surprise_plugins/py.typed"} <= set(names)

    site = tmp_path / "site"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    (site / "torch.py").write_text("raise SystemExit('playing imported torch')")
    script = "import surprise_live.cli as cli; print(cli.__file__, flush=True); cli.main()"
    listeners = [f"--listen={name}" for name in ("key", "familiarity", "consonance", "style")]
    output = subprocess.check_output(
        [sys.executable, "-c", script, "demo", "--speed", "200", "--port", "0", *listeners],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        text=True,
    )
    assert output.startswith(str(site))
    assert output.count("next: ") == 60
