"""Run a script in a real Blender window on a virtual screen, with simulated mouse and keys.

The script defines a generator, `script(window)`: see `driver.Window`. The Blender is the one that $BLENDER names,
or else Debian's, in the root folder $BLENDER_ROOT, which is made on first use. That takes 2 GB and root's rights.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT = 1400, 1000

# The mounts belong to this one process, and go with it.
ENTER_ROOT = """
root=$1; shift
while [ "$1" != -- ]; do mkdir -p "$root$1" && mount --rbind "$1" "$root$1" || exit; shift; done; shift
exec chroot "$root" "$@"
"""


def debian_blender(root: Path, folders: list[Path]) -> list[str]:
    """The command for the Blender in `root`, from which `folders` can be seen."""
    if not (root / "usr/bin/blender").exists():
        subprocess.run(["debootstrap", "--variant=minbase", "trixie", root], check=True)
        packages = ["blender", "python3-numpy", "libgl1-mesa-dri"]
        subprocess.run(["chroot", root, "apt-get", "install", "-qy", "--no-install-recommends", *packages], check=True)
    seen = ["/proc", "/dev", tempfile.gettempdir(), *map(str, folders)]
    return ["unshare", "--mount", "sh", "-c", ENTER_ROOT, "sh", str(root), *seen, "--", "blender"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.window", description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("--out", type=Path, default=Path("out/window"), help="the folder for screenshots")
    parser.add_argument("--timeout", type=int, default=300, help="seconds")
    options = parser.parse_args()
    script, out, packages = options.script.resolve(), options.out.resolve(), Path(sysconfig.get_path("purelib"))
    out.mkdir(parents=True, exist_ok=True)
    root = Path(os.environ.get("BLENDER_ROOT") or CHECKOUT / "build/blender-root")
    folders = [CHECKOUT, script.parent, out, packages]
    blender = [os.environ["BLENDER"]] if os.environ.get("BLENDER") else debian_blender(root, folders)
    flags = f"--factory-startup --enable-event-simulate -noaudio --window-geometry 0 0 {WIDTH} {HEIGHT}".split()
    inside = ["--python", str(Path(__file__).with_name("driver.py")), "--", *map(str, (script, out, packages))]
    with tempfile.TemporaryDirectory() as profile:
        screen = ["xvfb-run", "--auto-servernum", f"--server-args=-screen 0 {WIDTH}x{HEIGHT}x24 -fbdir {profile}"]
        command = [*screen, "timeout", str(options.timeout), *blender, *flags, *inside]
        return subprocess.run(command, env=os.environ | {"BLENDER_USER_RESOURCES": profile}).returncode


if __name__ == "__main__":
    sys.exit(main())
