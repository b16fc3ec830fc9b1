"""Builds the Godot extension for this system, and makes a zip of the add-on and one of each sample.

To build for Windows or macOS, run this there, as `python scripts/package_godot.py`. It needs Python, Rust and the
system's C compiler. To put several systems in one zip, give it the others' libraries with --with.
addons/tickback/BUILDING.md has the details.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ADDON = Path("addons/tickback")
SAMPLES = ["ctf", "fighter"]
# What the editor leaves in a folder that it has opened.
LEFT_OUT = shutil.ignore_patterns(".godot", "*.uid", "*.import", "bin", "addons", "common")


def cargo(*arguments: str | Path) -> str:
    return subprocess.run(["cargo", *arguments], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def library_name(target: str) -> str:
    """What tickback.gdextension calls the library for a Rust target."""
    if "apple-darwin" in target:
        return "libtickback.macos.dylib"
    processor = {"x86_64": "x86_64", "aarch64": "arm64"}.get(target.split("-")[0])
    name = f"tickback.windows.{processor}.dll" if "windows" in target else f"libtickback.linux.{processor}.so"
    if name not in library_names() or not ("windows" in target or "-linux-gnu" in target):
        sys.exit(f"package-godot: {ADDON}/tickback.gdextension has no library for {target}")
    return name


def library_names() -> list[str]:
    return re.findall(r'"bin/(.+)"', (ROOT / ADDON / "tickback.gdextension").read_text())


def build(manifest: Path, flags: list[str]) -> Path:
    output = cargo("build", "--lib", "--manifest-path", manifest, "--message-format=json-render-diagnostics", *flags)
    for message in map(json.loads, output.splitlines()):
        if message["reason"] == "compiler-artifact" and Path(message["manifest_path"]) == manifest:
            for file in map(Path, message["filenames"]):
                if file.suffix in (".so", ".dll", ".dylib"):
                    return file
    sys.exit(f'package-godot: {manifest} needs crate-type = ["cdylib"] under [lib]')


def notices(manifest: Path, target: str) -> Iterator[str]:
    """Each crate in the library, and then each different licence file that they have."""
    name = tomllib.loads(manifest.read_text(encoding="utf-8"))["package"]["name"]
    tree = ["-p", name, "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none"]
    linked = {tuple(line.split()[:2]) for line in cargo("tree", "--manifest-path", manifest, *tree).splitlines()}
    metadata = cargo("metadata", "--format-version=1", "--manifest-path", manifest, "--filter-platform", target)
    owners: dict[str, list[str]] = {}
    yield "The library in bin/ holds Rust's standard library (MIT OR Apache-2.0) and these crates, unchanged."
    yield "Those under MPL-2.0 have their source at the address given, and its text is at https://mozilla.org/MPL/2.0/.\n"
    for package in json.loads(metadata)["packages"]:
        if package["source"] and (package["name"], f"v{package['version']}") in linked:
            yield f"{package['name']} {package['version']}: {package['license']}, {package['repository']}"
            for file in sorted(Path(package["manifest_path"]).parent.iterdir()):
                if file.is_file() and re.match(r"licen[cs]e|copying|copyright|notice", file.name, re.IGNORECASE):
                    text = file.read_text(encoding="utf-8", errors="replace").strip()
                    owners.setdefault(text, []).append(package["name"])
    for text, names in owners.items():
        yield f"\n{'=' * 80}\n{', '.join(names)}\n{'=' * 80}\n\n{text}"


def stage_addon(project: Path, libraries: dict[str, Path], notice: str) -> None:
    addon = project / ADDON
    shutil.copytree(ROOT / ADDON, addon, ignore=LEFT_OUT)
    (addon / "bin").mkdir()
    for name, library in libraries.items():
        shutil.copy(library, addon / "bin" / name)
    for licence in ROOT.glob("LICENSE-*"):
        shutil.copy(licence, addon)
    (addon / "THIRD-PARTY.txt").write_text(notice, encoding="utf-8")


def stage_sample(name: str, project: Path, addon: Path) -> None:
    shutil.copytree(ROOT / "examples/godot" / name, project, ignore=LEFT_OUT)
    shutil.copytree(ROOT / "examples/godot/common", project / "common", ignore=LEFT_OUT)
    shutil.copytree(addon / ADDON, project / ADDON)
    # So that the first import has the library, even with no editor.
    (project / ".godot").mkdir()
    (project / ".godot/extension_list.cfg").write_text(f"res://{ADDON.as_posix()}/tickback.gdextension\n")


def pack(folder: Path, to: Path, inside: Path) -> None:
    with zipfile.ZipFile(to, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(inside))
    print(to)


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("package-godot", description=__doc__)
    add = parser.add_argument
    add("--crate", type=Path, default=ROOT / "crates/tickback-godot", help="the folder of an extension of your own")
    add("--profile", default="release", help="Cargo's; dev builds sooner")
    add("--target", help="a Rust target that this system can link, in place of its own")
    add("--with", type=Path, action="append", default=[], dest="others", metavar="LIBRARY", help="from another bin/")
    add("--out", type=Path, default=ROOT / "target/godot-zips", help="the folder for the zips")
    add("--no-samples", action="store_true", help="make the add-on's zip alone")
    arguments = parser.parse_args()
    if not (arguments.crate / "Cargo.toml").is_file():
        parser.error(f"{arguments.crate} has no Cargo.toml")
    for other in arguments.others:
        if other.name not in library_names() or not other.is_file():
            parser.error(f"{other} should be a file named one of {', '.join(library_names())}")
    return arguments


def main() -> None:
    arguments = read_arguments()
    manifest = (arguments.crate / "Cargo.toml").resolve()
    target = arguments.target or re.findall(r"host: (\S+)", cargo("-vV"))[0]
    flags = ["--profile", arguments.profile, *(["--target", target] if arguments.target else [])]
    libraries = {library_name(target): build(manifest, flags)} | {other.name: other for other in arguments.others}
    notice = "\n".join(notices(manifest, target)) + "\n"
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        addon = Path(folder, "addon")
        stage_addon(addon, libraries, notice)
        pack(addon, arguments.out / "tickback-godot.zip", inside=addon)
        for name in [] if arguments.no_samples else SAMPLES:
            project = Path(folder, f"tickback-{name}")
            stage_sample(name, project, addon)
            pack(project, arguments.out / f"{project.name}.zip", inside=Path(folder))


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"package-godot: {error}")
