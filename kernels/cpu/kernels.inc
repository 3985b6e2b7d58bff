// All the kernels, for the instruction set whose file includes this one. That file defines:
//
//   KERNELS, LANES, TILE_COLUMNS       the table's name; floats in a Vector; a multiple of 3
//   Vector                             one of the compiler's vector types, so + - * work on it
//   vector_broadcast, _fma, _sum, _transpose
//   vector_load_first, _store_first    1 to LANES - 1 floats; the rest is zero, or left alone
//   vector_load_halves, _store_halves, _round_to_half
//   vector_may_tie(value, rounded)     has any lane 12 low zero bits, and yet changed in rounding?
#include "kernels/cpu/kernels.h"

#include "kernels/cpu/vector.inc"

#include "kernels/cpu/move.inc"
#include "kernels/cpu/walk.inc"

#include "kernels/cpu/ceilings.inc"
#include "kernels/cpu/dots.inc"
#include "kernels/cpu/tile.inc"

#include "kernels/cpu/convolution.inc"
#include "kernels/cpu/depthwise.inc"
#include "kernels/cpu/reflector.inc"
#include "kernels/cpu/strip.inc"

const CpuKernels KERNELS = {
    .lanes = LANES,
    .tile_rows = TILE_ROWS,
    .tile_columns = TILE_COLUMNS,
    .multiply = {[FORMAT_FP32] = multiply_in_fp32, [FORMAT_FP16] = multiply_in_fp16},
    .multiply_dots = multiply_dots,
    .pack = pack,
    .widen = widen,
    .transpose = transpose,
    .store = store,
    .convolve = convolve,
    .depthwise = depthwise,
    .scale_and_dot = scale_and_dot,
    .add_multiples = add_multiples,
    .spin = spin,
    .read = read_parts,
};
