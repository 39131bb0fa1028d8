# shellcheck shell=bash
# The library's tests, on the amalgamation compiled with -ffast-math.
#
# The tests are built once, with strict maths, against the shared library. Each variant of the
# amalgamation is then loaded in that library's place.

fastmath_suites=(--suite={mesh,gpu,query,surface,normals,topology,cut,meshers,patch,world,contracts})

# fastmath_library COMPILER [FLAG...] makes $code/COMPILER/dynmesh.o.
# gcc gives some warnings only when it optimises, and here it can inline across modules.
fastmath_library() {
    mkdir "$code/$1"
    "$1" -O2 -ffast-math "${@:2}" -fPIC -fno-semantic-interposition "${strict[@]}" \
        -c "$code/dynmesh.c" -o "$code/$1/dynmesh.o"
}

# Fuses multiply-adds, where the processor can.
fastmath_with_gcc() {
    fastmath_library gcc -march=native
}

fastmath_with_clang() {
    fastmath_library clang
}

# fastmath_test COMPILER [OBJECT...] runs the tests on that compiler's library, with these added.
fastmath_test() {
    local folder=$code/$1
    echo "-- With $*"
    gcc "$code/kernels.o" "$folder/dynmesh.o" -lcmocka -lm -pthread -o "$folder/kernels"
    "$folder/kernels" >/dev/null

    gcc -shared "$folder/dynmesh.o" "${@:2}" -lm -pthread -o "$folder/libdynmesh.so.2"
    run_tests x86-64 --quiet --wrapper "env LD_LIBRARY_PATH=${folder@Q}" "${fastmath_suites[@]}"
    LD_LIBRARY_PATH=$folder ldd "$platforms/x86-64/tests/mesh/test_edits" | grep -F "$folder/" ||
        complain "The tests did not load the library in $folder."
}

stage_fastmath() {
    need clang
    prepare_build x86-64
    local code=$out/fastmath
    rm -rf "$code"
    src/amalgamate.py "$code"
    together fastmath_with_gcc fastmath_with_clang

    # Meson's test of the kernels has its own copy of them, as a shared library hides them.
    gcc -std=c11 -O1 -Iinclude -Itests -r tests/kernels/*.c -o "$code/kernels.o"
    # What linking a program with -ffast-math adds. It makes every thread flush denormals to zero.
    fastmath_test gcc "$(gcc -print-file-name=crtfastmath.o)"
    fastmath_test clang
}
