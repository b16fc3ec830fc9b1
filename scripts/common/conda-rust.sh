# shellcheck shell=bash
# use_conda_rust PACKAGE: puts conda-forge's Rust first on PATH, with that package of it. It is kept under target/.
use_conda_rust() {
    local toolchain=$PWD/target/conda-rust version=1.96.0 verb=create
    if ! compgen -G "$toolchain/conda-meta/$1-$version-*" >/dev/null; then
        [[ ! -d $toolchain/conda-meta ]] || verb=install
        micromamba "$verb" -q -y -p "$toolchain" -c conda-forge "rust=$version" "$1=$version" >&2
    fi
    # Its own linker for build scripts is found through its activation scripts, and the machine's does as well.
    export PATH=$toolchain/bin:$PATH "CARGO_TARGET_$(rustc --print host-tuple | tr a-z- A-Z_)_LINKER=cc"
}
