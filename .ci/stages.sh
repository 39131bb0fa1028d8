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
# Sanitizers make forced inlining and full debug information slow to compile, and need neither.
sanitized=(-Doptimization=1 -Ddebug=false -Db_lundef=false -Dasserts=true)
sanitized_flags=(-gline-tables-only -Dalways_inline=unused -fno-sanitize-recover=all)

# Prints the project's files that match these arguments of find.
project_files() {
    find .ci docs examples include src tests -type f \( "$@" \) | sort
}
