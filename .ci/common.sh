# shellcheck shell=bash
# Every stage starts by sourcing this. It moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

unset PYTHONDONTWRITEBYTECODE  # or every worker and kernel would compile NumPy again

WORK=${CLNB_CI_FOLDER:-$PWD/build/ci}  # environments and downloads
mkdir -p "$WORK"

# need_uv: puts uv on the PATH, fetching it if the machine has none.
need_uv() {
    command -v uv >/dev/null && return
    [ -d "$WORK/uv" ] || python3 -m pip install --quiet --target "$WORK/uv" uv
    PATH=$WORK/uv/bin:$PATH
}

# python_environment NAME REQUIREMENT...: makes $WORK/NAME anew and activates it. It takes
# seconds, since uv links each file from its cache. `--editable '.[dev]'` gives clnb and its tests.
python_environment() {
    need_uv
    export VIRTUAL_ENV=$WORK/$1
    uv venv --quiet --clear --python "${PYTHON:-python3}" "$VIRTUAL_ENV"
    PATH=$VIRTUAL_ENV/bin:$PATH
    uv pip install --quiet "${@:2}"
}

# conda_environment NAME PACKAGE...: installs from conda-forge in $WORK/NAME, unless that was done.
conda_environment() {
    [ "$(cat "$WORK/$1/.made" 2>/dev/null)" = "$*" ] && return
    rm -rf "${WORK:?}/$1"
    micromamba create --quiet --yes --prefix "$WORK/$1" --override-channels -c conda-forge "${@:2}"
    echo "$*" >"$WORK/$1/.made"
}

# debian_packages PACKAGE...: installs those that are missing, which takes root.
debian_packages() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    [ "$(id -u)" = 0 ] || { echo "As root, run: apt-get install $*" >&2; return 1; }
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# run_tests ARGUMENT...: pytest from the active environment, with a file to each core.
run_tests() {
    python -m pytest -q -n "${CLNB_CI_PROCESSES:-auto}" --maxprocesses 4 --dist loadscope "$@"
}
