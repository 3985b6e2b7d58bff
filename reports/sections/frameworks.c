// What each framework's usual half mode gets on each NVIDIA card.
#include "reports/document/framework_wording.h"
#include "reports/sections/sections.h"

#define MARK_DOUBT "*"

enum {
    MOST_CARDS = 12,
    MOST_NOTES = 64
};

typedef struct {
    const DeviceResults *device;
    FrameworkGains gains[FRAMEWORK_COUNT];
} CardGains;

typedef struct {
    Arena *arena;
    ReportTable table;
    bool has_bound[BOUND_COUNT];   // and so a column for it
    const char *notes[MOST_NOTES]; // each once
    size_t note_count;
    const char *tf32_off[FRAMEWORK_COUNT]; // where some card has TF32, or NULL
} FrameworkTable;

static void add_note(FrameworkTable *sheet, const char *note) {
    for (size_t i = 0; i < sheet->note_count; i++) {
        if (strcmp(sheet->notes[i], note) == 0) {
            return;
        }
    }
    if (*note && sheet->note_count < MOST_NOTES) {
        sheet->notes[sheet->note_count++] = note;
    }
}

static void add_gain_cell(FrameworkTable *sheet, const FrameworkGain *gain) {
    const FrameworkResult *result = &gain->typical;
    if (!result->rule) {
        table_add_cells(&sheet->table, "");
        return;
    }
    Arena *arena = sheet->arena;
    const char *evidence = framework_evidence_text(arena, result);
    const char *doubt = framework_doubt_text(arena, result);
    const Speedup speedup = result->speedup;
    const CellTone tone = speedup_loses(speedup, false)   ? TONE_ALARM
                          : speedup_gains(speedup, false) ? TONE_GAIN
                                                          : TONE_QUIET;
    const char *range = framework_gain_varies(gain) && result->results->bound != BOUND_LAUNCH
                            ? arena_text(arena, " (%s to %s)", word_figure(gain->least).text,
                                         word_figure(gain->most).text)
                            : "";
    table_add_cell(&sheet->table, tone, "%s%s",
                   isnan(speedup.ratio) ? "unknown" : word_ratio(speedup.ratio).text, range);
    table_mark_cell(&sheet->table, *evidence || *doubt ? MARK_DOUBT : "");
    add_note(sheet, wrap_text(arena, MARK_DOUBT " ", evidence, ""));
    add_note(sheet, wrap_text(arena, MARK_DOUBT " ", doubt, ""));
    if (result->fp32_is_tf32) {
        sheet->tf32_off[result->framework] = result->rule->tf32_off;
    }
}

static const char *explanation(Arena *arena, const FrameworkResult *result) {
    return arena_text(arena, "%s%s", framework_why(arena, result),
                      wrap_text(arena, "; ", framework_cure(arena, result), ""));
}

// That of the first limit, and of any other that has another precision or a cure of its own.
static const char *explanations(Arena *arena, const FrameworkGain *gains,
                                const FrameworkGain *first) {
    const FrameworkResult *usual = &first->typical;
    const char *text = explanation(arena, usual);
    for (const FrameworkGain *gain = first + 1; gain < gains + BOUND_COUNT; gain++) {
        const FrameworkResult *other = &gain->typical;
        if (other->rule && gain != gains + BOUND_LAUNCH && other->cause != usual->cause &&
            (other->precision != usual->precision || *framework_cure(arena, other))) {
            text = arena_text(arena, "%s. On %s cases, in %s, %s", text, bound_names[gain - gains],
                              precisions[other->precision].name, explanation(arena, other));
        }
    }
    return text;
}

// `gains` are one workload's, by limit.
static void add_line(FrameworkTable *sheet, const FrameworkGain *gains, Workload workload) {
    const FrameworkGain *first = gains;
    while (first < gains + BOUND_COUNT && !first->typical.rule) {
        first++;
    }
    if (first == gains + BOUND_COUNT) {
        return;
    }
    table_add_line(&sheet->table, framework_titles[first->typical.framework],
                   workloads[workload]->title, precisions[first->typical.precision].name);
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        if (sheet->has_bound[bound]) {
            add_gain_cell(sheet, &gains[bound]);
        }
    }
    table_add_cells(&sheet->table, explanations(sheet->arena, gains, first));
}

// False where no framework has anything to say of the device.
static bool find_gains(FrameworkTable *sheet, const DeviceResults *device, CardGains *card) {
    bool found = false;
    card->device = device;
    for (Framework framework = 0; framework < FRAMEWORK_COUNT; framework++) {
        card->gains[framework] = framework_gains(sheet->arena, device, framework);
        for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
            const bool has_gain = framework_gain_under(&card->gains[framework], bound) != NULL;
            sheet->has_bound[bound] |= has_gain;
            found |= has_gain;
        }
    }
    return found;
}

static void fill_table(FrameworkTable *sheet, const CardGains *cards, size_t count) {
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        if (sheet->has_bound[bound]) {
            table_add_column(&sheet->table, "speedup", bound_names[bound], COLUMN_NUMBER);
        }
    }
    table_add_column(&sheet->table, "", "why, and the cure", COLUMN_PROSE);
    for (const CardGains *card = cards; card < cards + count; card++) {
        sheet->table.modelled = card->device->modelled;
        table_add_heading(&sheet->table, device_title(sheet->arena, card->device));
        for (Framework framework = 0; framework < FRAMEWORK_COUNT; framework++) {
            for (Workload workload = 0; workload < WORKLOAD_COUNT; workload++) {
                add_line(sheet, card->gains[framework].of[workload], workload);
            }
        }
    }
}

static void add_tf32_note(Document *document, const FrameworkTable *sheet) {
    PhraseList switches = {0};
    for (Framework framework = 0; framework < FRAMEWORK_COUNT; framework++) {
        if (sheet->tf32_off[framework]) {
            phrases_add(sheet->arena, &switches, "%s in %s", sheet->tf32_off[framework],
                        framework_titles[framework]);
        }
    }
    if (switches.last) {
        document_add(document, BLOCK_NOTE,
                     "From Ampere on, a framework's fp32 may be TF32, and you then see less gain "
                     "than this. For true fp32, use %s.",
                     phrases_text(sheet->arena, switches));
    }
}

void add_frameworks(Document *document, const Opening *opening) {
    static const TableColumn columns[] = {{"", "framework", COLUMN_NAME},
                                          {"", "workload", COLUMN_NAME},
                                          {"", "runs in", COLUMN_NAME}};
    FrameworkTable sheet = {.arena = document->arena,
                            .table =
                                document_table(document, "frameworks", columns, COUNT_OF(columns))};
    CardGains *cards = arena_take(document->arena, MOST_CARDS, sizeof *cards);
    size_t count = 0, seen = 0;
    for (; cards && seen < opening->device_count && count < MOST_CARDS; seen++) {
        count += find_gains(&sheet, opening->order[seen], &cards[count]);
    }
    if (count == 0) {
        return;
    }
    fill_table(&sheet, cards, count);
    sheet.table.key =
        "Each figure is the speedup of the framework's usual half mode over true fp32: the median "
        "of the cases under that limit, and their range where they differ.";
    document_add(document, BLOCK_HEADING, "What your framework gets");
    document_add_table(document, &sheet.table);
    for (size_t i = 0; i < sheet.note_count; i++) {
        document_add(document, BLOCK_NOTE, "%s", sheet.notes[i]);
    }
    add_tf32_note(document, &sheet);
    if (seen < opening->device_count) {
        document_add(document, BLOCK_NOTE, "Any further cards are in summary.json.");
    }
}
