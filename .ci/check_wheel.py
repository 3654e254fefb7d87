"""Install the project as a stranger would: no extras, away from the checkout, read-only.

Takes what pip should install, such as a git URL. By default it builds the wheel.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

EXTRAS = {"run ppo": "baselines", "run --cluster x": "cluster", "tune reinforce": "tune"}


def main(folder: Path, source: str | Path | None) -> None:
    venv.create(folder / "venv", with_pip=True)
    scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pip = [scripts / "python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
    if source is None:
        checkout = Path(__file__).resolve().parents[1]
        subprocess.run([*pip, "wheel", "--no-deps", "-w", folder, checkout], check=True)
        source = next(folder.glob("*.whl"))
    subprocess.run([*pip, "install", "--no-compile", source], check=True)
    # A file in the place of each cache folder shuts out even root, whom permissions would not.
    for package in ("agents", "gridrobot_env", "gridrobot_lab"):
        for module in next(folder.rglob(f"site-packages/{package}")).rglob("__init__.py"):
            (module.parent / "__pycache__").touch()

    def gridrobot(arguments: str) -> subprocess.CompletedProcess[str]:
        env = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
        command = [scripts / "gridrobot", *arguments.split()]
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)

    done = gridrobot("run --lives 20 --out out")
    print(done.stdout)
    if done.returncode or not (folder / "out" / "report.html").exists():
        sys.exit(f"The main job failed:\n{done.stderr}")
    for arguments, extra in EXTRAS.items():
        if f"[{extra}]" not in (errors := gridrobot(arguments).stderr):
            sys.exit(f"'{arguments}' does not name the extra {extra}:\n{errors}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), sys.argv[1] if len(sys.argv) > 1 else None)
