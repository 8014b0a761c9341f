"""Lets pip build the package (PEP 517). It needs make and a C compiler, and downloads nothing."""

from __future__ import annotations

import base64
import hashlib
import io
import os
import re
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path


def _version() -> str:
    return str(re.findall(r'PERFRT_VERSION "(.*)"', Path("base/version.h").read_text())[0])


def _metadata() -> bytes:
    return (
        f"Metadata-Version: 2.1\nName: perfrt\nVersion: {_version()}\n"
        "Summary: Region markers for perfrt, and its reports as tables\nRequires-Python: >=3.9\n"
    ).encode()


def _make(build: str, target: str) -> None:
    jobs = min(len(os.sched_getaffinity(0)), 8)
    subprocess.run(["make", "-s", f"-j{jobs}", f"BUILD={build}", target], check=True)


def _record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory() as build:
        _make(build, "python")
        package = Path(build, "lib/python3/dist-packages/perfrt")
        files = {f"perfrt/{path.name}": path.read_bytes() for path in sorted(package.iterdir())}

    tag = "py3-none-" + re.sub("[-.]", "_", sysconfig.get_platform())
    info = f"perfrt-{_version()}.dist-info"
    files[f"{info}/METADATA"] = _metadata()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: perfrt\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    record = "".join(_record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()

    name = f"perfrt-{_version()}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem = f"perfrt-{_version()}"
    name = f"{stem}.tar.gz"
    with tempfile.TemporaryDirectory() as build:
        _make(build, "dist")
        with tarfile.open(Path(build, name)) as sources:
            with tarfile.open(Path(sdist_directory, name), "w:gz") as sdist:
                for member in sources:
                    sdist.addfile(member, sources.extractfile(member) if member.isfile() else None)
                entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
                entry.size = len(_metadata())
                sdist.addfile(entry, io.BytesIO(_metadata()))
    return name
