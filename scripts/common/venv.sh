# shellcheck shell=bash
# install_python_tools: installs pytest, the linters and the Python client's libraries in target/venv, unless the
# installed ones are newer than their requirements. Call it from the root of the repository.
install_python_tools() {
    local stamp=target/venv/installed tools=.ci/requirements.txt client=examples/python/requirements.txt
    [[ $stamp -nt $tools && $stamp -nt $client ]] && return
    [[ -x target/venv/bin/python ]] || python3 -m venv target/venv
    target/venv/bin/python -m pip install -q --disable-pip-version-check -r "$tools" -r "$client"
    touch "$stamp"
}
