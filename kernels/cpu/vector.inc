// Vector operations that are made the same way on every instruction set.

// A function whose sizes and formats are constants at each call, and which is compiled anew there.
#define SPECIALISED static inline __attribute__((always_inline))
#define NOINLINE static __attribute__((noinline))

enum {
    TILE_ROWS = TILE_VECTORS * LANES,
    LEAD_BYTES = 8 * CACHE_LINE // how far ahead of a stream of loads to prefetch
};

_Static_assert(LANES <= MOST_LANES, "buffers are padded for MOST_LANES");

// WORKING is the format of a vector's lanes. WITH_FORMAT compiles a SPECIALISED function for each
// format that operands may be stored in, and calls the right one.
#ifdef FP32_KERNELS
typedef Half Scalar;
#define WORKING FORMAT_FP16
#define WITH_FORMAT(format, function, ...) function(WORKING, __VA_ARGS__)
#else
typedef float Scalar;
#define WORKING FORMAT_FP32
#define WITH_FORMAT(format, function, ...)                                                         \
    ((format) == FORMAT_FP32   ? function(FORMAT_FP32, __VA_ARGS__)                                \
     : (format) == FORMAT_FP16 ? function(FORMAT_FP16, __VA_ARGS__)                                \
     : (format) == FORMAT_BF16 ? function(FORMAT_BF16, __VA_ARGS__)                                \
                               : __builtin_trap())
#endif

// Vectors of halves meet no other format, so the code for one is never compiled.
SPECIALISED bool is_working(Format format) {
    return WORKING == FORMAT_FP16 || format == FORMAT_FP32;
}

// Whether sums are rounded to fp16 after each step, in vectors of floats.
SPECIALISED bool is_emulated(Format accumulator) {
    return WORKING != FORMAT_FP16 && accumulator == FORMAT_FP16;
}

#ifndef HAS_FMA_BY_ELEMENT
SPECIALISED Vector vector_load_element(const Scalar *from) {
    return vector_broadcast(*from);
}

SPECIALISED Vector vector_fma_by(Vector a, Vector factor, Vector c) {
    return vector_fma(a, factor, c);
}
#endif

typedef int32_t Bits __attribute__((vector_size(sizeof(Vector))));
typedef Scalar UnalignedVector __attribute__((vector_size(sizeof(Vector)), aligned(2), may_alias));

SPECIALISED Vector vector_zero(void) {
    return vector_broadcast(0);
}

// As bfloat_from_float: to nearest even, and a NaN stays one.
SPECIALISED void vector_store_bfloats(Bfloat *to, Vector value) {
    typedef uint32_t Unsigned __attribute__((vector_size(sizeof(Vector))));
    const Unsigned bits = (Unsigned)value;
    const Unsigned nan = (Unsigned)(((Bits)value & INT32_MAX) > 0x7f800000);
    const Unsigned to_even = 0x7fff + (bits >> 16 & 1);
    vector_truncate_to_bfloats(to, (Vector)((bits + (to_even & ~nan)) | (nan & 0x00400000)));
}

SPECIALISED Vector vector_load(const void *data, Format format, size_t index) {
    const void *from = element_at(data, format, index);
    if (is_working(format)) {
        return (Vector) * (const UnalignedVector *)from;
    }
    if (format == FORMAT_FP16) {
        return vector_load_halves(from);
    }
    if (format == FORMAT_BF16) {
        return vector_load_bfloats(from);
    }
    __builtin_trap();
}

SPECIALISED void vector_store(void *data, Format format, size_t index, Vector value) {
    void *to = place_at(data, format, index);
    if (is_working(format)) {
        *(UnalignedVector *)to = (UnalignedVector)value;
    } else if (format == FORMAT_FP16) {
        vector_store_halves(to, value);
    } else if (format == FORMAT_BF16) {
        vector_store_bfloats(to, value);
    } else {
        __builtin_trap();
    }
}

// Fewer than LANES, by the bits of the count: a call to memcpy would empty the vector registers.
SPECIALISED void copy_few(void *to, const void *from, Format format, size_t count) {
    UNROLLED for (size_t size = LANES / 2; size > 0; size /= 2) {
        if (count & size) {
            memcpy(to, from, size * element_bytes(format));
            to = place_at(to, format, size);
            from = element_at(from, format, size);
        }
    }
}

// These two touch only `count` elements, or a whole vector where there are more. A format that is
// not the working one has at most 16 bits.
SPECIALISED Vector vector_load_some(const void *data, Format format, size_t index, size_t count) {
    if (count >= LANES) {
        return vector_load(data, format, index);
    }
    if (is_working(format)) {
        return vector_load_first(element_at(data, format, index), count);
    }
    uint16_t padded[LANES] = {0};
    copy_few(padded, element_at(data, format, index), format, count);
    return vector_load(padded, format, 0);
}

// Out of line, since the rounding is slow to compile into every tile.
NOINLINE void store_few_bfloats(void *to, Vector value, size_t count) {
    Bfloat padded[LANES];
    vector_store_bfloats(padded, value);
    copy_few(to, padded, FORMAT_BF16, count);
}

SPECIALISED void vector_store_some(void *data, Format format, size_t index, Vector value,
                                   size_t count) {
    if (count >= LANES) {
        vector_store(data, format, index, value);
    } else if (is_working(format)) {
        vector_store_first(place_at(data, format, index), value, count);
    } else if (format == FORMAT_BF16) {
        store_few_bfloats(place_at(data, format, index), value, count);
    } else {
        uint16_t padded[LANES];
        vector_store(padded, format, 0, value);
        copy_few(place_at(data, format, index), padded, format, count);
    }
}

// x + y, with an inexact sum moved to its odd neighbour, from which a second rounding is safe.
SPECIALISED Vector vector_add_to_odd(Vector x, Vector y) {
    const Vector sum = x + y;
    const Vector y_part = sum - x;
    const Vector lost = (x - (sum - y_part)) + (y - y_part); // Knuth's two-sum; NaN after an Inf
    const Bits inexact = (Bits)((Vector)((Bits)lost & INT32_MAX) > vector_zero());
    const Bits too_far = ((Bits)lost ^ (Bits)sum) >> 31;
    return (Vector)(((Bits)sum + (too_far & inexact)) | (inexact & 1));
}

// A step of a sum. In halves it equals half_fma: the product of two halves is exact in fp32, and
// rounding through fp32 can only go wrong where it lands half-way between two halves. Such a value,
// subnormal or not, ends in at least 12 zero bits.
SPECIALISED Vector vector_multiply_add(Format accumulator, Vector a, Vector b, Vector c) {
    const Vector sum = vector_fma(a, b, c);
    if (!is_emulated(accumulator)) {
        return sum;
    }
    const Vector rounded = vector_round_to_half(sum);
    if (__builtin_expect(vector_may_tie(sum, rounded), 0)) {
        return vector_round_to_half(vector_add_to_odd(a * b, c));
    }
    return rounded;
}

// The same with an element of B. For native sums, a set may keep that in a way of its own.
SPECIALISED Vector vector_element(Format accumulator, const Scalar *from) {
    return is_emulated(accumulator) ? vector_broadcast(*from) : vector_load_element(from);
}

SPECIALISED Vector vector_multiply_add_by(Format accumulator, Vector a, Vector factor, Vector c) {
    return is_emulated(accumulator) ? vector_multiply_add(accumulator, a, factor, c)
                                    : vector_fma_by(a, factor, c);
}

// The address may lie outside any object, so it is worked out as a number.
SPECIALISED void prefetch(const void *start, size_t bytes) {
    __builtin_prefetch((const void *)((uintptr_t)start + bytes)); // NOLINT(*-no-int-to-ptr)
}

SPECIALISED void prefetch_to_l2(uintptr_t address) {
    __builtin_prefetch((const void *)address, 0, 2); // NOLINT(*-no-int-to-ptr)
}
