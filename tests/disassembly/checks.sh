# shellcheck shell=bash
# For the slow checks that read the CPU kernels' machine code.

# tiles_stay_in_registers OBJDUMP OBJECT MULTIPLY_ADD FUNCTION...
tiles_stay_in_registers() {
    "$1" --disassemble --no-show-raw-insn "$2" | python3 tests/disassembly/tile_loops.py "${@:3}"
}

# only_object_with OBJDUMP PATTERN LIBRARY OBJECT: no other member has such an instruction.
only_object_with() {
    local found
    found=$("$1" --disassemble --no-show-raw-insn "$3" | grep -P "file format|$2" |
        awk '/file format/ { object = $1; next } !seen[object]++ { print object }')
    [[ $found == "$4:" ]] || ! echo "found in: $found"
}
