#include "output/plan_text.h"

#include "core/shape.h"
#include "support/home.h"
#include "support/text.h"
#include "support/version.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ---- Writing. A line is what it is about, then settings after tabs. The stream keeps a failure.

static void put(FILE *stream, const char *name, const char *value) {
    (void)fprintf(stream, "\t%s %s", name, value[0] ? "" : "(none)");
    for (; *value; value++) {
        const unsigned char byte = (unsigned char)*value;
        (void)fprintf(stream, byte < ' ' || byte == '\\' ? "\\x%02x" : "%c", byte);
    }
}

static void put_number(FILE *stream, const char *name, double value) {
    put(stream, name, isfinite(value) ? text_real(value).text : "");
}

static int by_text(const void *a, const void *b) {
    return strcmp(a, b);
}

static void put_names(FILE *stream, const char *name, NameList names) {
    char list[sizeof names.items + MOST_NAMES] = "";
    qsort(names.items, names.count, sizeof names.items[0], by_text);
    for (size_t i = 0; i < names.count; i++) {
        text_append(list, sizeof list, "%s%s", i > 0 ? "," : "", names.items[i]);
    }
    put(stream, name, list);
}

static void put_options(FILE *stream, const Options *options, const Selection *selection) {
    (void)fputs("fp16bench", stream);
    put(stream, "version", version_text());
    put(stream, "the command", options->place == IN_PREDICT ? "predict" : "run");
    (void)fprintf(stream, "\t--shard %zu/%zu", max_size(options->shard.number, 1),
                  max_size(options->shard.count, 1));
    put_names(stream, "--backend", selection->backends);
    put_names(stream, "--device", selection->devices);
    put_names(stream, "--impl", selection->implementations);
    // A baseline's are set only on a machine of another size, and the rows vouch for them.
    const bool has_threads = options->selection.threads > 0;
    put_number(stream, "--threads", has_threads ? (double)selection->threads : NAN);
    put(stream, "--isa", options->isa ? options->isa : "");
    put_number(stream, "--timeout",
               options->timeouts.phase_s > 0 ? options->timeouts.phase_s : NAN);
    put(stream, "--no-predict", options->no_predict ? "on" : "off");
    put(stream, "--no-error", options->no_error ? "on" : "off");
}

static void put_entry(FILE *stream, const PlanEntry *entry) {
    const Case *subject = &entry->subject;
    const Problem *problem = &subject->problem;
    const RunSettings *method = &entry->settings;
    NameList chosen = {.count = 0};
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        if (precision_in(method->precisions, i)) {
            text_copy(chosen.items[chosen.count++], sizeof chosen.items[0], precisions[i].name);
        }
    }
    (void)fprintf(stream, "\n%s %s", workloads[problem->shape.workload]->name,
                  shape_text(&problem->shape).text);
    put(stream, "label", subject->label);
    put(stream, "network", subject->network);
    put(stream, "operands", subject->operands);
    put(stream, "--inputs", inputs_names[problem->inputs]);
    put_number(stream, "--scale", problem->scale);
    (void)fprintf(stream, "\t--seed %" PRIu64 "\tcount %" PRIu64, problem->seed, subject->count);
    put(stream, "--cache", cache_names[method->cache]);
    put_names(stream, "--precision", chosen);
    put_number(stream, "--min-time", method->rule.min_s);
    put_number(stream, "--max-time", method->rule.max_s);
    put_number(stream, "--max-case-time", method->max_case_s);
}

static void put_card(FILE *stream, const GpuSpec *card) {
    (void)fputs("\n--gpu", stream);
    put(stream, "name", card->name);
    put_number(stream, "capability", card->capability);
    put_number(stream, "multiprocessors", card->multiprocessors);
    put_number(stream, "clock_mhz", card->clock_mhz);
    put_number(stream, "memory_gbps", card->memory_gbps);
    put_number(stream, "memory_bytes", card->memory_bytes);
    put_number(stream, "l2_bytes", card->l2_bytes);
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        put_number(stream, precisions[i].name, card->rates[i]);
    }
}

char *plan_text(const Options *options, const Cases *cases, Error *error) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (stream) {
        put_options(stream, options, &cases->selection);
        for (size_t i = 0; i < cases->plan.count; i++) {
            put_entry(stream, &cases->plan.entries[i]);
        }
        for (size_t i = 0; !options->no_predict && i < cases->cards.count; i++) {
            put_card(stream, &cases->cards.gpus[i]);
        }
        const bool printed = !ferror(stream);
        if (fclose(stream) == 0 && printed) {
            home_abbreviate(text);
            return text;
        }
    }
    free(text);
    error_set(error, STATUS_OUT_OF_MEMORY, "the list of cases does not fit in memory");
    return NULL;
}

// ---- Comparing

typedef struct {
    char **items;
    size_t count;
} Lines;

// The options stay first.
static bool sort_lines(char *text, Lines *lines, Error *error) {
    do {
        char **items = grow(lines->items, lines->count, sizeof *items, error);
        if (!items) {
            return false;
        }
        lines->items = items;
        items[lines->count++] = strsep(&text, "\n");
    } while (text);
    qsort(lines->items + 1, lines->count - 1, sizeof *lines->items, order_strings);
    return true;
}

// Both lines are about the same thing.
static bool name_setting(const char *subject, char *before, char *now, Error *error) {
    const char *was = "";
    const char *is = "";
    while (before && now && strcmp(was, is) == 0) {
        was = strsep(&before, "\t");
        is = strsep(&now, "\t");
    }
    return fail(error, "it was begun with %.150s and now has %.150s%s%s", was, is,
                subject ? ", for " : "", subject ? subject : "");
}

// With settings up to the first that tells a card from others.
static bool name_line(const char *how, char *line, Error *error) {
    char *rest = line;
    const char *subject = strsep(&rest, "\t");
    const char *first = rest ? strsep(&rest, "\t") : "";
    return fail(error, "it was begun %s %s, %s", how, subject, first);
}

static bool lines_agree(const Lines *before, const Lines *now, Error *error) {
    size_t at = 0;
    while (at < before->count && at < now->count &&
           order_strings(before->items + at, now->items + at) == 0) {
        at++;
    }
    char *was = at < before->count ? before->items[at] : NULL;
    char *is = at < now->count ? now->items[at] : NULL;
    if (!was && !is) {
        return true;
    }
    if (was && is && (at == 0 || before->count == now->count) &&
        strncmp(was, is, strcspn(was, "\t") + 1) == 0) {
        return name_setting(at > 0 ? was : NULL, was, is, error);
    }
    const bool dropped = !is || (was && strcmp(was, is) < 0);
    return dropped ? name_line("with", was, error) : name_line("without", is, error);
}

bool plan_texts_agree(char *before, char *now, Error *error) {
    Lines lines[2] = {{NULL, 0}, {NULL, 0}};
    const bool agree = sort_lines(before, &lines[0], error) && sort_lines(now, &lines[1], error) &&
                       lines_agree(&lines[0], &lines[1], error);
    free(lines[0].items);
    free(lines[1].items);
    return agree;
}
