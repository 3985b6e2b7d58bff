# shellcheck shell=bash
# Is a need met? These try the thing itself, so a module or a hand-made install counts too.

# Runs the compiler that make would run. CC and the flags may each hold several words.
compiler() {
    local words=(cc)
    [[ -e $DEPS/tools/bin/cc ]] && words=("$DEPS/tools/bin/cc")
    [[ ${CC:-} ]] && read -r -a words <<< "$CC"
    # shellcheck disable=SC2086
    "${words[@]}" ${CPPFLAGS:-} "$@"
}

# Where the routes put libraries for this compiler. The Makefile looks there.
compiler_prefix() {
    echo "$DEPS/$(compiler -dumpmachine)"
}

# links HEADER LIBRARY [FUNCTION]: with a function, also whatever a static library needs for it.
links() {
    local header=$1 library=$2 function=${3:-main} prefix
    prefix=$(compiler_prefix)
    # cmocka.h expects the standard headers to come first.
    # shellcheck disable=SC2086
    echo 'int main(void) { return 0; }' |
        compiler -include stdarg.h -include stddef.h -include setjmp.h -include "$header" \
            -I "$prefix/conda/include" -L "$prefix/conda/lib" -Wl,-rpath-link,"$prefix/conda/lib" \
            -I "$prefix/include" -L "$prefix/lib" ${LDFLAGS:-} -u "$function" -x c - "$library" \
            -pthread -o "$SCRATCH/probe"
}

has_header() {
    compiler -idirafter "$UNPACKED/usr/include" -include "$1" -E -x c /dev/null
}

has_libfuzzer() {
    echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
        "${FUZZ_CC:-clang}" -fsanitize=fuzzer,address,undefined -x c - -o "$SCRATCH/fuzzer"
}

# protobuf-c 1.2 has only a compiler of its own, and new releases only a plug-in for protoc.
has_protoc_c() {
    has protoc-c || { has protoc-gen-c && has protoc; }
}

# The system's loader complains, but does not fail, when it cannot preload a library.
loads() {
    [[ -z $(env LD_PRELOAD="$1" true 2>&1) ]]
}

has_opencl_driver() {
    local vendors=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}
    # OCL_ICD_VENDORS may also name one driver.
    [[ -n ${OCL_ICD_VENDORS:-} && ! -d $vendors ]] || (cd "$vendors" && compgen -G '*.icd')
}

# Where Debian's package puts it, or where `unpack` does.
has_data() {
    [[ -e $1 || -e $UNPACKED$1 ]]
}

fetched() {
    (cd "$DEPS" && compgen -G "$1")
}

# fetched_version SONAME LEAST_VERSION: the link leads to that version of the library, or a later one.
fetched_version() {
    local file
    file=$(readlink -e "$DEPS/$1") && printf '%s\n' "$2" "${file##*.so.}" | sort --check=quiet --version-sort
}

# Has from_pypi installed today's list in that environment?
has_requirements() {
    cmp "$ROOT/scripts/conversion/$1.txt" "$DEPS/$1/requirements.txt"
}
