# Source this to put `aspiration` on PATH. It keeps a virtual environment in step with pyproject.toml.
#   ASPIRATION_EXTRAS  extras to install, such as `neural`; each set has an environment of its own
#   ASPIRATION_VENV    a ready environment to use as it is
#   PYTHON             the interpreter that makes the environment (3.11 or later)
# Kaldi is taken from KALDI_ROOT or PATH, or else installed on first use.

ASPIRATION_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

_aspiration_install() (
  local venv=$1 extras=${ASPIRATION_EXTRAS:+[$ASPIRATION_EXTRAS]} wanted
  wanted=$(echo "$ASPIRATION_ROOT" && cat "$ASPIRATION_ROOT/pyproject.toml")
  mkdir -p "$venv" && exec 9>"$venv/.lock" || exit
  if command -v flock >/dev/null; then flock 9; fi
  [[ -x $venv/bin/python && -f $venv/.installed && $(<"$venv/.installed") == "$wanted" ]] && exit
  echo "Installing aspiration$extras into $venv" >&2
  rm -rf "${venv:?}"/{.installed,bin,lib}
  if ! { "${PYTHON:-python3}" -m venv "$venv" &&
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -e "$ASPIRATION_ROOT$extras" >&2; }; then
    echo "Error: the install failed. It needs the network, and Python 3.11 or later with venv (set PYTHON)." >&2
    echo "On a Python so new that a dependency has no wheel yet, it also needs a C++ compiler." >&2
    exit 1
  fi
  echo "$wanted" >"$venv/.installed"
)

if [[ -z ${ASPIRATION_VENV:-} ]]; then
  ASPIRATION_VENV=$ASPIRATION_ROOT/.venv${ASPIRATION_EXTRAS:+-${ASPIRATION_EXTRAS//,/-}}
  _aspiration_install "$ASPIRATION_VENV" || { unset ASPIRATION_VENV; return 1; }
fi
export PATH=$ASPIRATION_VENV/bin:$PATH
