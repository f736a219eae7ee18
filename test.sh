#!/usr/bin/env bash
# Run the tests in an environment of their own. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")"
ASPIRATION_EXTRAS=test,lint . recipes/path.sh
exec python -m pytest "$@"
