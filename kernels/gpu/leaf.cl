// Householder QR of up to LEAF columns in fp32, by one group: LAPACK's geqr2 and larft together.
//
// Each column takes three passes down the rows: its largest entry, its products with every column
// of the leaf, and the reflection. The products with earlier columns give T, the one with itself
// the norm, and those with later columns the update.

#define LEAF TILE_COLUMNS
#define PARTS (THREADS < 8 ? THREADS : 8)

typedef struct {
    float by_thread[LEAF][THREADS];
    float by_part[LEAF][PARTS];
} Reduction;

FUNCTION float combine(float a, float b, bool largest) {
    return largest ? fmax(a, b) : a + b;
}

// Gives every thread the sum, or the largest, of all lanes of all threads, for `count` vectors.
FUNCTION void reduce(LOCAL Reduction *shared, const Lanes *values, int count, bool largest,
                     float *totals) {
    UNROLL for (int j = 0; j < count; j++) {
        float total = 0;
        UNROLL for (int lane = 0; lane < WIDTH; lane++) {
            total = combine(total, values[j].lane[lane], largest);
        }
        shared->by_thread[j][thread_index()] = total;
    }
    synchronize();
    for (int part = thread_index(); part < count * PARTS; part += THREADS) {
        float total = 0;
        for (int thread = part % PARTS; thread < THREADS; thread += PARTS) {
            total = combine(total, shared->by_thread[part / PARTS][thread], largest);
        }
        shared->by_part[part / PARTS][part % PARTS] = total;
    }
    synchronize();
    UNROLL for (int j = 0; j < count; j++) {
        totals[j] = 0;
        UNROLL for (int part = 0; part < PARTS; part++) {
            totals[j] = combine(totals[j], shared->by_part[j][part], largest);
        }
    }
}

// The rows below the diagonal of the column in hand, in all the leaf's columns.
typedef struct {
    GLOBAL float *start;
    Index rows, stride;
    int width, current;
} Tail;

#define FOR_EACH_VECTOR(row, tail)                                                                 \
    for (Index row = thread_index() * WIDTH; row < (tail).rows; row += THREADS * WIDTH)

FUNCTION Vector tail_vector(Tail tail, Index row, int column) {
    return load(tail.start + row + column * tail.stride, items_left(row, tail.rows, WIDTH), false);
}

FUNCTION void put_vector(Tail tail, Index row, GLOBAL float *column, Vector values) {
    store(values, column + row, items_left(row, tail.rows, WIDTH), false);
}

FUNCTION float largest_entry(Tail tail, LOCAL Reduction *shared) {
    Lanes largest;
    largest.vector = broadcast_float(0);
    FOR_EACH_VECTOR(row, tail) {
        Lanes x;
        x.vector = tail_vector(tail, row, tail.current);
        UNROLL for (int lane = 0; lane < WIDTH; lane++) {
            const float size = fabs(x.lane[lane]);
            largest.lane[lane] = size > largest.lane[lane] ? size : largest.lane[lane];
        }
    }
    float total;
    reduce(shared, &largest, 1, true, &total);
    return total;
}

// Of `scale` times the current column with each other column, and with itself so scaled.
FUNCTION void find_products(Tail tail, float scale, LOCAL Reduction *shared, float *products) {
    Lanes acc[LEAF];
    UNROLL for (int j = 0; j < LEAF; j++) {
        acc[j].vector = broadcast_float(0);
    }
    FOR_EACH_VECTOR(row, tail) {
        const Vector x = scale * tail_vector(tail, row, tail.current);
        UNROLL for (int j = 0; j < LEAF; j++) {
            if (j < tail.width) {
                const Vector other = j == tail.current ? x : tail_vector(tail, row, j);
                acc[j].vector = multiply_add(x, other, acc[j].vector);
            }
        }
    }
    reduce(shared, acc, LEAF, false, products);
}

// I - tau v v' turns the column into `diagonal`. Below its 1, v is the column * scale * inverse.
typedef struct {
    float tau, diagonal, scale, inverse;
    float pull[LEAF]; // -tau v' times each column
} Reflector;

FUNCTION Reflector find_reflector(Tail tail, LOCAL Reduction *shared) {
    const float largest = largest_entry(tail, shared);
    float top[LEAF], products[LEAF];
    UNROLL for (int j = 0; j < LEAF; j++) {
        top[j] = j < tail.width ? (tail.start - 1)[j * tail.stride] : 0;
    }
    // A power of two brings the column near 1, where squares neither overflow nor underflow.
    const float head = (tail.start - 1)[tail.current * tail.stride];
    const int exponent = ilogb(fmin(fmax(fmax(largest, fabs(head)), 2e-38f), 8e37f));
    Reflector h;
    h.scale = ldexp(1.0f, -exponent);
    find_products(tail, h.scale, shared, products);

    float squares = 0;
    UNROLL for (int j = 0; j < LEAF; j++) {
        squares = j == tail.current ? products[j] : squares;
    }
    const float alpha = head * h.scale;
    const float beta = -copysign(sqrt(alpha * alpha + squares), alpha);
    const bool reflects = largest > 0;
    h.tau = reflects ? (beta - alpha) / beta : 0;
    h.diagonal = reflects ? ldexp(beta, exponent) : head;
    h.inverse = reflects ? 1 / (alpha - beta) : 0;
    UNROLL for (int j = 0; j < LEAF; j++) {
        h.pull[j] = -h.tau * (top[j] + products[j] * h.inverse);
    }
    return h;
}

FUNCTION void reflect_tail(Tail tail, const Reflector *h, GLOBAL float *v) {
    FOR_EACH_VECTOR(row, tail) {
        const Vector x = h->inverse * (h->scale * tail_vector(tail, row, tail.current));
        put_vector(tail, row, tail.start + tail.current * tail.stride, x);
        put_vector(tail, row, v, x);
        UNROLL for (int j = 1; j < LEAF; j++) {
            if (j > tail.current && j < tail.width) {
                put_vector(tail, row, tail.start + j * tail.stride,
                           multiply_add(x, broadcast(h->pull[j]), tail_vector(tail, row, j)));
            }
        }
    }
}

FUNCTION void reflect_top(Tail tail, const Reflector *h) {
    GLOBAL float *top = tail.start - 1;
    top[tail.current * tail.stride] = h->diagonal;
    UNROLL for (int j = 1; j < LEAF; j++) {
        if (j > tail.current && j < tail.width) {
            top[j * tail.stride] += h->pull[j];
        }
    }
}

// `t` is the corner of the leaf's block. A row is always written by the same thread.
FUNCTION void extend_t(GLOBAL float *t, Index stride, int rows, int current, const Reflector *h) {
    for (int row = thread_index(); row < rows; row += THREADS) {
        float entry = row == current ? h->tau : 0;
        UNROLL for (int j = 0; j < LEAF; j++) {
            if (row <= j && j < current) {
                entry += t[row + j * stride] * h->pull[j];
            }
        }
        t[row + current * stride] = entry;
    }
}

KERNEL leaf(GLOBAL float *panel, GLOBAL float *v, GLOBAL float *t, const LeafArguments p,
            const unsigned int first_group) {
    SHARED Reduction shared;
    for (int j = 0; j < p.width; j++) {
        const Index diagonal = p.first + j;
        Tail tail;
        tail.start = panel + p.panel_offset + p.first * p.panel_stride + diagonal + 1;
        tail.rows = p.rows - diagonal - 1;
        tail.stride = p.panel_stride;
        tail.width = p.width;
        tail.current = j;
        const Reflector h = find_reflector(tail, &shared);

        GLOBAL float *v_column = v + p.v_offset + diagonal * p.v_stride;
        for (Index row = thread_index(); row <= diagonal; row += THREADS) {
            v_column[row] = row == diagonal ? 1.0f : 0.0f;
        }
        reflect_tail(tail, &h, v_column + diagonal + 1);
        if (thread_index() == 0) {
            reflect_top(tail, &h);
        }
        extend_t(t + p.t_offset + p.first * (p.t_stride + 1), p.t_stride, p.t_rows - (int)p.first,
                 j, &h);
        synchronize();
    }
}
