"""The Debian package holds a command that runs, and what Debian's policy asks of every package."""

import gzip
import os
import subprocess

from command import ROOT


def test_it_has_the_command_a_copyright_file_and_a_changelog(binary, tmp_path):
    uncompressed = os.environ | {"DPKG_DEB_COMPRESSOR_TYPE": "none"}
    subprocess.run([ROOT / "scripts/package", binary, tmp_path], check=True, env=uncompressed)
    (package,) = tmp_path.glob("*.deb")
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path], check=True)

    version = subprocess.check_output([tmp_path / "usr/bin/warploom", "--version"], text=True).split()[1]
    documents = tmp_path / "usr/share/doc/warploom"
    assert "License: MIT or Apache-2.0" in (documents / "copyright").read_text()
    assert gzip.decompress((documents / "changelog.gz").read_bytes()).decode().startswith(f"warploom ({version})")
