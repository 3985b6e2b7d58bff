// What a set whose Vector holds halves need not define for itself.
#include <stdbool.h>

// Its lanes are halves already, so conversion and rounding change nothing.
static inline Vector vector_load_halves(const Half *from) {
    Vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void vector_store_halves(Half *to, Vector value) {
    memcpy(to, &value, sizeof value);
}

static inline Vector vector_round_to_half(Vector value) {
    return value;
}

static inline bool vector_may_tie(Vector value, Vector rounded) {
    (void)value, (void)rounded;
    return false;
}

// No precision sums bfloats in halves.
static inline Vector vector_load_bfloats(const Bfloat *from) {
    (void)from;
    __builtin_trap();
}

static inline void vector_truncate_to_bfloats(const Bfloat *to, Vector value) {
    (void)to, (void)value;
    __builtin_trap();
}

// Alpha and beta are applied in fp32, as in the emulation.
static void store(StridedData sums, size_t rows, size_t columns, const OutputMatrix *to) {
    FP32_KERNELS.store(sums, rows, columns, to);
}
