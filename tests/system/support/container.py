"""Builds the Dockerfile with buildah, and runs the image as a container engine would.

It needs root, and no engine or registry of images: both base images are made from this machine's files. The build
shares the release folder of target/, so only the first build is slow.
"""

import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from common import ROOT
from common.processes import run
from support.cargo import BUILD_TIMEOUT_S

# The build base takes the C toolchain from these paths of the machine.
SYSTEM_PATHS = [
    *("/bin", "/lib", "/lib64", "/etc/alternatives"),
    *("/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec"),
]
C_LIBRARY = re.compile(r"/\S*/(?:ld-|libc\.|libm\.|libgcc_s\.)\S*")


@dataclass(frozen=True)
class Image:
    """A built image: its mounted file system, its Docker config, and its size beyond that of its base."""

    root: Path
    config: dict
    added_bytes: int

    def command(self, *arguments, variables=None, as_pid_1=False):
        """Returns a command that runs `arguments` in the image, as its user, with its environment and `variables`."""
        environment = [*self.config["Env"], *(f"{name}={value}" for name, value in (variables or {}).items())]
        namespace = [shutil.which("unshare"), "--pid", "--fork"] if as_pid_1 else []
        chroot = [shutil.which("chroot"), "--userspec", self.config["User"], "--groups", "", self.root]
        return ["env", "-i", *environment, *namespace, *chroot, *arguments]

    def tickback_command(self, *arguments, **options):
        """Returns a command that runs the image's entry point with `arguments`."""
        return self.command(*self.config["Entrypoint"], *arguments, **options)


class Builder:
    """Builds the image, with all of buildah's storage in the folder `work`."""

    def __init__(self, work):
        self.work = work
        self.toolchain = run("rustc", "--print", "sysroot", cwd=ROOT).stdout.strip()

    def build(self):
        run("cargo", "fetch", "--locked", "--quiet", cwd=ROOT)
        volume_flags = self.make_build_base()
        runtime_files = self.make_runtime_base()
        self.buildah(
            *("build", "--isolation", "chroot", "--format", "docker", "--pull-never", "--tag", "tickback"),
            *("--build-arg", "BUILD_IMAGE=localhost/build-base", "--build-arg", "RUNTIME_IMAGE=localhost/runtime-base"),
            *volume_flags,
            self.copy_checkout(),
        )
        root = Path(self.buildah("mount", self.buildah("from", "--pull-never", "localhost/tickback")))
        config = json.loads(self.buildah("inspect", "--type", "image", "localhost/tickback"))["Docker"]["config"]
        return Image(root, config, added_bytes=size_in_bytes(root) - size_in_bytes(runtime_files))

    def buildah(self, *arguments):
        """Runs buildah and returns its output. It takes only idle time, so that other tests can run beside it."""
        storage = ["--root", self.work / "storage", "--runroot", self.work / "run", "--storage-driver", "vfs"]
        command = ["chrt", "--idle", "0", "buildah", *storage, *arguments]
        return run(*command, env={"TMPDIR": str(self.work)}, timeout_s=BUILD_TIMEOUT_S).stdout.strip()

    def make_image(self, name, files, variables):
        """Makes an image of the folder `files`, whose environment has `variables`."""
        draft = self.buildah("from", "scratch")
        self.buildah("copy", "--quiet", draft, files, "/")
        self.buildah("config", *(f"--env={key}={value}" for key, value in variables.items()), draft)
        self.buildah("commit", "--quiet", "--rm", draft, name)

    def make_build_base(self):
        """Makes the image that compiles, and returns the flags that mount the machine's tools in it.

        The image has little but mount points, since the vfs driver would copy a toolchain once for every layer.
        """
        files = self.work / "build"
        for folder in (files / "etc", files / "tmp", ROOT / "target"):
            folder.mkdir(parents=True, exist_ok=True)
        cargo_home = os.environ.get("CARGO_HOME") or str(Path.home() / ".cargo")
        volumes = [f"{self.toolchain}:{self.toolchain}:ro", f"{cargo_home}:{cargo_home}", f"{ROOT}/target:/target"]
        for path in map(Path, SYSTEM_PATHS):
            if path.is_symlink():
                run("cp", "--no-dereference", "--parents", path, files)
            elif path.is_dir():
                volumes.append(f"{path}:{path}:ro")
        variables = {
            "PATH": f"{self.toolchain}/bin:/usr/bin:/bin",
            "CARGO_HOME": cargo_home,
            "CARGO_TARGET_DIR": "/target",
            "CARGO_NET_OFFLINE": "true",
        }
        self.make_image("build-base", files, variables)
        return [f"--volume={volume}" for volume in volumes]

    def make_runtime_base(self):
        """Makes an image with no shell and only the C libraries that Rust's programs use. Returns its files' folder."""
        files = self.work / "runtime"
        files.mkdir()
        libraries = C_LIBRARY.findall(run("ldd", f"{self.toolchain}/bin/cargo").stdout)
        run("cp", "--dereference", "--parents", "--target-directory", files, *libraries)
        self.make_image("runtime-base", files, {"PATH": "/usr/local/bin"})
        return files

    def copy_checkout(self):
        """Returns a copy of the tracked files, since other builds may change target/ while buildah walks it."""
        context = self.work / "context"
        context.mkdir()
        tracked = run("git", "ls-files", "-z", cwd=ROOT).stdout.rstrip("\0").split("\0")
        run("cp", "--parents", "--target-directory", context, *tracked, cwd=ROOT)
        return context


def size_in_bytes(folder):
    return int(run("du", "--summarize", "--bytes", folder).stdout.split()[0])
