#include "backends/cpu/libraries/mkl_api.h"

#include <mkl_cblas.h>
#include <mkl_lapack.h>
#include <mkl_service.h>

#include "blas.inc"

SAME_FIELD(MklVersion, MKLVersion, MajorVersion);
SAME_FIELD(MklVersion, MKLVersion, UpdateVersion);
SAME_FIELD(MklVersion, MKLVersion, Build);
SAME_FIELD(MklVersion, MKLVersion, Processor);

// The two structs agree, as above, but no two structs without a tag are compatible.
#define MklVersion MKLVersion
MKL_FUNCTIONS(SAME_FUNCTION)
MKL_OPTIONAL_FUNCTIONS(SAME_FUNCTION)

SAME_VALUE(MKL_32_BIT_INTEGERS, MKL_INTERFACE_LP64);
SAME_VALUE(MKL_FOR_BLAS, MKL_DOMAIN_BLAS);
SAME_VALUE(MKL_FOR_LAPACK, MKL_DOMAIN_LAPACK);
