// The table for a terminal, and the Markdown for a job's summary.
#include "reports/gate/outputs.h"

#include "reports/render/render.h"

#include <math.h>

enum {
    MOST_MARKDOWN_LINES = 100, // of each table, and of the reasons
    LONGEST_NAME = 120
};

static bool is_supported(const Judgement *judgement) {
    return judgement->verdict != VERDICT_UNSUPPORTED;
}

static bool is_changed(const Judgement *judgement) {
    return judgement->verdict != VERDICT_SAME && is_supported(judgement);
}

static bool is_unchanged(const Judgement *judgement) {
    return judgement->verdict == VERDICT_SAME;
}

static void add_line(ReportTable *table, const Judgement *judgement) {
    const Row *row = judgement->track->latest;
    const TimeChange *change = &judgement->change;
    const Status status = row->result.outcome.status;
    const CellTone passing = judgement->verdict == VERDICT_FASTER ? TONE_GAIN : TONE_PLAIN;
    const CellTone tone = verdict_fails(judgement->verdict) ? TONE_ALARM : passing;
    table_keep_heading(table, track_setting(table->arena, judgement->track));
    table->modelled = row->source == SOURCE_MODELLED;
    table_add_line(
        table, shorten(table->arena, track_case(table->arena, judgement->track), LONGEST_NAME),
        track_precision(table->arena, judgement->track), word_seconds(change->old_s).text,
        status == STATUS_OK || !judgement->track->now ? word_seconds(change->new_s).text
                                                      : status_names[status],
        word_ratio(change->ratio).text);
    table_mark_cell(table, change->measure == MEASURE_MEDIAN && !isnan(change->ratio) ? "m" : "");
    table_add_cell(table, TONE_QUIET, "%s",
                   word_ratio(isnan(change->ratio) ? NAN : change->limit).text);
    table_add_cells(table,
                    word_error(judgement->track->now ? row->result.accuracy.error : NAN).text);
    table_add_cell(table, tone, "%s",
                   is_unchanged(judgement) ? "" : verdict_names[judgement->verdict]);
}

static void add_table(Document *document, const Gate *gate, bool (*shows)(const Judgement *)) {
    static const TableColumn columns[] = {
        {"", "case", COLUMN_LABEL},   {"", "precision", COLUMN_NAME}, {"", "old", COLUMN_NUMBER},
        {"", "new", COLUMN_NUMBER},   {"", "ratio", COLUMN_NUMBER},   {"", "limit", COLUMN_NUMBER},
        {"", "error", COLUMN_NUMBER}, {"", "verdict", COLUMN_NAME}};
    ReportTable table = document_table(document, "compare", columns, COUNT_OF(columns));
    table.key =
        "Times are of the fastest sample, or with m of the median. A ratio fails beyond "
        "its limit, which is the threshold on top of the noise. Emulated times are not judged.";
    for (size_t i = 0; i < gate->history.count; i++) {
        if (shows(&gate->judgements[i]) && table_has_room(&table)) {
            add_line(&table, &gate->judgements[i]);
        }
    }
    document_add_table(document, &table);
}

static void add_environment_changes(Document *document, const Gate *gate) {
    RowPair *pairs = arena_take(document->arena, gate->history.count, sizeof *pairs);
    const ReportBlock *start = document->last;
    for (size_t i = 0; pairs && i < gate->setting_count; i++) {
        const Judgement *first = gate->settings[i].judgements;
        size_t count = 0;
        for (const Judgement *each = first; each < first + gate->settings[i].count; each++) {
            pairs[count] = (RowPair){each->before, each->track->now};
            count += each->before && each->track->now;
        }
        for (size_t which = 0; which < ENVIRONMENT_VALUE_COUNT; which++) {
            const char *change = environment_change(document->arena, which, pairs, count);
            if (change && document->last == start) {
                document_add(document, BLOCK_SUBHEADING, "What else changed");
            }
            if (change) {
                document_add(document, BLOCK_ITEM, "%s.", change);
                document_lead(document, "%s:", track_setting(document->arena, first->track));
            }
        }
    }
}

static void add_failures(Document *document, const Gate *gate) {
    Arena *arena = document->arena;
    size_t shown = 0;
    if (gate->failures > 0) {
        document_add(document, BLOCK_SUBHEADING, "Regressions");
    }
    for (const GateSetting *setting = gate->settings;
         setting < gate->settings + gate->setting_count; setting++) {
        const Judgement *first = setting->judgements;
        // A card that has gone is one fault, and not one for each of its rows.
        if (setting->new_rows == 0 && setting->vanished > 0) {
            document_add(document, BLOCK_ITEM, "%s: the new run has none of its %s.",
                         track_setting(arena, first->track),
                         word_count(setting->vanished, "row").text);
            document_lead(document, "vanished:");
            continue;
        }
        for (const Judgement *each = first; each < first + setting->count; each++) {
            if (verdict_fails(each->verdict) && shown++ < document->most_lines) {
                document_add(document, BLOCK_ITEM, "%s in %s on %s: %s.",
                             shorten(arena, track_case(arena, each->track), LONGEST_NAME),
                             precisions[each->track->latest->precision].name,
                             track_setting(arena, each->track), judgement_text(arena, each));
                document_lead(document, "%s:", verdict_names[each->verdict]);
            }
        }
    }
    if (shown > document->most_lines) {
        document_add(document, BLOCK_ITEM, "%zu more are in compare.xml.",
                     shown - document->most_lines);
    }
}

static const char *headline(Arena *arena, const Gate *gate) {
    if (gate->matched == 0) {
        return "Failed: nothing matched";
    }
    if (gate->failures > 0) {
        return arena_text(arena, "Failed: %s", word_count(gate->failures, "regression").text);
    }
    return gate_passes(gate) ? "Passed: no regression" : "Failed: no row is ok on both sides";
}

// A pass must not seem to say more than it does.
static void continue_with_blind_spots(Document *document, const Gate *gate) {
    size_t excused = 0;
    size_t not_run = 0;
    for (size_t i = 0; i < gate->history.count; i++) {
        excused += gate->judgements[i].change.is_excused;
        const Row *now = gate->judgements[i].track->now;
        const Status status = now ? now->result.outcome.status : STATUS_OK;
        not_run += status == STATUS_SKIPPED || status == STATUS_OUT_OF_MEMORY;
    }
    if (not_run > 0) {
        document_continue(document, " Not measured, for want of time or memory: %s.",
                          word_count(not_run, "row").text);
    }
    if (excused > 0) {
        document_continue(document,
                          " In %s the limit is %.2fx, because the machine's processors lay nearer "
                          "together or further apart than in any run of the baseline.",
                          word_count(excused, "row").text, MOST_NOISE);
    }
}

static void add_summary(Document *document, const Gate *gate) {
    const History *history = &gate->history;
    PhraseList counts = {0};
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (gate->counts[verdict] > 0) {
            phrases_add(document->arena, &counts, "%zu %s", gate->counts[verdict],
                        verdict_names[verdict]);
        }
    }
    document_add(document, BLOCK_PARAGRAPH,
                 "Rows: %s. The baseline has %s, and the threshold is %.4g%%.",
                 phrases_text(document->arena, counts), word_count(history->run_count, "run").text,
                 100 * (gate->threshold - 1));
    if (history->superseded > 0) {
        document_continue(document, " Of the new rows, %zu gave way to a later run's.",
                          history->superseded);
    }
    if (gate->matched == 0) {
        document_continue(document, " Rows match by the card's model, the implementation, the "
                                    "case, the cache and the threads; `fp16bench --like OLD` "
                                    "repeats a baseline's.");
    } else if (gate->timed == 0) {
        document_continue(document, " No row has a time on both sides.");
    }
    continue_with_blind_spots(document, gate);
}

void gate_write_table(FILE *stream, Arena *arena, const Gate *gate) {
    Document document = {.arena = arena, .prefix = "", .most_lines = SIZE_MAX};
    add_diagnosis(&document, gate);
    add_table(&document, gate, is_supported);
    add_environment_changes(&document, gate);
    add_failures(&document, gate);
    add_summary(&document, gate);
    document_add(&document, BLOCK_TITLE, "%s", headline(arena, gate));
    if (arena->failure.status == STATUS_OK) {
        render_terminal(stream, &document);
    }
}

void gate_write_markdown(FILE *stream, Arena *arena, const Gate *gate) {
    Document document = {.arena = arena, .prefix = "", .most_lines = MOST_MARKDOWN_LINES};
    document_add(&document, BLOCK_HEADING, "fp16bench compare. %s", headline(arena, gate));
    add_diagnosis(&document, gate);
    add_summary(&document, gate);
    add_failures(&document, gate);
    add_environment_changes(&document, gate);
    document_add(&document, BLOCK_SUBHEADING, "Rows");
    add_table(&document, gate, is_changed);
    if (gate->counts[VERDICT_SAME] > 0) {
        document_add_fold(&document, PRIORITY_ESSENTIAL, "Unchanged rows");
        add_table(&document, gate, is_unchanged);
    }
    if (arena->failure.status == STATUS_OK && !render_markdown(stream, &document)) {
        error_set(&arena->failure, STATUS_OUT_OF_MEMORY, "no memory for the Markdown");
    }
}
