"""Installs the real programs that the stack tests run: `python -m tests.stack.install`.

Each is built once into the user's cache, under a name that changes with its manifest, and linked into `.stack/`.
Needs Debian, Java 17 with Maven, Go and micromamba.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

STACK = Path(__file__).parents[2] / ".stack"
MANIFESTS = Path(__file__).parent / "manifests"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "groundwatch-stack"
COLLECTOR_BUILDER = "go.opentelemetry.io/collector/cmd/builder@v0.165.0"


def run(*command, cwd=None, **environment):
    subprocess.run([str(part) for part in command], cwd=cwd, env=os.environ | environment, check=True)


def kafka(folder, manifest):
    shutil.copy(manifest, folder / "pom.xml")
    run("mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=libs", cwd=folder)


def prometheus(folder, _manifest):
    # Unpacked, not installed: installing would start both as system services on every interface.
    refresh_package_lists()
    run("apt-get", "download", "-qq", "prometheus", "prometheus-alertmanager", cwd=folder)
    for package in folder.glob("*.deb"):
        run("dpkg", "--extract", package, folder)
        package.unlink()
    # Debian's Alertmanager won't start without its default templates at this path.
    templates = Path("usr/share/prometheus/alertmanager")
    run(*as_root(), "install", "-D", "-m644", "-t", "/" / templates, *(folder / templates).glob("*.tmpl"))


def postgresql(folder, _manifest):
    # A system package: it needs its shared libraries, and refuses to run as root from root's cache.
    versions = Path("/usr/lib/postgresql")
    if not any(versions.glob("*/bin/initdb")):
        refresh_package_lists()
        run(*as_root(), "apt-get", "install", "-y", "-qq", "postgresql", DEBIAN_FRONTEND="noninteractive")
    (folder / "bin").symlink_to(max(versions.glob("*/bin/initdb")).parent)


def kubernetes(folder, manifest):
    run("micromamba", "create", "--yes", "--quiet", "--prefix", folder / "env", "--file", manifest)


def collector(folder, manifest):
    with tempfile.TemporaryDirectory() as work:
        run("go", "run", COLLECTOR_BUILDER, "--config", manifest, cwd=work)
        shutil.move(Path(work, "build", "otelcol"), folder)


def grafana_check(folder, manifest):
    with tempfile.TemporaryDirectory() as work:
        shutil.copytree(manifest, work, dirs_exist_ok=True)
        run("go", "build", "-o", folder / "grafana-check", ".", cwd=work)


def as_root():
    return [] if os.geteuid() == 0 else ["sudo"]


def refresh_package_lists():
    run(*as_root(), "apt-get", "update", "-qq")


COMPONENTS = {
    "postgresql": (postgresql, None),
    "kafka": (kafka, MANIFESTS / "kafka.xml"),
    "prometheus": (prometheus, None),
    "kubernetes": (kubernetes, MANIFESTS / "conda.yaml"),
    "collector": (collector, MANIFESTS / "collector.yaml"),
    "grafana-check": (grafana_check, MANIFESTS / "grafana-check"),
}


def fingerprint(manifest):
    files = [] if manifest is None else sorted(manifest.iterdir()) if manifest.is_dir() else [manifest]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:10]


def install(name):
    build, manifest = COMPONENTS[name]
    folder = CACHE / f"{name}-{fingerprint(manifest)}"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "complete").exists():
            print(f"Installing {name}", flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder, manifest)
            (folder / "complete").touch()
    (STACK / name).unlink(missing_ok=True)
    (STACK / name).symlink_to(folder)


if __name__ == "__main__":
    STACK.mkdir(exist_ok=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    for component in sys.argv[1:] or COMPONENTS:
        install(component)
