// All the kernels, for the instruction set whose file includes this one. That file defines:
//
//   KERNELS, LANES, TILE_COLUMNS       the table's name; lanes in a Vector; a multiple of 3
//   Vector                             one of the compiler's vector types, so + - * work on it
//   vector_broadcast, _fma, _sum, _transpose
//   vector_load_first, _store_first    1 to LANES - 1 lanes; the rest is zero, or left alone
//   vector_load_halves, _store_halves, _round_to_half
//   vector_load_bfloats, _truncate_to_bfloats
//   vector_may_tie(value, rounded)     has any lane 12 low zero bits, and yet changed in rounding?
//
// It may define HAS_FMA_BY_ELEMENT, vector_load_element and vector_fma_by, to multiply by an
// element of B without a broadcast. The top of tile.inc has three more switches.
//
// Half arithmetic is a second file, whose Vector holds halves. It has no conversions to define, but
// needs HAS_FMA_BY_ELEMENT, and FP32_KERNELS: the table that does the rest for the same processors.
#include "kernels/cpu/kernels.h"

#ifdef FP32_KERNELS
#include "kernels/cpu/halves.inc"
#endif
#include "kernels/cpu/vector.inc"

#include "kernels/cpu/pack.inc"
#include "kernels/cpu/prefetch.inc"

#ifndef FP32_KERNELS
#include "kernels/cpu/store.inc"

#include "kernels/cpu/dots.inc"
#include "kernels/cpu/reflector.inc"
#endif

#include "kernels/cpu/peaks.inc"
#include "kernels/cpu/tile.inc"

#include "kernels/cpu/convolution.inc"
#include "kernels/cpu/depthwise.inc"
#include "kernels/cpu/strip.inc"

const CpuKernels KERNELS = {
    .lanes = LANES,
    .tile_rows = TILE_ROWS,
    .tile_columns = TILE_COLUMNS,
    .working = WORKING,
    .first_tile = first_tile,
    .pack = pack,
    .widen = widen,
    .transpose = transpose,
    .store = store,
    .convolve = convolve,
    .depthwise = depthwise,
    .spin = spin,
#ifdef FP32_KERNELS
    .multiply = {[FORMAT_FP16] = multiply_native},
#else
    .multiply = {[FORMAT_FP32] = multiply_native, [FORMAT_FP16] = multiply_emulating},
    .multiply_dots = multiply_dots,
    .scale_and_dot = scale_and_dot,
    .add_multiples = add_multiples,
    .read = read_parts,
#endif
};
