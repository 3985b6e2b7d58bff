#include "input/table_header.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

// Gives the number of columns that have the name, and the place of the last.
static size_t find_exact(const char *const *headings, size_t width, const char *name,
                         size_t *place) {
    size_t found = 0;
    *place = NO_COLUMN;
    for (size_t i = 0; i < width; i++) {
        if (strcasecmp(headings[i], name) == 0) {
            *place = i;
            found++;
        }
    }
    return found;
}

static size_t find_similar(const ColumnName *keys, const TableHeader *header, const char *name,
                           const char *aliases) {
    const ColumnName key = column_key(name);
    for (size_t i = 0; i < header->width; i++) {
        if (!header->is_known[i] && (strcmp(keys[i].text, key.text) == 0 ||
                                     (aliases && text_is_among(keys[i].text, aliases)))) {
            return i;
        }
    }
    return NO_COLUMN;
}

// Beside our own columns, a user's "name" or "calls" is no alias, and sizes may repeat as notes.
static void place_column(size_t column, size_t exact_count, const ColumnName *keys,
                         const TableReader *reader, TableHeader *header) {
    const HeaderRules *rules = reader->rules;
    const bool is_size = rules && column >= rules->first_size;
    size_t *place = &header->places[column];
    if (exact_count == 0) {
        const char *aliases = rules && (is_size || !header->is_own) ? rules->aliases[column] : NULL;
        *place = find_similar(keys, header, reader->names[column], aliases);
    } else if (exact_count > 1 && is_size && header->is_own) {
        *place = NO_COLUMN;
    } else if (exact_count > 1) {
        header->repeated = reader->names[column];
    }
    if (*place == NO_COLUMN) {
        return;
    }
    header->is_known[*place] = true;
    if (rules && rules->is_needed(column)) {
        header->needed_width = max_size(header->needed_width, *place + 1);
    }
    header->starts_plain |= *place == 0 && (column == 0 || (is_size && !header->is_own));
}

// Gives whether the columns are enough for the reader.
static bool place_columns(const char *const *headings, size_t width, const ColumnName *keys,
                          const TableReader *reader, TableHeader *header) {
    size_t found[MOST_TABLE_COLUMNS] = {0};
    // Exact names go first, so that a user's own column never takes the place of ours.
    for (size_t i = 0; i < reader->count; i++) {
        found[i] = find_exact(headings, width, reader->names[i], &header->places[i]);
        header->is_own &= found[i] > 0 || i >= reader->required;
        if (found[i] == 1) {
            header->is_known[header->places[i]] = true;
        }
    }
    bool present[MOST_TABLE_COLUMNS] = {false};
    bool has_required = true;
    for (size_t i = 0; i < reader->count; i++) {
        place_column(i, found[i], keys, reader, header);
        present[i] = header->places[i] != NO_COLUMN;
        has_required &= present[i] || i >= reader->required;
    }
    return reader->rules ? reader->rules->suffices(present) : has_required;
}

static bool match(const CsvRecords *records, const TableReader *reader, TableHeader *header) {
    const size_t width = min_size(records->count, MOST_TABLE_COLUMNS);
    *header = (TableHeader){
        .line = records->row_line, .delimiter = records->delimiter, .width = width, .is_own = true};
    const char *headings[MOST_TABLE_COLUMNS] = {NULL};
    for (size_t i = 0; i < width; i++) {
        headings[i] = text_trim(records->cells[i]);
        text_copy(header->headings[i].text, sizeof(ColumnName), headings[i]);
    }
    if (reader->rules) {
        reader->rules->rename(headings, width);
    }
    ColumnName keys[MOST_TABLE_COLUMNS];
    bool has_word = false;
    for (size_t i = 0; i < width; i++) {
        keys[i] = column_key(headings[i]);
        has_word |= isalpha((unsigned char)keys[i].text[0]) != 0;
    }
    if (!has_word || !place_columns(headings, width, keys, reader, header)) {
        return false;
    }
    for (size_t i = 0; i < width; i++) {
        header->known_count += header->is_known[i];
        header->other_count += !header->is_known[i] && headings[i][0];
    }
    // With spaces for a delimiter, any sentence that used the names would pass.
    return records->delimiter != ' ' || 2 * header->other_count < width;
}

bool table_header_take(CsvRecords *records, const char *delimiters, const TableReader *reader,
                       TableHeader *header) {
    const char *start = records->rest;
    const size_t length = strcspn(start, "\n");
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        // The first delimiter also serves a header of one column.
        if (delimiter > delimiters && !memchr(start, *delimiter, length) &&
            !memchr(start, '"', length)) {
            continue;
        }
        Error ignored;
        records->delimiter = *delimiter;
        if (records_next(records, &ignored) && match(records, reader, header)) {
            return true;
        }
        records_unread(records);
    }
    return false;
}
