// The two passes that a Householder reflector makes over a few columns.

enum {
    LEAF_VECTORS = 4
};

SPECIALISED void scale_and_dot_at(const float *const columns[LEAF_COLUMNS], float *v, float scale,
                                  size_t row, size_t count, Vector sums[LEAF_COLUMNS]) {
    const Vector scaled = vector_load_some(v, FORMAT_FP32, row, count) * scale;
    UNROLLED for (size_t j = 0; j < LEAF_COLUMNS; j++) {
        sums[j] =
            vector_fma(scaled, vector_load_some(columns[j], FORMAT_FP32, row, count), sums[j]);
    }
    vector_store_some(v, FORMAT_FP32, row, scaled, count);
}

static void scale_and_dot(const QrLeafRows *leaf, size_t column, float scale,
                          float products[LEAF_COLUMNS]) {
    const size_t rows = leaf->rows;
    float *v = leaf->data + column * leaf->stride;
    const float *columns[LEAF_COLUMNS]; // past the edge, the last stands in
    Vector sums[LEAF_COLUMNS];
    UNROLLED for (size_t j = 0; j < LEAF_COLUMNS; j++) {
        columns[j] = leaf->data + min_size(j, leaf->columns - 1) * leaf->stride;
        sums[j] = vector_zero();
    }
    size_t row = 0;
    for (; row + LANES <= rows; row += LANES) {
        scale_and_dot_at(columns, v, scale, row, LANES, sums);
    }
    if (row < rows) {
        scale_and_dot_at(columns, v, scale, row, rows - row, sums);
    }
    UNROLLED for (size_t j = 0; j < LEAF_COLUMNS; j++) {
        products[j] = vector_sum(sums[j]);
    }
}

// A few vectors of the reflector wait in registers while the columns pass.
SPECIALISED void add_multiples_at(QrLeafRows leaf, size_t column, const float *multiples,
                                  size_t row, size_t vectors, size_t count,
                                  Vector squares[LEAF_VECTORS]) {
    Vector v[LEAF_VECTORS];
    float *at = leaf.data + column * leaf.stride + row;
    UNROLLED for (size_t i = 0; i < vectors; i++) {
        v[i] = vector_load_some(at, FORMAT_FP32, i * LANES, count);
    }
    for (size_t j = column + 1; j < leaf.columns; j++) {
        const Vector factor = vector_broadcast(multiples[j]);
        at += leaf.stride;
        UNROLLED for (size_t i = 0; i < vectors; i++) {
            const Vector value =
                vector_fma(factor, v[i], vector_load_some(at, FORMAT_FP32, i * LANES, count));
            vector_store_some(at, FORMAT_FP32, i * LANES, value, count);
            if (j == column + 1) {
                squares[i] = vector_fma(value, value, squares[i]);
            }
        }
    }
}

static float add_multiples(const QrLeafRows *rows, size_t column,
                           const float multiples[LEAF_COLUMNS]) {
    const QrLeafRows leaf = *rows;
    Vector squares[LEAF_VECTORS] = {0};
    size_t row = 0;
    for (; row + LEAF_VECTORS * LANES <= leaf.rows; row += LEAF_VECTORS * LANES) {
        add_multiples_at(leaf, column, multiples, row, LEAF_VECTORS, LANES, squares);
    }
    for (; row < leaf.rows; row += LANES) {
        add_multiples_at(leaf, column, multiples, row, 1, leaf.rows - row, squares);
    }
    return vector_sum((squares[0] + squares[1]) + (squares[2] + squares[3]));
}
