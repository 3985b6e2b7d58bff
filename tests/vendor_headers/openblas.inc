#include "backends/cpu/libraries/openblas_api.h"

#include <cblas.h>
#include <lapack.h>

#include "blas.inc"

OPENBLAS_FUNCTIONS(SAME_FUNCTION)
