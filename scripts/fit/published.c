#include "scripts/fit/published.h"

#include "core/shape.h"
#include "input/table.h"
#include "input/text_file.h"
#include "support/parse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Published *published;
    bool is_deepbench;
} Reading;

// Transposes do not count: a shape's twin in the fit would flatter the validation.
static size_t fold_of(Shape shape) {
    if (shape.workload == WORKLOAD_GEMM) {
        shape.gemm.transpose_a = shape.gemm.transpose_b = false;
    }
    const ShapeText text = shape_text(&shape);
    uint64_t hash = 0;
    for (const char *letter = text.text; *letter; letter++) {
        hash = random_bits(hash, (uint64_t)*letter);
    }
    return hash % FOLDS;
}

static bool parse(const GpuList *cards, char *const *cells, Measurement *measurement,
                  Error *error) {
    Workload workload = 0;
    *measurement = (Measurement){.gpu = gpus_find(cards, cells[0]), .deepbench_s = NAN};
    if (!measurement->gpu || lineage_of(measurement->gpu).kinship != KINSHIP_MEASURED) {
        return fail(error, "'%.60s' is not among the measured cards of bench/predict/libraries.c",
                    cells[0]);
    }
    if (!workload_parse(cells[1], &workload, error) ||
        !(workloads[workload]->is_product || fail(error, "only products are fitted")) ||
        !shape_parse(workload, cells[2], &measurement->shape, error) ||
        !precision_parse(cells[3], &measurement->precision, error) ||
        !text_to_real(cells[4], "time_s", &measurement->seconds, error)) {
        return false;
    }
    if (measurement->gpu->rates[measurement->precision] == 0) {
        return fail(error, "%s has no %s", cells[0], cells[3]);
    }
    measurement->lineage = lineage_of(measurement->gpu);
    measurement->fold = fold_of(measurement->shape);
    return measurement->seconds > 0 || fail(error, "time_s must be positive");
}

const Measurement *published_find(const Published *published, const Measurement *like,
                                  Precision precision) {
    for (size_t i = 0; i < published->count; i++) {
        const Measurement *other = &published->measurements[i];
        if (other->gpu == like->gpu && other->precision == precision && other->fold == like->fold &&
            shape_compare(&like->shape, &other->shape) == 0) {
            return other;
        }
    }
    return NULL;
}

static bool take_row(void *context, char *const *cells, Error *error) {
    const Reading *reading = context;
    Published *published = reading->published;
    Measurement measurement;
    if (!parse(&published->cards, cells, &measurement, error)) {
        return false;
    }
    const Measurement *earlier = published_find(published, &measurement, measurement.precision);
    if (earlier) {
        published->measurements[earlier - published->measurements].seconds =
            fmin(earlier->seconds, measurement.seconds);
        return true;
    }
    Measurement *grown = grow(published->measurements, published->count, sizeof *grown, error);
    if (!grown) {
        return false;
    }
    measurement.deepbench_s = reading->is_deepbench ? measurement.seconds : NAN;
    published->measurements = grown;
    grown[published->count++] = measurement;
    return true;
}

bool published_read(const char *const *paths, size_t count, Published *published, Error *error) {
    static const char *const columns[] = {"gpu", "workload", "shape", "precision", "time_s"};
    *published = (Published){.count = 0};
    bool ok = gpus_known(&published->cards, error);
    for (size_t i = 0; ok && i < count; i++) {
        Reading reading = {published, i == 0};
        const TableReader reader = {.names = columns,
                                    .count = COUNT_OF(columns),
                                    .required = COUNT_OF(columns),
                                    .take_row = take_row,
                                    .context = &reading,
                                    .kind = "a table of published times"};
        char *text = text_file_read(paths[i], error);
        ok = text && table_read(paths[i], text, &reader, error);
        free(text);
    }
    return ok;
}

void published_free(Published *published) {
    gpus_free(&published->cards);
    free(published->measurements);
}

Setting measurement_setting(const Measurement *measurement, const Constants *constants) {
    return (Setting){constants, measurement->gpu, measurement->lineage, measurement->precision,
                     CACHE_WARM};
}
