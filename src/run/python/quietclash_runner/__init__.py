"""Runs a project's code for quietclash. It imports little, since it starts on every check."""

from __future__ import annotations

import sys

OLDEST = (3, 10)


def set_path(roots: list[str], sites: list[str], *, use_system: bool) -> None:
    """Puts packages on the path without reading their .pth files, which may lead back to the checkout."""
    import site

    version = f"python{sys.version_info[0]}.{sys.version_info[1]}"
    installed = [folder for folder in sites if f"/{version}/" in folder or f"/{version}t/" in folder]
    standard = [folder for folder in sys.path if folder and folder not in roots + sites]
    sys.path[:] = standard + list(dict.fromkeys(roots)) + installed + (site.getsitepackages() if use_system else [])
