// The files that other programs read. All text has come through the arena, and so is one line of
// valid UTF-8 with no control character: a few escapes are all that XML needs.
#include "reports/gate/outputs.h"

#include "reports/folder/draft.h"
#include "reports/render/render.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

static void put_xml(FILE *stream, const char *before, const char *text, const char *after) {
    fputs(before, stream);
    render_xml_text(stream, text);
    fputs(after, stream);
}

static bool is_skipped(const Judgement *judgement) {
    const Row *now = judgement->track->now;
    return !verdict_fails(judgement->verdict) && (!now || now->result.outcome.status != STATUS_OK);
}

static void put_test(FILE *stream, Arena *arena, const Judgement *judgement, const char *setting) {
    const char *verdict = verdict_names[judgement->verdict];
    const char *why = judgement_text(arena, judgement);
    const char *message = arena_text(arena, "%s%s%s", verdict, *why ? ": " : "", why);
    put_xml(stream, "    <testcase classname=\"", setting, "\"");
    put_xml(stream, " name=\"", track_row_name(arena, judgement->track), "\" time=\"0\">");
    if (verdict_fails(judgement->verdict)) {
        put_xml(stream, "<failure type=\"", verdict, "\"");
        put_xml(stream, " message=\"", message, "\">");
        put_xml(stream, "", message, "</failure>"); // GitLab shows this one
    } else if (is_skipped(judgement)) {
        put_xml(stream, "<skipped message=\"", message, "\"/>");
    } else {
        put_xml(stream, "<system-out>", message, "</system-out>");
    }
    fputs("</testcase>\n", stream);
}

static void put_suite(FILE *stream, Arena *arena, const GateSetting *suite) {
    const Judgement *judgements = suite->judgements;
    const char *setting = track_setting(arena, judgements->track);
    size_t skipped = 0;
    for (size_t i = 0; i < suite->count; i++) {
        skipped += is_skipped(&judgements[i]);
    }
    put_xml(stream, "  <testsuite name=\"", setting, "\"");
    fprintf(stream, " tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n", suite->count,
            suite->failures, skipped);
    for (size_t i = 0; i < suite->count; i++) {
        put_test(stream, arena, &judgements[i], setting);
    }
    fputs("  </testsuite>\n", stream);
}

void gate_write_junit(FILE *stream, Arena *arena, const Gate *gate) {
    const size_t unjudged = gate->failures == 0 && !gate_passes(gate);
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuites name=\"fp16bench compare\" tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n",
            gate->history.count + unjudged, gate->failures + unjudged);
    if (unjudged) {
        fputs("  <testsuite name=\"compare\" tests=\"1\" failures=\"1\" errors=\"0\">\n"
              "    <testcase classname=\"compare\" name=\"some row is judged\" time=\"0\">"
              "<failure message=\"no row is ok on both sides\">no row is ok on both "
              "sides</failure></testcase>\n"
              "  </testsuite>\n",
              stream);
    }
    for (size_t i = 0; i < gate->setting_count; i++) {
        put_suite(stream, arena, &gate->settings[i]);
    }
    fputs("</testsuites>\n", stream);
}

static json_t *benchmark_entry(Arena *arena, const Judgement *judgement) {
    const Track *track = judgement->track;
    const Row *row = track->now;
    const Timing *timing = &row->result.timing;
    const double reach_s =
        fmax(timing->high_s - timing->median_s, timing->median_s - timing->low_s);
    const char *name =
        arena_text(arena, "%s: %s%s", track_setting(arena, track), track_row_name(arena, track),
                   row->result.arithmetic == ARITHMETIC_EMULATED ? ", emulated" : "");
    const char *range = isfinite(reach_s) ? arena_text(arena, "\u00b1 %.3g", 1e3 * reach_s) : NULL;
    const char *extra =
        arena_text(arena, "%s; error %s; %s", verdict_names[judgement->verdict],
                   word_error(row->result.accuracy.error).text, row->result.algorithm);
    return json_pack("{s:s, s:s, s:f, s:s*, s:s}", "name", name, "unit", "ms", "value",
                     1e3 * timing->median_s, "range", range, "extra", extra);
}

// A row without a time is left out, since null would count as a perfect time.
void gate_write_benchmark(FILE *stream, Arena *arena, const Gate *gate) {
    json_t *entries = json_array();
    bool ok = entries != NULL;
    for (size_t i = 0; ok && i < gate->history.count; i++) {
        const Row *row = gate->history.tracks[i].now;
        if (row && row->result.outcome.status == STATUS_OK &&
            isfinite(1e3 * row->result.timing.median_s)) {
            ok = json_array_append_new(entries, benchmark_entry(arena, &gate->judgements[i])) == 0;
        }
    }
    if (!ok || json_dumpf(entries, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) != 0) {
        error_set(&arena->failure, STATUS_ERROR, "benchmark.json could not be written");
    }
    json_decref(entries);
    fputc('\n', stream);
}

typedef struct {
    Arena *arena;
    const Gate *gate;
} GateDraft;

static bool write_draft(Draft *draft, void *context, Error *error) {
    const GateDraft *gate_draft = context;
    static const struct {
        const char *name;
        GateWriter *write;
    } files[] = {{"compare.md", gate_write_markdown},
                 {"compare.xml", gate_write_junit},
                 {"benchmark.json", gate_write_benchmark}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        FILE *stream = draft_open(draft, files[i].name, error);
        if (!stream) {
            return false;
        }
        files[i].write(stream, gate_draft->arena, gate_draft->gate);
        if (!draft_close(draft, stream, error) || !arena_check(gate_draft->arena, error)) {
            return false;
        }
    }
    return true;
}

bool gate_write_files(const char *folder, Arena *arena, const Gate *gate, Error *error) {
    return draft_replace(folder, FILES_COMPARISON, write_draft, &(GateDraft){arena, gate}, error);
}
