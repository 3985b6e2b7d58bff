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
        const double ratio = value_if(!result_is_useless(results, precision),
                                      case_speedup(results, precision).ratio);
        fastest = ratio > most ? results->best[precision] : fastest;
        most = fmax(most, ratio);
    }
    return in_fp32 ? results->baseline : fastest;
}

static bool is_guessed(CasePair pair) {
    return case_is_guessed(pair.own) || case_is_guessed(pair.theirs);
}

static bool is_better_pair(CasePair pair, CasePair other, Bound bound) {
    if (!other.own || is_guessed(pair) != is_guessed(other)) {
        return !other.own || is_guessed(other);
    }
    return case_is_larger(pair.own, other.own, bound);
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
        if (pair.own_row && pair.their_row && is_better_pair(pair, *largest, bound)) {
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
    document_lead(document, gap.paired ? "%s over %s:" : "%s and %s:", gap.device->short_name,
                  gap.other->short_name);
    document->modelled = false;
}

// A device's total in its best precision, or in fp32 where that is faster.
typedef struct {
    Totals totals;
    Precision precision;
    double seconds;
} BestTotal;

static BestTotal best_total(const Opening *opening, const DeviceResults *device) {
    const Totals totals = opening_totals(opening, device);
    const Precision precision =
        totals.of[totals.best].speedup.ratio > 1 ? totals.best : PRECISION_FP32;
    return (BestTotal){totals, precision, totals.of[precision].seconds};
}

static void add_gap_in_totals(Document *document, const Opening *opening,
                              const DeviceResults *device, const DeviceResults *other) {
    const BestTotal both[] = {best_total(opening, device), best_total(opening, other)};
    const BestTotal *fast = &both[both[1].seconds < both[0].seconds];
    const BestTotal *slow = &both[fast == both];
    const double fp32_ratio =
        slow->totals.of[PRECISION_FP32].seconds / fast->totals.of[PRECISION_FP32].seconds;
    const bool is_same_work = fast->totals.cases > 0 &&
                              !totals_fall_short(&fast->totals, slow->totals.flops) &&
                              !totals_fall_short(&slow->totals, fast->totals.flops);
    document->modelled = device->modelled || other->modelled;
    if (is_same_work) {
        document_add(document, BLOCK_ITEM, "%s (%s in %s against %s in %s). In fp32 it is %s.",
                     word_ratio(slow->seconds / fast->seconds).text,
                     word_seconds(fast->seconds).text, precisions[fast->precision].name,
                     word_seconds(slow->seconds).text, precisions[slow->precision].name,
                     word_ratio(fp32_ratio).text);
    } else {
        document_add(document, BLOCK_ITEM,
                     "They have times for different cases, so their totals cannot be compared.");
    }
    document_lead(document,
                  is_same_work ? "%s over %s:" : "%s and %s:", fast->totals.device->short_name,
                  slow->totals.device->short_name);
    document->modelled = false;
}

// A model of a GPU is set beside a measured GPU, but not beside the CPU that happened to run it.
static bool comparable(const DeviceResults *a, const DeviceResults *b) {
    return a->earliest->cache == b->earliest->cache &&
           (a->modelled == b->modelled || strcmp(a->earliest->backend, b->earliest->backend) == 0);
}

// The earlier device to set one beside, where there are too many for every pair: the first GPU that
// shares cases with it, or else the first that does, or else the first.
static const DeviceResults *reference_for(const OpeningCard *cards, size_t index) {
    const DeviceResults *device = cards[index].device;
    const DeviceResults *reference = NULL;
    int best = -1;
    for (size_t i = 0; i < index && best < 2; i++) {
        const DeviceResults *other = cards[i].device;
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

static void add_heading(Document *document, const Opening *opening) {
    document_add(document, BLOCK_HEADING, "Why the devices differ");
    if (opening->is_of_totals) {
        document_add(document, BLOCK_NOTE,
                     "Each ratio is of the total times of %s, with each device in its best "
                     "precision.",
                     opening->network
                         ? arena_text(document->arena, "the layers of %s", opening->network->name)
                         : "the whole list");
    } else {
        document_add(document, BLOCK_NOTE,
                     "Each device runs the largest compute-bound and the largest bandwidth-bound "
                     "case that they share, in its fastest reduced precision, or else in fp32. The "
                     "factors multiply to the ratio.");
    }
}

void add_gaps(Document *document, const Opening *opening) {
    const OpeningCard *cards = opening->cards;
    size_t gaps = 0;
    for (size_t i = 1; i < opening->card_count; i++) {
        const DeviceResults *device = cards[i].device;
        size_t peers = 0;
        for (size_t j = 0; j < opening->card_count; j++) {
            peers += comparable(device, cards[j].device);
        }
        const DeviceResults *reference =
            peers > MOST_FOR_EVERY_PAIR ? reference_for(cards, i) : NULL;
        for (size_t j = 0; j < i; j++) {
            const DeviceResults *other = cards[j].device;
            if (reference ? reference != other : !comparable(device, other)) {
                continue;
            }
            if (gaps++ == 0) {
                add_heading(document, opening);
            }
            if (opening->is_of_totals) {
                add_gap_in_totals(document, opening, device, other);
            } else {
                add_gap(document, device, other);
            }
        }
    }
}
