#include "input/table_header.h"

#include "support/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

ColumnName column_key(const char *name) {
    ColumnName key = {""};
    for (size_t length = 0; *name && length + 1 < sizeof key.text; name++) {
        if (!strchr(" \t\n_-.()", *name)) {
            key.text[length++] = (char)tolower((unsigned char)*name);
        }
    }
    return key;
}

typedef struct {
    const char *names[MOST_TABLE_COLUMNS];
    ColumnName keys[MOST_TABLE_COLUMNS];
    bool claimed[MOST_TABLE_COLUMNS];
} Titles;

// Gives the number of columns that have the name, and claims one that has it alone.
static size_t claim_exact(Titles *titles, const char *name, size_t *place, size_t width) {
    size_t found = 0;
    *place = NO_COLUMN;
    for (size_t i = 0; i < width; i++) {
        if (strcasecmp(titles->names[i], name) == 0) {
            *place = i;
            found++;
        }
    }
    if (found == 1) {
        titles->claimed[*place] = true;
    }
    return found;
}

static void claim_similar(Titles *titles, const char *name, const char *aliases, size_t *place,
                          size_t width) {
    const ColumnName key = column_key(name);
    for (size_t i = 0; *place == NO_COLUMN && i < width; i++) {
        if (!titles->claimed[i] && (strcmp(titles->keys[i].text, key.text) == 0 ||
                                    (aliases && text_is_among(titles->keys[i].text, aliases)))) {
            titles->claimed[i] = true;
            *place = i;
        }
    }
}

// Beside our own columns, a user's "name" or "calls" is no alias, and sizes may repeat as notes.
static void claim_all(Titles *titles, const TableReader *reader, const HeaderRules *rules,
                      Header *header) {
    const size_t first_size = rules ? rules->first_size : reader->count;
    size_t found[MOST_TABLE_COLUMNS];
    header->is_own = true;
    // Exact names go first, so that a user's own column never takes the place of ours.
    for (size_t i = 0; i < reader->count; i++) {
        found[i] = claim_exact(titles, reader->names[i], &header->places[i], header->width);
        header->is_own &= found[i] > 0 || i >= reader->required;
    }
    header->repeated = NULL;
    header->starts_plain = false;
    header->needed_width = 0;
    for (size_t i = 0; i < reader->count; i++) {
        const bool is_size = i >= first_size;
        size_t *place = &header->places[i];
        if (found[i] == 0) {
            const bool has_aliases = rules && (is_size || !header->is_own);
            claim_similar(titles, reader->names[i], has_aliases ? rules->aliases[i] : NULL, place,
                          header->width);
        } else if (found[i] > 1 && is_size && header->is_own) {
            *place = NO_COLUMN;
        } else if (found[i] > 1) {
            header->repeated = reader->names[i];
            titles->claimed[*place] = true;
        }
        if (rules && *place != NO_COLUMN && rules->is_needed(i)) {
            header->needed_width = max_size(header->needed_width, *place + 1);
        }
        header->starts_plain |= *place == 0 && (i == 0 || (is_size && !header->is_own));
    }
}

static bool suffices(const Header *header, const TableReader *reader, const HeaderRules *rules) {
    bool present[MOST_TABLE_COLUMNS] = {false};
    bool complete = true;
    for (size_t i = 0; i < reader->count; i++) {
        present[i] = header->places[i] != NO_COLUMN;
        complete &= present[i] || i >= reader->required;
    }
    return rules ? rules->suffices(present) : complete;
}

static void find_gaps(const Titles *titles, Header *header) {
    size_t after_name = 0;
    memset(header->is_gap, 0, sizeof header->is_gap);
    for (size_t i = 0; i < header->width; i++) {
        if (titles->names[i][0]) {
            for (size_t gap = after_name; after_name > 0 && gap < i; gap++) {
                header->is_gap[gap] = true;
            }
            after_name = i + 1;
        }
    }
}

static bool match(Records *records, const TableReader *reader, const HeaderRules *rules,
                  Header *header) {
    Titles titles = {.claimed = {false}};
    const size_t width = min_size(records->count, MOST_TABLE_COLUMNS);
    header->width = width;
    bool has_word = false;
    for (size_t i = 0; i < width; i++) {
        titles.names[i] = records->cells[i] = text_trim(records->cells[i]);
    }
    if (rules) {
        rules->rename(titles.names, width);
    }
    for (size_t i = 0; i < width; i++) {
        titles.keys[i] = column_key(titles.names[i]);
        has_word |= isalpha((unsigned char)titles.keys[i].text[0]) != 0;
    }
    if (!has_word) {
        return false;
    }
    claim_all(&titles, reader, rules, header);
    find_gaps(&titles, header);
    header->other_count = header->known_count = 0;
    for (size_t i = 0; i < width; i++) {
        header->known_count += titles.claimed[i];
        header->is_unnamed[i] = !titles.names[i][0];
        if (!titles.claimed[i] && titles.names[i][0]) {
            header->other_places[header->other_count] = i;
            text_copy(header->others[header->other_count++].text, sizeof(ColumnName),
                      records->cells[i]);
        }
    }
    // With spaces for a delimiter, any sentence that used the names would pass.
    return suffices(header, reader, rules) &&
           (records->delimiter != ' ' || 2 * header->other_count < header->width);
}

bool header_take(Records *records, const char *delimiters, const TableReader *reader,
                 const HeaderRules *rules, Header *header) {
    const char *start = records->rest;
    header->line = records->line;
    const size_t length = strcspn(start, "\n");
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        // The first delimiter also serves a header of one column.
        if (delimiter > delimiters && !memchr(start, *delimiter, length) &&
            !memchr(start, '"', length)) {
            continue;
        }
        Error ignored;
        records->delimiter = header->delimiter = *delimiter;
        if (records_next(records, &ignored) && match(records, reader, rules, header)) {
            return true;
        }
        records->rest = start;
        records->line = header->line;
    }
    return false;
}
