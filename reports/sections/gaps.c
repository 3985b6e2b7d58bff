// Why one device beats another, each in its fastest half precision.
#include "core/backend_info.h"
#include "reports/document/wording.h"
#include "reports/sections/sections.h"

#include <math.h>
#include <string.h>

enum {
    MOST_FOR_EVERY_PAIR = 3
};

// The largest case that has one limit on both devices.
typedef struct {
    const CaseResults *own, *theirs;
    const Row *own_row, *their_row;
} Pairing;

typedef struct {
    const DeviceResults *device, *other;
    size_t shared;
    bool paired;
    Pairing largest[BOUND_COUNT]; // the last is for cases whose limits differ
} Gap;

static const Row *fastest_half(const CaseResults *results) {
    const Row *fastest = NULL;
    for (Precision precision = PRECISION_FP32 + 1; precision < PRECISION_COUNT; precision++) {
        const Row *row = case_result(results, precision);
        if (!isnan(case_speedup(results, precision).ratio) &&
            (!fastest || row->result.timing.median_s < fastest->result.timing.median_s)) {
            fastest = row;
        }
    }
    return fastest;
}

static const Row *fp32_baseline(const CaseResults *results) {
    return results->baseline;
}

static Gap gap_in(const DeviceResults *device, const DeviceResults *other,
                  const Row *(*row_of)(const CaseResults *)) {
    Gap gap = {.device = device, .other = other};
    for (const CaseResults *own = device->cases; own < device->cases + device->case_count; own++) {
        const CaseResults *theirs = device_find_case(other, own->subject);
        if (!theirs) {
            continue;
        }
        gap.shared++;
        const Bound bound = own->bound == theirs->bound ? own->bound : BOUND_UNKNOWN;
        const Pairing pairing = {own, theirs, row_of(own), row_of(theirs)};
        Pairing *largest = &gap.largest[bound];
        if (pairing.own_row && pairing.their_row &&
            (!largest->own || case_is_larger(own, largest->own, bound))) {
            *largest = pairing;
            gap.paired = true;
        }
    }
    return gap;
}

static Gap gap_between(const DeviceResults *device, const DeviceResults *other) {
    const Gap gap = gap_in(device, other, fastest_half);
    return gap.paired ? gap : gap_in(device, other, fp32_baseline);
}

static Split split_of(Pairing pairing) {
    return split_gap(pairing.own_row, pairing.own->baseline, pairing.their_row,
                     pairing.theirs->baseline);
}

static bool is_behind(const Gap *gap) {
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        if (gap->largest[bound].own) {
            return split_of(gap->largest[bound]).ratio < 1;
        }
    }
    return false;
}

static void tell_bound(Document *document, const Gap *gap, Bound bound) {
    const Pairing pairing = gap->largest[bound];
    const Precision own = pairing.own_row->precision;
    const Precision theirs = pairing.their_row->precision;
    const Split split = split_of(pairing);
    const char *const names[FACTOR_COUNT] = {
        [FACTOR_UNITS] = "units and clock",
        [FACTOR_BANDWIDTH] = "bandwidth",
        [FACTOR_ARITHMETIC] = arithmetic_name(precisions[own].needs_tensor_cores ? own : theirs)};
    document_continue(document, "%s%s on %s (%s against %s)", *document->last->text ? " " : "",
                      word_ratio(split.ratio).text,
                      case_in_brief(document->arena, gap->device, pairing.own->subject),
                      precisions[own].name, precisions[theirs].name);
    if (!isnan(split.factors[FACTOR_REMAINDER])) {
        document_continue(document, ":");
        for (Factor factor = FACTOR_UNITS; factor < FACTOR_REMAINDER; factor++) {
            if (fabs(split.factors[factor] - 1) >= 0.005) {
                document_continue(document, " %s from %s,", word_ratio(split.factors[factor]).text,
                                  names[factor]);
            }
        }
        document_continue(document, " %s unexplained",
                          word_ratio(split.factors[FACTOR_REMAINDER]).text);
    }
    document_continue(document, ".");
}

static void tell_gap(Document *document, const DeviceResults *device, const DeviceResults *other) {
    Gap gap = gap_between(device, other);
    if (is_behind(&gap)) {
        gap = gap_between(gap.other, gap.device);
    }
    size_t told = 0;
    document->modelled = device->modelled || other->modelled;
    document_add(document, BLOCK_ITEM, "%s", "");
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        // The rest is worth a sentence only where there is nothing better.
        if (gap.largest[bound].own && (bound < BOUND_LAUNCH || told == 0)) {
            tell_bound(document, &gap, bound);
            told++;
        }
    }
    if (told == 0) {
        document_continue(document, "%s",
                          gap.shared == 0
                              ? "They share no cases, so they cannot be compared."
                              : "None of the cases that they share has an fp32 time on both.");
    }
    document_lead(document, "%s %s %s:", gap.device->name, told > 0 ? "over" : "and",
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
static const DeviceResults *hub_for(const DeviceResults *devices, const DeviceResults *device) {
    const DeviceResults *hub = NULL;
    int best = -1;
    for (const DeviceResults *other = devices; other < device && best < 2; other++) {
        if (!comparable(device, other)) {
            continue;
        }
        const int merit =
            gap_between(device, other).paired ? 1 + !backend_is_host(other->earliest->backend) : 0;
        if (merit > best) {
            hub = other;
            best = merit;
        }
    }
    return hub;
}

void add_gaps(Document *document, const DeviceResults *devices, size_t count) {
    bool opened = false;
    for (size_t i = 1; i < count; i++) {
        size_t peers = 0;
        for (size_t j = 0; j < count; j++) {
            peers += comparable(&devices[i], &devices[j]);
        }
        const DeviceResults *hub =
            peers > MOST_FOR_EVERY_PAIR ? hub_for(devices, &devices[i]) : NULL;
        for (size_t j = 0; j < i; j++) {
            if (hub ? hub != &devices[j] : !comparable(&devices[i], &devices[j])) {
                continue;
            }
            if (!opened) {
                document_add(document, BLOCK_HEADING, "Why the devices differ");
                document_add(document, BLOCK_NOTE,
                             "Each device runs the largest compute-bound and the largest "
                             "bandwidth-bound case that they share, in its fastest half precision, "
                             "or else in fp32. "
                             "The factors multiply to the ratio.");
                opened = true;
            }
            tell_gap(document, &devices[i], &devices[j]);
        }
    }
}
