"""Certificates for tests, made with openssl."""

import subprocess
import sys
from pathlib import Path

_NEW = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]


def _make(stem: Path, *options: str | Path) -> tuple[Path, Path]:
    cert, key = stem.with_suffix(".crt"), stem.with_suffix(".key")
    openssl = Path(sys.executable).with_name("openssl")
    files: list[str | Path] = ["-subj", f"/CN={stem.name}", "-out", cert, "-keyout", key]
    subprocess.run([openssl, *_NEW, *files, *options], check=True, capture_output=True)
    return cert, key


class Authority:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        usage = "keyUsage=critical,keyCertSign"  # Python trusts no authority without it.
        self.cert, self._key = _make(folder / folder.name, "-addext", usage)

    def issue(self, name: str, hosts: str = "DNS:localhost,IP:127.0.0.1") -> tuple[Path, Path]:
        """The files of a certificate and its key. Issuing a name again replaces them."""
        signer: list[str | Path] = ["-CA", self.cert, "-CAkey", self._key]
        limits = ["-addext", f"subjectAltName={hosts}", "-addext", "basicConstraints=CA:FALSE"]
        return _make(self.cert.with_name(name), *signer, *limits)
