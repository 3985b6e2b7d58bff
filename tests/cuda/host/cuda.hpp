// CUDA's own words for the host's C++ compiler, and the functions that kernels/cuda/prelude.cu
// writes in PTX. It comes before a kernel's source, and after it comes a list of HOST_FUNCTIONs.
#include "core/half.h"
#include "object.h"

static const HostRuntime *host;

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads, blocks)
#define __shared__ static
#define __syncthreads() host->wait_for_block()
#define __uint_as_float float_of_bits
#define __float_as_uint bits_of_float
#define __syncwarp() host->wait_for_warp()

struct HostIndex {
    unsigned x;
};
#define threadIdx (HostIndex{host->thread})
#define blockIdx (HostIndex{host->block})

// <cmath> would take longer to compile than the kernel does.
#define fmaf __builtin_fmaf
#define fmax __builtin_fmaxf
#define fmin __builtin_fminf
#define fabs __builtin_fabsf
#define sqrt __builtin_sqrtf
#define ilogb __builtin_ilogbf
#define ldexp __builtin_ldexpf
#define copysign __builtin_copysignf

static inline unsigned opaque(unsigned value) {
    return value;
}

static inline float widen(Half half) {
    return half_to_float(half);
}

static inline Half narrow(float value) {
    return half_from_float(value);
}

static inline uint32_t pair_of(Half first, Half second) {
    return first | (uint32_t)second << 16;
}

static inline Half half_of(uint32_t pair, int which) {
    return (Half)(pair >> 16 * which);
}

static inline uint32_t multiply_add_pairs(uint32_t a, uint32_t b, uint32_t c) {
    return pair_of(host->half_fma(half_of(a, 0), half_of(b, 0), half_of(c, 0)),
                   host->half_fma(half_of(a, 1), half_of(b, 1), half_of(c, 1)));
}

// The prelude's types are not known yet, so these are templates, and the sums' kind is their size.
template <typename Vector> static constexpr bool has_half_sums = sizeof(Vector) == 16;

template <typename Fragment>
static Fragment host_load(WmmaKind kind, bool along_k, const Half *from, int pitch) {
    Wmma part = {kind, along_k, false, from, pitch};
    Fragment fragment = {};
    host->wmma(&part);
    for (int i = 0; i < HOST_LANE_ELEMENTS; i += 2) {
        fragment.pair[i / 2] = pair_of(from[part.offsets[i]], from[part.offsets[i + 1]]);
    }
    return fragment;
}

#define load_a_fragment(from, pitch) host_load<Fragment>(WMMA_LOAD_A, A_ALONG_K, from, pitch)
#define load_b_fragment(from, pitch) host_load<Fragment>(WMMA_LOAD_B, B_ALONG_K, from, pitch)

template <typename Fragment, typename Vector>
static Vector multiply_add_fragments(Fragment a, Fragment b, Vector sums) {
    Wmma part = {WMMA_MULTIPLY, false, has_half_sums<Vector>};
    const auto floats = floats_of(sums);
    memcpy(part.a, a.pair, sizeof part.a);
    memcpy(part.b, b.pair, sizeof part.b);
    memcpy(part.sums, floats.lane, sizeof part.sums);
    host->wmma(&part);
    for (int i = 0; i < HOST_LANE_ELEMENTS; i += 2) {
        if constexpr (has_half_sums<Vector>) {
            sums.pair[i / 2] = pair_of(narrow(part.sums[i]), narrow(part.sums[i + 1]));
        } else {
            memcpy(&sums.lane[i], &part.sums[i], 2 * sizeof(float));
        }
    }
    return sums;
}

template <typename Vector, typename Accumulator>
static void store_fragment(Vector sums, Accumulator *to, int pitch) {
    Wmma part = {WMMA_STORE, false, has_half_sums<Vector>, to, pitch};
    host->wmma(&part);
    for (int i = 0; i < HOST_LANE_ELEMENTS; i++) {
        to[part.offsets[i]] = ((const Accumulator *)&sums)[i];
    }
}

// Both accesses are made here, where the sanitizers see them. The place holds NaN until the copy is
// waited for, since a real one may land at any time in between.
static inline void start_copy(Half *to, const Half *from, bool inside) {
    const HostVector data = inside ? *(const HostVector *)from : HostVector{};
    *(HostVector *)to = HostVector{{UINT64_MAX, UINT64_MAX}};
    host->start_copy(to, &data);
}

static inline void commit_copies() {
    host->commit_copies();
}

template <int latest> static void wait_for_copies() {
    host->wait_for_copies(latest);
}

// HOST_SHARED follows the declaration of a kernel's one shared variable. The size is wanted before
// any thread runs, so it is noted as the object loads.
static size_t host_shared_bytes;
template <size_t bytes> static const bool host_noted = (host_shared_bytes = bytes) > 0;
#define HOST_SHARED(name)                                                                          \
    (void)host_noted<sizeof name>;                                                                 \
    host->declare_shared(&name, sizeof name);

template <typename Type> static constexpr bool host_is_pointer = false;
template <typename Type> static constexpr bool host_is_pointer<Type *> = true;

template <auto kernel, typename... Types>
static void host_run(const HostRuntime *runtime, void **values) {
    // The members of a braced list are evaluated in order; the arguments of a call are not.
    struct Call {
        Call(Types... arguments) {
            kernel(arguments...);
        }
    };
    host = runtime;
    Call{*(Types *)*values++...};
}

template <auto kernel, typename... Types>
static HostFunction host_describe(void (*)(Types...), const char *name, unsigned threads,
                                  int first_architecture) {
    return {name,
            threads,
            host_shared_bytes,
            sizeof...(Types),
            {{sizeof(Types), host_is_pointer<Types>}...},
            host_run<kernel, Types...>,
            first_architecture};
}

#define HOST_FUNCTION(name)                                                                        \
    host_describe<name>(name, #name, THREADS,                                                      \
                        ASYNC_COPIES      ? 80                                                     \
                        : TENSOR_CORES    ? 70                                                     \
                        : ACCUMULATE_FP16 ? 53                                                     \
                                          : 0)
