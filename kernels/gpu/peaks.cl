// The most arithmetic, and the most reading, that a device can do.
// Each keeps its result alive by a store that the host's numbers never trigger.

#define CHAINS THREAD_COLUMNS // independent sums, to cover the latency of one

FUNCTION void keep_alive(const Vector *chains, GLOBAL Vector *sink) {
    union {
        Floats vector;
        float lane[WIDTH];
    } total;
    total.vector = floats_of(chains[0]);
    UNROLL for (int i = 1; i < CHAINS; i++) {
        total.vector = total.vector + floats_of(chains[i]);
    }
    UNROLL for (int lane = 0; lane < WIDTH; lane++) {
        if (total.lane[lane] == -1) {
            *sink = chains[0];
        }
    }
}

FUNCTION Vector advance(Vector chain, const PeakArguments *p) {
#if TENSOR_CORES
    return multiply_add_fragments(broadcast_fragment(p->factor), broadcast_fragment(p->addend),
                                  chain);
#else
    return multiply_add(chain, broadcast_float(p->factor), broadcast_float(p->addend));
#endif
}

// A step is TILE_DEPTH multiply-adds on every chain. The chains start from memory, so that no
// compiler can know that their lanes are alike.
KERNEL arithmetic(GLOBAL Vector *data, const PeakArguments p, const unsigned int first_group) {
    Vector chains[CHAINS];
    UNROLL for (int i = 0; i < CHAINS; i++) {
        chains[i] = data[i * THREADS + thread_index()];
    }
    for (int step = 0; step < (int)p.steps; step++) {
        UNROLL for (int i = 0; i < CHAINS * TILE_DEPTH; i++) {
            chains[i % CHAINS] = advance(chains[i % CHAINS], &p);
        }
    }
    keep_alive(chains, data);
}

// A step reads a vector for every chain. Each chain has its own stretch of memory, because one
// stream does not keep a processor's prefetchers busy.
KERNEL bandwidth(GLOBAL Vector *data, const PeakArguments p, const unsigned int first_group) {
    const Vector factor = broadcast_float(p.factor);
    GLOBAL const Vector *next =
        data + (first_group + group_index()) * p.steps * (CHAINS * THREADS) + thread_index();
    Vector chains[CHAINS];
    UNROLL for (int i = 0; i < CHAINS; i++) {
        chains[i] = broadcast_float(p.addend);
    }
    for (int step = 0; step < (int)p.steps; step++, next += THREADS) {
        UNROLL for (int i = 0; i < CHAINS; i++) {
            chains[i] = multiply_add(next[i * THREADS * p.steps], factor, chains[i]);
        }
    }
    keep_alive(chains, data);
}
