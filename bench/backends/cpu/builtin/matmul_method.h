// The steps of matmul_plan that decide how the tile loop is fed.
#ifndef BACKENDS_CPU_BUILTIN_MATMUL_METHOD_H
#define BACKENDS_CPU_BUILTIN_MATMUL_METHOD_H

#include "backends/cpu/builtin/matmul.h"

MatmulMethod matmul_choose_method(const Machine *machine, const Matmul *product);

// Is an operand with so many lines of k terms small enough to be found in a cache?
bool matmul_is_cached(const MatmulPlan *plan, size_t lines);

// Whether B is copied, and how wide a tile is, for a plan that has its method.
void matmul_choose_b(MatmulPlan *plan);

// How A is packed and what is fetched ahead, for a plan that has its method and its depth.
void matmul_choose_feeding(MatmulPlan *plan);

#endif
