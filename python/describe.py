"""Prints what `cargo xtask` needs to know about this interpreter, without importing a framework."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
import sysconfig
from importlib import metadata


def binaries_digest(distribution: metadata.Distribution) -> str:
    """Tells apart two builds that have one version, such as PyPI's and a site's own."""
    record = (distribution.read_text("RECORD") or "").splitlines()
    binaries = sorted(line for line in record if ".so" in line.split(",")[0][-8:])
    return hashlib.sha256("\n".join(binaries).encode()).hexdigest()[:12]


def packages() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for distribution in metadata.distributions():
        fields = distribution.metadata
        if "Name" not in fields:
            continue
        name = re.sub(r"[-_.]+", "-", fields["Name"]).lower()
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        is_framework = name.startswith(("torch", "tensorflow", "tf-nightly"))
        binaries = binaries_digest(distribution) if is_framework else ""
        # The first on the path is the one that is imported.
        found.setdefault(
            name, {"version": fields["Version"], "url": origin.get("url", ""), "binaries": binaries}
        )
    return found


def main() -> None:
    is_venv = sys.prefix != sys.base_prefix
    standard = {sysconfig.get_path("stdlib"), sysconfig.get_config_var("DESTSHARED")}
    description = {
        "version": sys.version_info[:2],
        "abi": sysconfig.get_config_var("SOABI"),
        "include": sysconfig.get_path("include"),
        "is_venv": is_venv,
        "prefix": sys.prefix,
        "base": os.path.realpath(sys.executable),
        "site": sysconfig.get_path("platlib"),
        "search_path": [path for path in sys.path if os.path.isdir(path) and path not in standard],
        "packages": packages() if is_venv else {},
    }
    json.dump(description, sys.stdout)


main()
