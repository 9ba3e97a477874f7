#!/usr/bin/env bash
# Installs a wheel of the checkout into a Windows Python under Wine, and runs the portable tests.
# Arguments go to pytest in their place. It needs micromamba, and Debian's wine and wine64.
set -euo pipefail
cd "$(dirname "$0")/.."
home=$PWD/build/windows
pip=${PIP:-.venv/bin/pip}

export WINEPREFIX=$home/prefix WINEDEBUG=-all WINEPATH="Z:${home//\//\\}\\python\\Library\\bin"
export WINEDLLOVERRIDES='mscoree=;mshtml=;winedbg.exe=d;ucrtbase=n,b'  # NumPy needs conda's C runtime
unset PYTHONPATH NUMBA_CACHE_DIR
windows() { true | wine "$@" 2>&1 | cat; }  # Python cannot open Wine's streams unless they are pipes
python=$home/venv/Scripts/python.exe
trap 'wineserver -k || true' EXIT  # only the one of this prefix

if [ ! -e "$home/python/python.exe" ]; then
    # Python 3.12 needs calls that Wine 8 lacks.
    micromamba create -qy -p "$home/python" --platform win-64 -c conda-forge python=3.11
fi
if [ ! -e "$python" ]; then
    rm -rf "$home/python/lib"  # it collides with Lib
    windows wineboot -i
    windows winecfg -v win10
    windows "$home/python/python.exe" -m venv "Z:$home/venv"
    cp "$home"/python/ucrtbase.dll "$home/venv/Scripts"
fi

rm -rf build/lib "$home/dist"
"$pip" wheel -q --no-deps -w "$home/dist" .
wheel=$(echo "$home"/dist/*.whl)
if ! cmp -s pyproject.toml "$home/pyproject.installed"; then
    "$pip" install -q --platform win_amd64 --python-version 3.11 --only-binary=:all: --upgrade \
        --no-warn-conflicts --target "$home/venv/Lib/site-packages" \
        "$wheel[web]" colorama httpx hypothesis pandas pytest
    cp pyproject.toml "$home/pyproject.installed"
fi
windows "$python" -m pip install -q --no-index --no-deps --force-reinstall "Z:$wheel"

pytest() { windows "$python" -Pm pytest -q -rsfE "$@"; }
if [ $# -gt 0 ]; then
    pytest "$@"
    exit
fi
status=0
pytest tests/app/test_installed_command.py || status=$?
# The quick tests of what meets the system: files, text, processes, sockets and compiled code.
pytest -m "not slow" tests/test_pins.py \
    tests/env/test_{deal_files,deal_text,deals,drawing,files,golden_episodes,vector_env}.py \
    tests/agents/test_{agent_names,user_folders}.py \
    tests/evaluation/test_{journal,logs,own_deals,shipment,stored_runs,workers}.py \
    tests/app/test_{arguments,long_runs,output,reports,solve_command}.py \
    tests/app/web/test_{play_command,record,refusals,store}.py
exit "$status"
