#include "reports/sections/trend.h"

#include "reports/document/wording.h"
#include "reports/gate/circumstances.h"
#include "reports/gate/words.h"
#include "reports/plots/trend.h"

enum {
    MOST_SETTING_PLOTS = 12,
    MOST_CASE_PLOTS = 8
};

typedef struct {
    Document *document;
    Table changes;
    Chart *charts, **end;
    size_t settings, cases; // that have a plot
} Section;

static const Row *row_before(const Course *course, size_t night) {
    do {
        night--;
    } while (!course->rows[night]); // a change has a level before it
    return course->rows[night];
}

static const char *circumstances(Arena *arena, const Course *course, size_t night) {
    const RowPair pair = {row_before(course, night), course->rows[night]};
    const char *phrases[MOST_ASPECTS];
    const char *text = "";
    for (size_t i = 0, count = what_else_changed(arena, &pair, 1, phrases); i < count; i++) {
        text = arena_text(arena, "%s%s%s", text, i > 0 ? "; " : "", phrases[i]);
    }
    return text;
}

static void add_changes(Table *table, const Trend *trend) {
    Arena *arena = table->arena;
    bool is_headed = false;
    for (size_t night = trend->nights - 1; night > 0; night--) {
        for (const Course *course = trend->courses; course < trend->courses + trend->count;
             course++) {
            const double change = course->change[night];
            if (change == 0 || !table_has_room(table)) {
                continue;
            }
            if (!is_headed) {
                table_add_heading(table, track_setting(arena, course->track));
            }
            is_headed = true;
            table_add_line(table);
            table_add_cell(table, TONE_PLAIN, "%s", track_case(arena, course->track));
            table_add_cell(table, TONE_PLAIN, "%s", track_precision(arena, course->track));
            table_add_cell(table, TONE_PLAIN, "%s", course->rows[night]->timestamp);
            table_add_cell(table, change > 1 ? TONE_ALARM : TONE_GAIN, "%s",
                           word_ratio(change).text);
            table_mark_cell(table, night + 1 == trend->nights ? "?" : "");
            table_add_cell(table, TONE_PLAIN, "%s", circumstances(arena, course, night));
        }
    }
}

static Chart *add_chart(Section *section, const Trend *trend, size_t first, size_t count) {
    Arena *arena = section->document->arena;
    Chart *chart = chart_of_trend(arena, trend, trend->courses + first, count);
    if (chart) {
        chart->name = arena_text(arena, "trend-%zu", section->settings + section->cases);
        chart->subtitle = track_setting(arena, trend->courses->track);
        *section->end = chart;
        section->end = &chart->next;
    }
    return chart;
}

static bool has_changed(const Course *courses, size_t count, size_t nights) {
    for (size_t i = 0; i < count * nights; i++) {
        if (courses[i / nights].change[i % nights] > 0) {
            return true;
        }
    }
    return false;
}

static void add_charts(Section *section, const Trend *trend) {
    Chart *chart = NULL;
    if (section->settings < MOST_SETTING_PLOTS) {
        section->settings++;
        chart = add_chart(section, trend, 0, trend->count);
    }
    if (chart) {
        chart->title = "Trend of all cases (measured)";
        chart->caption = "The geometric mean over the cases; higher is slower. A band marks a run "
                         "in which some case changed.";
    }
    for (size_t next = 0, span = 0; next < trend->count; next += span) {
        const Course *courses = trend->courses + next;
        span = trend_case_span(trend, next);
        if (section->cases == MOST_CASE_PLOTS || span == trend->count ||
            !has_changed(courses, span, trend->nights)) {
            continue;
        }
        section->cases++;
        if ((chart = add_chart(section, trend, next, span))) {
            chart->title = "Trend of a case that changed (measured)";
            chart->detail = track_case(section->document->arena, courses->track);
            chart->caption = "Higher is slower. A band marks a run in which it changed.";
        }
    }
}

void add_trend(Document *document, Plotter *plotter, const Row *rows, size_t count) {
    static const Column columns[] = {{"", "case", COLUMN_LABEL},
                                     {"", "precision", COLUMN_NAME},
                                     {"", "from the run of", COLUMN_NAME},
                                     {"", "time", COLUMN_NUMBER},
                                     {"", "what else changed", COLUMN_PROSE}};
    const History history = history_of(document->arena, rows, count, count);
    Section section = {document, document_table(document, "trend", columns, COUNT_OF(columns)),
                       .end = &section.charts};
    section.changes.key = "The time is the new level over the one before. ? The latest run alone "
                          "shows it.";
    for (size_t next = 0; history.nights >= FEWEST_NIGHTS && next < history.count;
         next += history_setting_span(&history, next)) {
        const Trend trend = trend_of(document->arena, &history, next);
        if (trend.count > 0) {
            add_changes(&section.changes, &trend);
            add_charts(&section, &trend);
        }
    }
    if (!section.charts) {
        return;
    }
    document_add(document, BLOCK_HEADING, "Trend");
    document_add(document, BLOCK_PARAGRAPH,
                 "%s A change is a step of over %.0f%% that later runs keep to, or a latest run "
                 "that `compare` would call slower or faster. Times are of each row's fastest "
                 "sample, or of its median in older files. The rest of this report is of each "
                 "device's latest run.",
                 section.changes.first ? "Some times changed." : "No time changed for good.",
                 100 * (DEFAULT_THRESHOLD - 1));
    document_add_table(document, &section.changes);
    document_add_fold(document, PRIORITY_ESSENTIAL, "Trend figures");
    plots_add(plotter, document, section.charts);
}
