"""Creates the working directory and the environment in which the manual's examples run."""

import os
import shutil
import sys
from pathlib import Path

from blocks import CHECKOUT

BIN_DIRECTORY = Path(os.environ["MILLRACE_BIN_DIR"])

# Runs the batch script synchronously and ignores Slurm's options, which tests/cluster covers.
SBATCH_MOCK = """#!/bin/bash
until [[ $1 == *.sbatch ]]; do shift || exit; done
bash "$@" >&2 && echo "Submitted batch job 1"
"""


def create_workspace(directory: Path) -> dict[str, str]:
    """Fills the empty `directory` so that it serves both as the checkout and as the tutorial's
    working directory. Returns the environment for commands that run in it."""
    shutil.copytree(CHECKOUT / "docs/data", directory, dirs_exist_ok=True)
    links = {
        "build/bin": BIN_DIRECTORY,
        "docs": CHECKOUT / "docs",
        "slurm": CHECKOUT / "slurm",
        "project/build/count": BIN_DIRECTORY / "tests/docs_count",
    }
    for name, target in links.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).symlink_to(target)

    commands = directory / "commands"
    commands.mkdir()
    scripts = {"sbatch": SBATCH_MOCK, "python3": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'}
    for name, script in scripts.items():
        (commands / name).write_text(script)
        (commands / name).chmod(0o755)
    path = f"{commands}:{BIN_DIRECTORY}:{BIN_DIRECTORY}/examples:{os.environ['PATH']}"
    return {**os.environ, "PATH": path}
