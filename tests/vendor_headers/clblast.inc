#define CL_TARGET_OPENCL_VERSION 120

#include "backends/opencl/libraries/clblast_api.h"
#include "same.h"

#include <clblast_c.h>

CLBLAST_FUNCTIONS(SAME_FUNCTION)

SAME_VALUE(CLBLAST_COLUMN_MAJOR, CLBlastLayoutColMajor);
SAME_VALUE(CLBLAST_AS_IS, CLBlastTransposeNo);
SAME_VALUE(CLBLAST_TRANSPOSED, CLBlastTransposeYes);
SAME_VALUE(CLBLAST_CROSS_CORRELATION, CLBlastKernelModeCrossCorrelation);
SAME_VALUE(CLBLAST_TOO_LITTLE_LOCAL_MEMORY, CLBlastInvalidLocalMemUsage);
