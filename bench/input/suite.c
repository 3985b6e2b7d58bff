#include "input/suite.h"

#include "input/text_file.h"
#include "support/embedded.h"
#include "support/parse.h"
#include "support/text.h"

#include <ini.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUITE_FOLDER "configs/suites/"

enum {
    MOST_SETTING_BYTES = 10000
};

typedef struct {
    char *rest;
    size_t line;
    char *text;         // of that line, whole
    const char *buffer; // inih's, which has only as much of it as fits
    Suite *suite;
    bool in_question;
    bool failed;
    Error *error;
} SuiteParser;

size_t suite_names(const char *names[MOST_BUILT_IN_SUITES]) {
    static Word stems[MOST_BUILT_IN_SUITES];
    size_t count = 0;
    for (const EmbeddedFile *file = embedded_files; file->path && count < COUNT_OF(stems); file++) {
        if (strncmp(file->path, SUITE_FOLDER, strlen(SUITE_FOLDER)) == 0) {
            const char *name = file->path + strlen(SUITE_FOLDER);
            text_format(stems[count].text, sizeof(Word), "%.*s", (int)strcspn(name, "."), name);
            names[count] = stems[count].text;
            count++;
        }
    }
    return count;
}

static SuiteLine *add_line(SuiteParser *parser) {
    Suite *suite = parser->suite;
    SuiteLine *lines = grow(suite->lines, suite->count, sizeof *lines, parser->error);
    if (!lines) {
        return NULL;
    }
    suite->lines = lines;
    lines[suite->count] = (SuiteLine){.number = parser->line};
    return &lines[suite->count++];
}

static bool add_section(SuiteParser *parser, char *text) {
    char *end = strrchr(text, ']');
    if (!end || !strchr("#;", *text_trim(end + 1))) {
        return fail(parser->error, "a section's name stands alone between [ and ]");
    }
    *end = '\0';
    SuiteLine *line = add_line(parser);
    if (line) {
        line->section = text_duplicate(text_trim(text + 1), parser->error);
    }
    return line && line->section;
}

static char *unquoted(char *value) {
    // Word processors and chat programs curl them.
    static const char *const quotes[][2] = {{"\"", "\""},
                                            {"'", "'"},
                                            {"\xe2\x80\x9c", "\xe2\x80\x9d"},
                                            {"\xe2\x80\x98", "\xe2\x80\x99"}};
    const size_t length = strlen(value);
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        const size_t mark = strlen(quotes[i][0]);
        if (length >= 2 * mark && strncmp(value, quotes[i][0], mark) == 0 &&
            strcmp(value + length - mark, quotes[i][1]) == 0) {
            value[length - mark] = '\0';
            return value + mark;
        }
    }
    return value;
}

static bool read_focus(const char *text, Suite *suite, Error *error) {
    size_t index = 0;
    const bool known = text_choose(text, "focus", focus_names + 1, FOCUS_COUNT - 1, &index, error);
    suite->focus = (Focus)(index + 1);
    return known;
}

static int add_setting(void *context, const char *section, const char *key, const char *value) {
    SuiteParser *parser = context;
    (void)section;
    char *whole = unquoted(text_trim(parser->text + (value - parser->buffer)));
    if (text_is_among(key, "focus")) {
        parser->failed = !read_focus(whole, parser->suite, parser->error);
        return !parser->failed;
    }
    SuiteLine *line = add_line(parser);
    if (line) {
        line->key = text_duplicate(key, parser->error);
        line->value = text_duplicate(whole, parser->error);
    }
    parser->failed = !line || !line->key || !line->value;
    return !parser->failed;
}

static void note_comment(SuiteParser *parser, char *comment) {
    char *question = parser->suite->question;
    if (parser->in_question) {
        text_append(question, sizeof parser->suite->question, "%s%s", question[0] ? " " : "",
                    text_trim(comment + 1));
        parser->in_question = !strchr(comment, '?');
    }
}

// What inih should see of a line. It would cut a long section name without a word, take an
// indented line as part of the one before, and keep a trailing # comment.
static char *for_inih(SuiteParser *parser, char *line) {
    char *nothing = strchr(line, '\0');
    if (line[0] == '#' || line[0] == ';') {
        note_comment(parser, line);
        return nothing;
    }
    parser->in_question &= line[0] == '\0';
    if (line[0] == '[') {
        parser->failed = !add_section(parser, line);
        return nothing;
    }
    for (char *mark = strpbrk(line, "#;"); mark; mark = strpbrk(mark + 1, "#;")) {
        if (mark[-1] == ' ' || mark[-1] == '\t') {
            *mark = '\0';
            break;
        }
    }
    return line;
}

static char *next_line(char *buffer, int size, void *context) {
    SuiteParser *parser = context;
    if (!parser->rest || parser->failed) {
        return NULL;
    }
    parser->line++;
    parser->buffer = buffer;
    parser->text = for_inih(parser, text_trim(strsep(&parser->rest, "\n")));
    if (strlen(parser->text) > MOST_SETTING_BYTES) {
        error_set(parser->error, STATUS_ERROR, "a setting may have at most %d bytes",
                  MOST_SETTING_BYTES);
        parser->failed = true;
    }
    text_format(buffer, (size_t)size, "%.*s\n", size - 3, parser->text);
    return parser->failed ? NULL : buffer;
}

static bool parse(char *text, Suite *suite, Error *error) {
    SuiteParser parser = {.suite = suite, .in_question = true, .error = error};
    parser.rest = text;
    const int bad_line = ini_parse_stream(next_line, &parser, add_setting, &parser);
    if (parser.failed) {
        return fail(error, "%s:%zu: %s", suite->source, parser.line, error->message);
    }
    return bad_line == 0 ||
           fail(error, "%s:%d: expected [section] or key = value", suite->source, bad_line);
}

void suite_path_beside(const Suite *suite, const char *name, char path[PATH_MAX]) {
    const char *slash = suite && name[0] != '/' ? strrchr(suite->source, '/') : NULL;
    text_format(path, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - suite->source) : 0,
                slash ? suite->source : "", name);
}

// Gives the suite's text, for free(), and its name or path in `source`.
static char *load(const char *name, const Suite *includer, char source[PATH_MAX], bool *is_built_in,
                  Error *error) {
    const char *names[MOST_BUILT_IN_SUITES];
    size_t index = 0;
    *is_built_in = text_choose(name, "suite", names, suite_names(names), &index, error);
    if (*is_built_in) {
        text_format(source, PATH_MAX, SUITE_FOLDER "%s.ini", names[index]);
        char *text = text_duplicate(embedded_text(source), error);
        text_copy(source, PATH_MAX, names[index]);
        return text;
    }
    suite_path_beside(includer, name, source);
    const bool is_file = strpbrk(name, "/.") || strcmp(name, "-") == 0 || access(source, F_OK) == 0;
    return is_file ? text_file_read(source, error) : NULL;
}

bool suite_read(const char *name, const Suite *includer, Suite *suite, Error *error) {
    char source[PATH_MAX];
    *suite = (Suite){.count = 0};
    char *text = load(name, includer, source, &suite->is_built_in, error);
    if (!text) {
        return false;
    }
    suite->source = text_duplicate(text_file_name(source), error);
    const bool ok = suite->source && parse(text, suite, error);
    free(text);
    return ok;
}

void suite_free(Suite *suite) {
    for (size_t i = 0; i < suite->count; i++) {
        free(suite->lines[i].section);
        free(suite->lines[i].key);
        free(suite->lines[i].value);
    }
    free(suite->lines);
    free(suite->source);
    *suite = (Suite){.count = 0};
}
