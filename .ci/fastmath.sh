# shellcheck shell=bash
# The library's tests, on the amalgamation compiled with -ffast-math.
#
# The tests are built once, with strict maths, against the shared library. Each variant of the
# amalgamation then takes that library's place.

fastmath_suites=(--suite={mesh,gpu,query,surface,normals,patch,world,contracts})

# fastmath_compile FOLDER [FLAG...] makes FOLDER/gcc.o and FOLDER/clang.o from FOLDER/../dynmesh.c.
fastmath_compile() {
    local folder=$1
    shift
    mkdir -p "$folder"
    printf '%s\n' gcc clang | xargs -P 2 -I COMPILER env COMPILER -O2 -ffast-math "$@" \
        -fPIC -fno-semantic-interposition -Wall -Wextra -Wpedantic -Werror \
        -c "$folder/../dynmesh.c" -o "$folder/COMPILER.o"
}

# fastmath_test BUILD OBJECT... runs the tests on a library that is made of these objects.
fastmath_test() {
    local build=$1
    shift
    echo "-- With $*"
    gcc -shared "$@" -lm -pthread -o "$(readlink -e "$build/src/libdynmesh.so")"
    meson test -C "$build" --no-rebuild --quiet --print-errorlogs --timeout-multiplier 5 \
        "${fastmath_suites[@]}"
}

stage_fastmath() {
    need tests clang
    local build=$out/fastmath/tests code=$out/fastmath/code flush object compiler
    CC=gcc configure "$build" "${library_only[@]}" -Ddefault_library=shared -Doptimization=1 \
        -Ddebug=false
    # Builds just these suites, and runs `true` in place of each test.
    meson test -C "$build" --wrapper true "${fastmath_suites[@]}" >"$build/build.log" ||
        { cat "$build/build.log" && return 1; }

    rm -rf "$code"
    src/amalgamate.py "$code"
    fastmath_compile "$code/baseline"
    fastmath_compile "$code/native" -march=native # fuses multiply-adds, where the processor can

    # Meson's test of the kernels has its own copy of them, as a shared library hides them.
    gcc -std=c11 -O1 -Iinclude -Itests -r tests/kernels/*.c -o "$code/kernels.o"
    # What linking a program with -ffast-math adds. It makes every thread flush denormals to zero.
    flush=$(gcc -print-file-name=crtfastmath.o)

    for object in "$code"/{baseline,native}/{gcc,clang}.o; do
        gcc "$code/kernels.o" "$object" -lcmocka -lm -pthread -o "$code/kernels"
        "$code/kernels" >/dev/null
    done
    for compiler in gcc clang; do
        fastmath_test "$build" "$code/baseline/$compiler.o"
        fastmath_test "$build" "$code/native/$compiler.o" "$flush"
    done
}
