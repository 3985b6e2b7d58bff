#include "results/column_kinds.h"

#include "core/shape.h"
#include "support/number_text.h"
#include "support/parse.h"
#include "support/text.h"

#include <math.h>
#include <string.h>

static const void *value_in(const CsvColumn *column, const Row *row) {
    return (const char *)row + column->offset;
}

static void *place_in(const CsvColumn *column, Row *row) {
    return (char *)row + column->offset;
}

static const char *print_text(const CsvColumn *column, const Row *row, CsvCell *cell) {
    (void)cell;
    return *(const char *const *)value_in(column, row);
}

static bool parse_text(const CsvColumn *column, const char *text, Row *row, Error *error) {
    (void)error;
    *(const char **)place_in(column, row) = text;
    return true;
}

const CsvColumnKind kind_text = {print_text, parse_text, CONTENT_TEXT, true};

static const char *print_chars(const CsvColumn *column, const Row *row, CsvCell *cell) {
    (void)cell;
    return value_in(column, row);
}

static bool parse_chars(const CsvColumn *column, const char *text, Row *row, Error *error) {
    (void)error;
    text_copy(place_in(column, row), column->size, text);
    return true;
}

const CsvColumnKind kind_chars = {print_chars, parse_chars, CONTENT_TEXT, false};

static const char *print_name(const CsvColumn *column, const Row *row, CsvCell *cell) {
    (void)cell;
    return column->names[*(const unsigned *)value_in(column, row)];
}

static bool parse_name(const CsvColumn *column, const char *text, Row *row, Error *error) {
    size_t index = 0;
    const bool known =
        text_choose(text, column->name, column->names, column->name_count, &index, error);
    *(unsigned *)place_in(column, row) = (unsigned)index;
    return known;
}

const CsvColumnKind kind_name = {print_name, parse_name, CONTENT_WORD, false};

static const char *print_precision(const CsvColumn *column, const Row *row, CsvCell *cell) {
    (void)cell;
    return precisions[*(const Precision *)value_in(column, row)].name;
}

static bool parse_precision(const CsvColumn *column, const char *text, Row *row, Error *error) {
    return precision_parse(text, place_in(column, row), error);
}

const CsvColumnKind kind_precision = {print_precision, parse_precision, CONTENT_WORD, false};

static const char *print_workload(const CsvColumn *column, const Row *row, CsvCell *cell) {
    (void)cell;
    return workloads[*(const Workload *)value_in(column, row)]->name;
}

static bool parse_workload(const CsvColumn *column, const char *text, Row *row, Error *error) {
    return workload_parse(text, place_in(column, row), error);
}

const CsvColumnKind kind_workload = {print_workload, parse_workload, CONTENT_WORD, false};

static const char *print_reason_code(const CsvColumn *column, const Row *row, CsvCell *cell) {
    const Error *outcome = value_in(column, row);
    (void)cell;
    if (outcome->code != REASON_GENERAL) {
        return reason_codes[outcome->code].name;
    }
    if (outcome->status != STATUS_OK) {
        return status_names[outcome->status];
    }
    return *outcome->message ? "note" : "";
}

// A later version may have more words, and an edit may have changed the status.
static bool parse_reason_code(const CsvColumn *column, const char *text, Row *row, Error *error) {
    Error *outcome = place_in(column, row);
    (void)error;
    for (ReasonCode code = 0; code < REASON_COUNT; code++) {
        if (strcmp(text, reason_codes[code].name) == 0 &&
            reason_codes[code].status == outcome->status) {
            outcome->code = code;
        }
    }
    return true;
}

const CsvColumnKind kind_reason_code = {print_reason_code, parse_reason_code, CONTENT_WORD, false};

static const char *print_shard(const CsvColumn *column, const Row *row, CsvCell *cell) {
    const Shard *shard = value_in(column, row);
    text_format(cell->text, sizeof cell->text, "%zu/%zu", shard->number, shard->count);
    return shard->count > 0 ? cell->text : "";
}

// What a spreadsheet has made a date of is left to the migration.
static bool parse_shard(const CsvColumn *column, const char *text, Row *row, Error *error) {
    (void)(*text && shard_parse(text, place_in(column, row), error));
    return true;
}

const CsvColumnKind kind_shard = {print_shard, parse_shard, CONTENT_WORD, false};

static const char *print_shape(const CsvColumn *column, const Row *row, CsvCell *cell) {
    text_copy(cell->text, sizeof cell->text, shape_text(value_in(column, row)).text);
    return cell->text;
}

static bool parse_shape(const CsvColumn *column, const char *text, Row *row, Error *error) {
    Shape *shape = place_in(column, row);
    return shape_parse(shape->workload, text, shape, error);
}

const CsvColumnKind kind_shape = {print_shape, parse_shape, CONTENT_WORD, false};

static const char *print_integer(const CsvColumn *column, const Row *row, CsvCell *cell) {
    text_copy(cell->text, sizeof cell->text,
              text_whole(*(const uint64_t *)value_in(column, row)).text);
    return cell->text;
}

static bool parse_integer(const CsvColumn *column, const char *text, Row *row, Error *error) {
    return (!text[0] && !column->required) ||
           number_to_whole(text, column->name, 0, place_in(column, row), error);
}

const CsvColumnKind kind_integer = {print_integer, parse_integer, CONTENT_WORD, false};

static double number(const CsvColumn *column, const Row *row) {
    return column->derive ? column->derive(row) : *(const double *)value_in(column, row);
}

static const char *print_whole(const CsvColumn *column, const Row *row, CsvCell *cell) {
    const double value = number(column, row);
    if (value >= 0 && value < 0x1p64) {
        text_copy(cell->text, sizeof cell->text, text_whole((uint64_t)rint(value)).text);
    } else {
        text_format(cell->text, sizeof cell->text, "%.0f", value);
    }
    return isfinite(value) ? cell->text : "";
}

static const char *print_measure(const CsvColumn *column, const Row *row, CsvCell *cell) {
    text_format(cell->text, sizeof cell->text, "%.6g", number(column, row));
    return isfinite(number(column, row)) ? cell->text : "";
}

static const char *print_exact(const CsvColumn *column, const Row *row, CsvCell *cell) {
    text_copy(cell->text, sizeof cell->text, text_real(number(column, row)).text);
    return cell->text;
}

static bool parse_exact(const CsvColumn *column, const char *text, Row *row, Error *error) {
    return text_to_real(text, column->name, place_in(column, row), error);
}

static bool parse_number(const CsvColumn *column, const char *text, Row *row, Error *error) {
    *(double *)place_in(column, row) = NAN;
    return !text[0] || parse_exact(column, text, row, error);
}

// These count bytes and samples, so unlike a seed they may keep what digits a spreadsheet left.
static bool parse_whole(const CsvColumn *column, const char *text, Row *row, Error *error) {
    uint64_t whole = 0;
    if (number_is_absent(text)) {
        return parse_number(column, "", row, error);
    }
    if (number_to_whole(text, column->name, 0, &whole, error)) {
        *(double *)place_in(column, row) = (double)whole;
        return true;
    }
    CsvCell plain;
    text_copy(plain.text, sizeof plain.text, text);
    char *comma = strchr(plain.text, ',');
    if (comma && strpbrk(comma, "eE")) {
        *comma = '.';
    }
    return !number_is_ambiguous(text) && parse_number(column, plain.text, row, error);
}

const CsvColumnKind kind_whole = {print_whole, parse_whole, CONTENT_WORD, false};
const CsvColumnKind kind_measure = {print_measure, parse_number, CONTENT_NUMBER, false};
const CsvColumnKind kind_exact = {print_exact, parse_exact, CONTENT_NUMBER, false};
