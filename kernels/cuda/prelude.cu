// The types and primitives that kernels/gpu is written in, for CUDA. It needs no header, since
// NVRTC comes without any, and suits every release from 10.2 on.
//
// The host defines THREADS (in a group), WIDTH (lanes in a vector), TENSOR_CORES and ASYNC_COPIES
// (from sm_80 on). For each format, it defines STORE_ and ACCUMULATE_ with its name as 0 or 1.

// Two groups of 256 threads have to share a multiprocessor's 64 K registers, so that one works
// while the other waits at a barrier. Where 128 registers each would mean spills, one will do.
#if THREADS < 256 || TENSOR_CORES || (__CUDA_ARCH__ >= 700 && TILE_DEPTH == 8)
#define RESIDENT_GROUPS 1
#else
#define RESIDENT_GROUPS 2
#endif

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_GROUPS)
#define FUNCTION static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define RESTRICT __restrict__
#define SHARED __shared__ __attribute__((aligned(32)))
#define GLOBAL
#define LOCAL

typedef unsigned long long Index;
typedef unsigned short HalfBits;
typedef unsigned int HalfPair; // the first is in the low bits

// Their alignment is what makes one wide load of a copy.
struct __attribute__((aligned(16))) Floats {
    float lane[WIDTH];
};

struct __attribute__((aligned(2 * WIDTH))) Halves {
    HalfPair pair[WIDTH / 2];
};

#if ACCUMULATE_FP32
typedef float Accumulator;
typedef Floats Vector;
#elif ACCUMULATE_FP16 && STORE_FP16
typedef HalfBits Accumulator;
typedef Halves Vector;
#else
#error "the CUDA kernels cannot accumulate in this format"
#endif

// A thread's part of a 16x16 operand of the tensor cores. Its part of their accumulators is a
// Vector of 8. Which numbers those are is up to the hardware.
struct Fragment {
    HalfPair pair[8];
};

// All that is written in PTX. Another compiler has to bring these functions with it.
#ifdef __CUDACC_RTC__

// The compiler cannot tell that the result is the same as before, and so keeps nothing from then.
FUNCTION unsigned int opaque(unsigned int value) {
    asm volatile("mov.b32 %0, %0;" : "+r"(value));
    return value;
}

FUNCTION float widen(HalfBits half) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
}

FUNCTION HalfBits narrow(float value) {
    HalfBits half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
}

FUNCTION HalfPair pair_of(HalfBits first, HalfBits second) {
    HalfPair pair;
    asm("mov.b32 %0, {%1, %2};" : "=r"(pair) : "h"(first), "h"(second));
    return pair;
}

FUNCTION HalfBits half_of(HalfPair pair, int which) {
    HalfBits first, second;
    asm("mov.b32 {%0, %1}, %2;" : "=h"(first), "=h"(second) : "r"(pair));
    return which == 0 ? first : second;
}

FUNCTION HalfPair multiply_add_pairs(HalfPair a, HalfPair b, HalfPair c) {
    HalfPair result;
    asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
}

#if TENSOR_CORES
// A is 16 rows by 16 terms, and B is 16 terms by 16 columns.
#if A_ALONG_K
#define A_LAYOUT ".row"
#else
#define A_LAYOUT ".col"
#endif
#if B_ALONG_K
#define B_LAYOUT ".col"
#else
#define B_LAYOUT ".row"
#endif

// With a pointer, the instructions would have to find out at run time which memory it is in.
extern "C" __device__ unsigned int __nvvm_get_smem_pointer(void *);

FUNCTION unsigned int shared_address(const void *pointer) {
#if __CUDACC_VER_MAJOR__ >= 11
    return (unsigned int)__cvta_generic_to_shared(pointer);
#else
    return __nvvm_get_smem_pointer((void *)pointer);
#endif
}

// clang-format off
#define FOUR(kind, x) kind(x[0]), kind(x[1]), kind(x[2]), kind(x[3])
#define EIGHT(kind, x) FOUR(kind, x), kind(x[4]), kind(x[5]), kind(x[6]), kind(x[7])

// The whole warp calls these together. Addresses are multiples of 32 bytes, and pitches of 16.
FUNCTION Fragment load_a_fragment(const HalfBits *from, int pitch) {
    Fragment a;
    asm volatile("wmma.load.a.sync.aligned" A_LAYOUT ".m16n16k16.shared.f16"
                 " {%0, %1, %2, %3, %4, %5, %6, %7}, [%8], %9;"
                 : EIGHT("=r", a.pair) : "r"(shared_address(from)), "r"(pitch) : "memory");
    return a;
}

FUNCTION Fragment load_b_fragment(const HalfBits *from, int pitch) {
    Fragment b;
    asm volatile("wmma.load.b.sync.aligned" B_LAYOUT ".m16n16k16.shared.f16"
                 " {%0, %1, %2, %3, %4, %5, %6, %7}, [%8], %9;"
                 : EIGHT("=r", b.pair) : "r"(shared_address(from)), "r"(pitch) : "memory");
    return b;
}

FUNCTION Vector multiply_add_fragments(Fragment a, Fragment b, Vector acc) {
#if ACCUMULATE_FP16
    asm volatile("wmma.mma.sync.aligned" A_LAYOUT B_LAYOUT ".m16n16k16.f16.f16 {%0, %1, %2, %3},"
                 " {%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15, %16, %17, %18, %19},"
                 " {%0, %1, %2, %3};"
                 : FOUR("+r", acc.pair) : EIGHT("r", a.pair), EIGHT("r", b.pair));
#elif ACCUMULATE_FP32
    asm volatile("wmma.mma.sync.aligned" A_LAYOUT B_LAYOUT ".m16n16k16.f32.f32"
                 " {%0, %1, %2, %3, %4, %5, %6, %7}, {%8, %9, %10, %11, %12, %13, %14, %15},"
                 " {%16, %17, %18, %19, %20, %21, %22, %23}, {%0, %1, %2, %3, %4, %5, %6, %7};"
                 : EIGHT("+f", acc.lane) : EIGHT("r", a.pair), EIGHT("r", b.pair));
#endif
    return acc;
}

// Column after column.
FUNCTION void store_fragment(Vector acc, Accumulator *to, int pitch) {
#if ACCUMULATE_FP16
    asm volatile("wmma.store.d.sync.aligned.col.m16n16k16.shared.f16 [%0], {%2, %3, %4, %5}, %1;"
                 : : "r"(shared_address(to)), "r"(pitch), FOUR("r", acc.pair) : "memory");
#elif ACCUMULATE_FP32
    asm volatile("wmma.store.d.sync.aligned.col.m16n16k16.shared.f32"
                 " [%0], {%2, %3, %4, %5, %6, %7, %8, %9}, %1;"
                 : : "r"(shared_address(to)), "r"(pitch), EIGHT("f", acc.lane) : "memory");
#endif
}
// clang-format on

#if ASYNC_COPIES
// Copies 16 aligned bytes to shared memory, or else reads nothing and writes zeros. They are there
// for this thread once it has waited for their group, and for the others after a barrier.
FUNCTION void start_copy(HalfBits *to, const HalfBits *from, bool inside) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :
                 : "r"(shared_address(to)), "l"(__cvta_generic_to_global(from)),
                   "r"(inside ? 16 : 0)
                 : "memory");
}

// Makes a group of the copies that were started since the last.
FUNCTION void commit_copies() {
    asm volatile("cp.async.commit_group;" : : : "memory");
}

// Waits for all groups but the latest few.
template <int latest> FUNCTION void wait_for_copies() {
    asm volatile("cp.async.wait_group %0;" : : "n"(latest) : "memory");
}
#endif
#endif
#endif

FUNCTION int thread_index() {
    return (int)threadIdx.x;
}

FUNCTION unsigned int group_index() {
    return blockIdx.x;
}

FUNCTION void synchronize() {
    __syncthreads();
}

FUNCTION void synchronize_local() {
    __syncthreads();
}

FUNCTION Floats operator*(float factor, Floats values) {
    UNROLL for (int i = 0; i < WIDTH; i++) {
        values.lane[i] *= factor;
    }
    return values;
}

FUNCTION Floats operator+(Floats a, Floats b) {
    UNROLL for (int i = 0; i < WIDTH; i++) {
        a.lane[i] += b.lane[i];
    }
    return a;
}

FUNCTION Floats floats_of(Floats values) {
    return values;
}

FUNCTION Floats floats_of(Halves halves) {
    Floats values;
    UNROLL for (int i = 0; i < WIDTH; i++) {
        values.lane[i] = widen(half_of(halves.pair[i / 2], i % 2));
    }
    return values;
}

// A number as it lies in memory. stored_of rounds to nearest even.
#if STORE_FP32
typedef float Stored;
typedef Floats StoredVector;

FUNCTION float widen_stored(Stored value) {
    return value;
}

FUNCTION StoredVector stored_of(Floats values) {
    return values;
}
#elif STORE_FP16
typedef HalfBits Stored;
typedef Halves StoredVector;

FUNCTION float widen_stored(Stored value) {
    return widen(value);
}

FUNCTION StoredVector stored_of(Floats values) {
    Halves rounded;
    UNROLL for (int i = 0; i < WIDTH / 2; i++) {
        rounded.pair[i] = pair_of(narrow(values.lane[2 * i]), narrow(values.lane[2 * i + 1]));
    }
    return rounded;
}
#elif STORE_BF16
// The upper half of a float's bits. It is converted by shifts, since only sm_80 and later have
// instructions for it.
typedef unsigned short Stored;

struct __attribute__((aligned(2 * WIDTH))) StoredVector {
    unsigned int pair[WIDTH / 2]; // the first is in the low bits
};

FUNCTION float widen_stored(Stored value) {
    return __uint_as_float((unsigned int)value << 16);
}

FUNCTION Floats floats_of(StoredVector stored) {
    Floats values;
    UNROLL for (int i = 0; i < WIDTH / 2; i++) {
        values.lane[2 * i] = __uint_as_float(stored.pair[i] << 16);
        values.lane[2 * i + 1] = __uint_as_float(stored.pair[i] & 0xffff0000u);
    }
    return values;
}

// Rounding could turn a NaN into an infinity or a zero, so that is cut off and made quiet.
FUNCTION unsigned int round_to_bfloat(float value) {
    const unsigned int bits = __float_as_uint(value);
    const bool is_nan = (bits & 0x7fffffffu) > 0x7f800000u;
    return (is_nan ? bits | 0x00400000u : bits + 0x7fffu + ((bits >> 16) & 1u)) >> 16;
}

FUNCTION StoredVector stored_of(Floats values) {
    StoredVector rounded;
    UNROLL for (int i = 0; i < WIDTH / 2; i++) {
        rounded.pair[i] =
            round_to_bfloat(values.lane[2 * i]) | round_to_bfloat(values.lane[2 * i + 1]) << 16;
    }
    return rounded;
}
#else
#error "the CUDA kernels cannot store this format"
#endif

FUNCTION StoredVector load_unaligned(const Stored *from) {
    StoredVector values;
    memcpy(&values, from, sizeof values);
    return values;
}

FUNCTION void store_unaligned(StoredVector values, Stored *to) {
    memcpy(to, &values, sizeof values);
}

#if ACCUMULATE_FP32
FUNCTION Accumulator accumulator_of(Stored value) {
    return widen_stored(value);
}

FUNCTION Vector vector_of(StoredVector values) {
    return floats_of(values);
}

FUNCTION Vector broadcast(Accumulator value) {
    Vector values;
    UNROLL for (int i = 0; i < WIDTH; i++) {
        values.lane[i] = value;
    }
    return values;
}

FUNCTION Vector broadcast_float(float value) {
    return broadcast(value);
}

FUNCTION Vector multiply_add(Vector a, Vector b, Vector c) {
    UNROLL for (int i = 0; i < WIDTH; i++) {
        c.lane[i] = fmaf(a.lane[i], b.lane[i], c.lane[i]);
    }
    return c;
}
#elif ACCUMULATE_FP16
FUNCTION Accumulator accumulator_of(Stored value) {
    return value;
}

FUNCTION Vector vector_of(StoredVector values) {
    return values;
}

// An A100's and an H100's second pipe for half arithmetic takes no operand whose halves are known
// to be equal. Our grids are one row, so blockIdx.y is 0, but the compiler cannot know that.
FUNCTION HalfPair twice(HalfBits value) {
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900
    return __byte_perm(value, 0, 0x1010 + blockIdx.y);
#else
    return pair_of(value, value);
#endif
}

FUNCTION Vector broadcast(Accumulator value) {
    Vector values;
    UNROLL for (int i = 0; i < WIDTH / 2; i++) {
        values.pair[i] = twice(value);
    }
    return values;
}

FUNCTION Vector broadcast_float(float value) {
    return broadcast(narrow(value));
}

FUNCTION Vector multiply_add(Vector a, Vector b, Vector c) {
    UNROLL for (int i = 0; i < WIDTH / 2; i++) {
        c.pair[i] = multiply_add_pairs(a.pair[i], b.pair[i], c.pair[i]);
    }
    return c;
}
#endif
