// The steps of matmul_plan that decide how the tile loop is fed.
#ifndef BACKENDS_CPU_MATMUL_METHOD_H
#define BACKENDS_CPU_MATMUL_METHOD_H

#include "backends/cpu/matmul.h"

Method matmul_choose_method(const Machine *machine, const Matmul *product);

// Is A small enough to be found in a cache?
bool matmul_a_is_cached(const MatmulPlan *plan);

// What is copied and what is fetched ahead, for a plan that has its method and its depth.
void matmul_choose_feeding(MatmulPlan *plan);

#endif
