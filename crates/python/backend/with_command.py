"""Maturin's build backend, with the `theriac` command added to each wheel.

Maturin builds either a module or a binary. An entry point in Python would start an interpreter for
every file that `theriac cc` compiles, so the wheel carries the native binary as a script instead.
"""

import argparse
import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    build_editable,
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

# Maturin warns of any backend but its own, even one that calls it.
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"

# Maturin copies a folder that is named after the module into the wheel.
DATA = Path("theriac._native.data")


def build_command(config_settings: Mapping[str, Any] | None) -> str:
    """Builds the binary with the module's profile and target, and returns its path."""
    config = maturin.get_config()
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", default=config["profile"])
    parser.add_argument("--target")
    options, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(config_settings))
    cargo = ["cargo", "build", "--bin=theriac", f"--profile={options.profile}"]
    # With both packages selected, the binary and the module share their compiled dependencies.
    cargo += ["--package=theriac", "--package=theriac-python"]
    cargo += [f"--manifest-path={config.get('manifest-path', 'Cargo.toml')}"]
    cargo += [f"--target={options.target}"] if options.target else []
    cargo += ["--message-format=json-render-diagnostics"]
    lines = subprocess.run(cargo, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    (binary,) = filter(None, (json.loads(line).get("executable") for line in lines))
    return str(binary)


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    binary = build_command(config_settings)
    (DATA / "scripts").mkdir(parents=True, exist_ok=True)
    try:
        shutil.copy(binary, DATA / "scripts")
        return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)
    finally:
        shutil.rmtree(DATA)
