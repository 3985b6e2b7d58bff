#include "reports/publish/publish.h"

#include "reports/publish/paths.h"
#include "reports/publish/private_names.h"
#include "results/accuracy_facts.h"
#include "results/command_words.h"
#include "results/conversion_facts.h"
#include "results/network_facts.h"
#include "results/operand_facts.h"
#include "support/home.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

// What a text is, and so how it is made public.
typedef enum {
    FIELD_FILES, // names with hashes
    FIELD_COMMAND,
    FIELD_MESSAGE,
    FIELD_FINDING, // a message that may name nodes
    FIELD_LABEL,
    FIELD_NODE
} Field;

#define FIELD_COUNT (FIELD_NODE + 1)

// It goes over all texts twice: to learn the names and the folders, and then to take them out.
typedef struct {
    Arena *arena;
    bool is_learning;
    PrivateNames names;
    TextMap folders;
    TextMap results[FIELD_COUNT]; // of this pass
    TextMap labels;               // that are taken
} Publisher;

// With a zeroed item after the rest, which ends a string.
static void *copy_of(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_take(arena, count + 1, size);
    return copy && count > 0 ? memcpy(copy, items, count * size) : copy;
}

static void print_argument(FILE *stream, Publisher *publisher, const CommandArgument *argument) {
    const char *option = argument->option;
    const char *value = hide_folders_in_option(&publisher->folders, option, argument->value);
    if (strchr(value, '.') || text_is_among(option, "suite shapes like model sample qr")) {
        value = private_names_replace(&publisher->names, value);
    }
    fputs(ftell(stream) > 0 ? " " : "", stream);
    if (*option) {
        fprintf(stream, "--%s%s", option, argument->has_equals ? "=" : *value ? " " : "");
    }
    if (*value) {
        (void)command_word_print(stream, value); // the stream keeps a failure
    }
}

static const char *public_command(Publisher *publisher, const char *command) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    for (CommandArgument argument; stream && command_next(&command, &argument);) {
        if (strcmp(argument.option, "out") != 0) {
            print_argument(stream, publisher, &argument);
        }
    }
    const bool printed = stream && !ferror(stream);
    const bool made = stream && fclose(stream) == 0 && printed;
    if (!made) {
        error_set(&publisher->arena->failure, STATUS_OUT_OF_MEMORY, "there is not enough memory");
    }
    const char *kept = made ? arena_text(publisher->arena, "%s", text) : "";
    free(text);
    return kept;
}

static const char *numbered_label(Publisher *publisher, const char *label, size_t number) {
    return number == 1 ? label : arena_text(publisher->arena, "%s (%zu)", label, number);
}

static bool is_taken(Publisher *publisher, const char *label, size_t number) {
    const char *text = numbered_label(publisher, label, number);
    return *text && text_map_get(&publisher->labels, text, strlen(text));
}

// Labels tell cases apart, so two must not become one. Thousands may want the same, so a free
// number is found by doubling and halving.
static const char *distinct_label(Publisher *publisher, const char *label) {
    size_t vacant = 1;
    while (is_taken(publisher, label, vacant)) {
        vacant *= 2;
    }
    for (size_t taken = vacant / 2; taken + 1 < vacant;) {
        const size_t middle = (taken + vacant) / 2;
        *(is_taken(publisher, label, middle) ? &taken : &vacant) = middle;
    }
    const char *distinct = numbered_label(publisher, label, vacant);
    text_map_put(&publisher->labels, distinct, strlen(distinct), "");
    return distinct;
}

static const char *convert(Publisher *publisher, const char *text, Field field) {
    const PrivateNames *names = &publisher->names;
    TextMap *folders = &publisher->folders;
    const char *label = text;
    switch (field) {
    case FIELD_COMMAND:
        return public_command(publisher, text);
    case FIELD_FILES:
        return private_names_replace(names, hide_folders_in_files(folders, text));
    case FIELD_MESSAGE:
        return private_names_replace(names, hide_folders_in_text(folders, text, TEXT_MESSAGE));
    case FIELD_FINDING:
        return private_names_replace(names, hide_folders_in_text(folders, text, TEXT_LABEL));
    case FIELD_LABEL:
        label = private_names_replace(names, hide_folders_in_label(folders, text));
        break;
    case FIELD_NODE: // it keeps the name that it has in its network, or nobody could find it there
        label = hide_folders_in_text(folders, text, TEXT_NODE);
        break;
    }
    return label == text ? text : distinct_label(publisher, label);
}

static void learn(Publisher *publisher, const char *text, Field field) {
    private_names_learn(&publisher->names, text);
    if (field == FIELD_FILES || field == FIELD_COMMAND) {
        (void)convert(publisher, text, field);
    } else if (field == FIELD_LABEL || field == FIELD_NODE) {
        text_map_put(&publisher->labels, text, strlen(text), "");
    }
}

// Most texts recur, and are worked on once. While it learns, the text comes back as it is.
static const char *visit(Publisher *publisher, const char *text, Field field) {
    TextMap *map = &publisher->results[field];
    const char *known = text_map_get(map, text, strlen(text));
    if (known) {
        return known;
    }
    const char *original = copy_of(publisher->arena, text, strlen(text), 1);
    char *abbreviated = copy_of(publisher->arena, text, strlen(text), 1);
    if (!original || !abbreviated) {
        return "";
    }
    home_abbreviate(abbreviated);
    const char *result = original;
    if (publisher->is_learning) {
        learn(publisher, abbreviated, field);
    } else {
        result = text_map_get(map, abbreviated, strlen(abbreviated));
        result = result ? result : convert(publisher, abbreviated, field);
        text_map_put(map, abbreviated, strlen(abbreviated), result);
    }
    text_map_put(map, original, strlen(original), result);
    return result;
}

static void visit_row(Publisher *publisher, Row *row) {
    Case *subject = &row->subject;
    Result *result = &row->result;
    const char **const messages[] = {&row->system, &row->driver, &row->library, &row->device_notes};
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        *messages[i] = visit(publisher, *messages[i], FIELD_MESSAGE);
    }
    text_copy(result->outcome.message, sizeof result->outcome.message,
              visit(publisher, result->outcome.message, FIELD_MESSAGE));
    text_copy(result->algorithm, sizeof result->algorithm,
              visit(publisher, result->algorithm, FIELD_MESSAGE));
    subject->label = visit(publisher, subject->label, *subject->network ? FIELD_NODE : FIELD_LABEL);
    subject->operands = visit(publisher, subject->operands, FIELD_FILES);
    subject->network = visit(publisher, subject->network, FIELD_FILES);
    row->question.text = visit(publisher, row->question.text, FIELD_FINDING);
    row->command = visit(publisher, row->command, FIELD_COMMAND);
}

// Other texts are our own words, or the names of nodes, which a keep list needs as they are.
static const char *visit_fact(Publisher *publisher, const Fact *fact) {
    static const char files[] = OPERAND_OPERANDS " " ACCURACY_SAMPLE " " EMULATION_SAMPLE
                                                 " " CONVERTED_FILE " " CONVERTED_DATA;
    static const char sentences[] =
        ACCURACY_NOT_RUN " " ACCURACY_NOT_EMULATED " " ACCURACY_RUNTIME " " EMULATION_FAILURE
                         " " LAYER_REASON " " CONVERTED_REFUSAL " " CONVERTED_LOAD;
    if (strcmp(fact->name, CONVERTED_COMMAND) == 0) {
        return visit(publisher, fact->text, FIELD_COMMAND);
    }
    if (text_is_among(fact->name, files)) {
        return visit(publisher, fact->text, FIELD_FILES);
    }
    return text_is_among(fact->name, sentences) ? visit(publisher, fact->text, FIELD_FINDING)
                                                : fact->text;
}

static void visit_record(Publisher *publisher, FactRecord *record) {
    record->subject = (char *)visit(publisher, record->subject, FIELD_FILES);
    if (strcmp(record->topic, TOPIC_OPERAND) != 0) { // whose item is only a key
        record->item = (char *)visit(publisher, record->item, FIELD_NODE);
    }
    for (Fact *fact = record->facts; fact < record->facts + record->count; fact++) {
        fact->text = (char *)visit_fact(publisher, fact);
    }
}

static FactList *copy_facts(Arena *arena, const FactList *facts) {
    FactList *copy = copy_of(arena, facts, facts ? 1 : 0, sizeof *copy);
    if (!copy) {
        return NULL;
    }
    copy->records = copy_of(arena, copy->records, copy->count, sizeof(FactRecord));
    for (size_t i = 0; copy->records && i < copy->count; i++) {
        FactRecord *record = &copy->records[i];
        record->facts = copy_of(arena, record->facts, record->count, sizeof(Fact));
    }
    return copy;
}

static void visit_all(Publisher *publisher, Row *rows, size_t count, Preface *preface) {
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        publisher->results[field] = (TextMap){.arena = publisher->arena};
    }
    for (size_t i = 0; i < count; i++) {
        visit_row(publisher, &rows[i]);
    }
    for (size_t i = 0; i < preface->facts->count; i++) {
        visit_record(publisher, &preface->facts->records[i]);
    }
    preface->notice = visit(publisher, preface->notice ? preface->notice : "", FIELD_MESSAGE);
    preface->filtered = visit(publisher, preface->filtered ? preface->filtered : "", FIELD_MESSAGE);
}

bool publish_report(Arena *arena, Row *rows, size_t count, Preface *preface) {
    preface->facts = copy_facts(arena, preface->facts);
    if (!preface->facts || arena->failure.status != STATUS_OK) {
        return false;
    }
    Publisher publisher = {.arena = arena,
                           .is_learning = true,
                           .names = private_names_of(arena, rows, count),
                           .folders = {.arena = arena},
                           .labels = {.arena = arena}};
    visit_all(&publisher, rows, count, preface);
    publisher.is_learning = false;
    visit_all(&publisher, rows, count, preface);
    for (size_t i = 0; i < count; i++) {
        rows[i].host = private_names_host(&publisher.names, rows[i].host);
    }
    return arena->failure.status == STATUS_OK;
}

const Row *publish_rows(Arena *arena, const Row *rows, size_t count) {
    Row *copies = copy_of(arena, rows, count, sizeof *rows);
    return copies && publish_report(arena, copies, count, &(Preface){0}) ? copies : NULL;
}

const char *publish_message(Arena *arena, const char *message) {
    Preface preface = {.notice = message};
    return publish_report(arena, NULL, 0, &preface) ? preface.notice : "";
}
