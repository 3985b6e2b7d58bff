// For after a library's own headers.
#include "backends/cpu/libraries/blas_api.h"
#include "same.h"

BLAS_FUNCTIONS(SAME_FUNCTION)
LAPACK_FUNCTIONS(SAME_FUNCTION)

SAME_VALUE(BLAS_COLUMN_MAJOR, CblasColMajor);
SAME_VALUE(BLAS_AS_IS, CblasNoTrans);
SAME_VALUE(BLAS_TRANSPOSED, CblasTrans);
