# shellcheck shell=bash
# What the stages share.
# shellcheck source=.ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

out=$root/build-ci
symbols=$root/tests/packaging/symbols.py
public=$root/include/dynmesh
core_headers=("$public"/{cut,dynmesh,gpu,meshers,normals,patch,query,surface,testing,topology,world}.h)
library_only=(-Dauto_features=disabled -Dtests=enabled -Dshort_tests=true -Ddefault_library=static
    -Dwerror=true)

# Prints the project's files that match these arguments of find.
project_files() {
    find .ci docs examples include src tests -type f \( "$@" \) | sort
}
