// Why one device beats another, each in its fastest reduced precision.
#include "reports/sections/sections.h"

#include "core/backend_info.h"

enum {
    MOST_FOR_EVERY_PAIR = 3
};

// The largest case that has one limit on both devices.
typedef struct {
    const CaseResults *own, *theirs;
    const Row *own_row, *their_row;
} CasePair;

typedef struct {
    const DeviceResults *device, *other;
    size_t shared;
    bool paired;
    CasePair largest[BOUND_COUNT]; // the last is for cases whose limits differ
} DeviceGap;

static const Row *row_to_compare(const CaseResults *results, bool in_fp32) {
    const Row *fastest = NULL;
    double most = 0;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const double ratio = case_speedup(results, precision).ratio;
        fastest = ratio > most ? results->best[precision] : fastest;
        most = fmax(most, ratio);
    }
    return in_fp32 ? results->baseline : fastest;
}

static DeviceGap gap_in(const DeviceResults *device, const DeviceResults *other, bool in_fp32) {
    DeviceGap gap = {.device = device, .other = other};
    for (const CaseResults *own = device->cases; own < device->cases + device->case_count; own++) {
        const CaseResults *theirs = device_find_case(other, own->subject);
        if (!theirs) {
            continue;
        }
        gap.shared++;
        const Bound bound = own->bound == theirs->bound ? own->bound : BOUND_UNKNOWN;
        const CasePair pair = {own, theirs, row_to_compare(own, in_fp32),
                               row_to_compare(theirs, in_fp32)};
        CasePair *largest = &gap.largest[bound];
        if (pair.own_row && pair.their_row &&
            (!largest->own || case_is_larger(own, largest->own, bound))) {
            *largest = pair;
            gap.paired = true;
        }
    }
    return gap;
}

static DeviceGap gap_between(const DeviceResults *device, const DeviceResults *other) {
    const DeviceGap gap = gap_in(device, other, false);
    return gap.paired ? gap : gap_in(device, other, true);
}

static SpeedupSplit split_of(CasePair pair) {
    return split_gap(pair.own_row, pair.own->baseline, pair.their_row, pair.theirs->baseline);
}

static bool is_behind(const DeviceGap *gap) {
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        if (gap->largest[bound].own) {
            return split_of(gap->largest[bound]).ratio < 1;
        }
    }
    return false;
}

static const char *gap_sentence(Arena *arena, const DeviceGap *gap, CasePair pair) {
    const Precision own = pair.own_row->precision;
    const Precision theirs = pair.their_row->precision;
    const SpeedupSplit split = split_of(pair);
    const bool is_own = precisions[own].needs_tensor_cores || uses_fp32_units(theirs);
    const char *const names[FACTOR_COUNT] = {[FACTOR_UNITS] = "units and clock",
                                             [FACTOR_BANDWIDTH] = "bandwidth",
                                             [FACTOR_ARITHMETIC] =
                                                 arithmetic_name(arena, is_own ? own : theirs)};
    const char *causes = "";
    for (SplitFactor factor = FACTOR_UNITS; factor < FACTOR_REMAINDER; factor++) {
        if (fabs(split.factors[factor] - 1) >= 0.005) {
            causes = arena_text(arena, "%s %s from %s,", causes,
                                word_ratio(split.factors[factor]).text, names[factor]);
        }
    }
    const double rest = split.factors[FACTOR_REMAINDER];
    return arena_text(
        arena, "%s on %s (%s against %s)%s.", word_ratio(split.ratio).text,
        case_in_brief(arena, gap->device->usual, pair.own->subject), precisions[own].name,
        precisions[theirs].name,
        isnan(rest) ? "" : arena_text(arena, ":%s %s unexplained", causes, word_ratio(rest).text));
}

static void add_gap(Document *document, const DeviceResults *device, const DeviceResults *other) {
    DeviceGap gap = gap_between(device, other);
    if (is_behind(&gap)) {
        gap = gap_between(gap.other, gap.device);
    }
    const char *text = "";
    // The last two kinds of case are worth a sentence only where there is nothing better.
    for (Bound bound = 0; bound < BOUND_COUNT && (bound < BOUND_LAUNCH || !*text); bound++) {
        if (gap.largest[bound].own) {
            text = join_texts(document->arena, text, " ",
                              gap_sentence(document->arena, &gap, gap.largest[bound]));
        }
    }
    const char *why_not = gap.shared == 0
                              ? "They share no cases, so they cannot be compared."
                              : "None of the cases that they share has an fp32 time on both.";
    document->modelled = device->modelled || other->modelled;
    document_add(document, BLOCK_ITEM, "%s", gap.paired ? text : why_not);
    document_lead(document, gap.paired ? "%s over %s:" : "%s and %s:", gap.device->name,
                  gap.other->name);
    document->modelled = false;
}

// A model of a GPU is set beside a measured GPU, but not beside the CPU that happened to run it.
static bool comparable(const DeviceResults *a, const DeviceResults *b) {
    return a->earliest->cache == b->earliest->cache &&
           (a->modelled == b->modelled || strcmp(a->earliest->backend, b->earliest->backend) == 0);
}

// The earlier device to set one beside, where there are too many for every pair: the first GPU that
// shares cases with it, or else the first that does, or else the first.
static const DeviceResults *reference_for(const DeviceResults *devices,
                                          const DeviceResults *device) {
    const DeviceResults *reference = NULL;
    int best = -1;
    for (const DeviceResults *other = devices; other < device && best < 2; other++) {
        if (!comparable(device, other)) {
            continue;
        }
        const BackendInfo *backend = backend_info(other->earliest->backend);
        const int merit =
            gap_between(device, other).paired ? 1 + (backend && !backend->is_host) : 0;
        if (merit > best) {
            reference = other;
            best = merit;
        }
    }
    return reference;
}

void add_gaps(Document *document, const DeviceResults *devices, size_t count) {
    bool opened = false;
    for (size_t i = 1; i < count; i++) {
        size_t peers = 0;
        for (size_t j = 0; j < count; j++) {
            peers += comparable(&devices[i], &devices[j]);
        }
        const DeviceResults *reference =
            peers > MOST_FOR_EVERY_PAIR ? reference_for(devices, &devices[i]) : NULL;
        for (size_t j = 0; j < i; j++) {
            if (reference ? reference != &devices[j] : !comparable(&devices[i], &devices[j])) {
                continue;
            }
            if (!opened) {
                document_add(document, BLOCK_HEADING, "Why the devices differ");
                document_add(document, BLOCK_NOTE,
                             "Each device runs the largest compute-bound and the largest "
                             "bandwidth-bound case that they share, in its fastest reduced "
                             "precision, or else in fp32. The factors multiply to the ratio.");
                opened = true;
            }
            add_gap(document, &devices[i], &devices[j]);
        }
    }
}
