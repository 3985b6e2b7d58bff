#include "reports/publish/paths.h"

#include "core/case.h"
#include "support/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum {
    MOST_SPACES = 4 // in the name of a folder that only a message tells of
};

typedef struct {
    const char *start, *end;
} Span;

static bool is_slash(char character) {
    return character == '/' || character == '\\';
}

static const char *base_name(Span path) {
    while (path.end > path.start && !is_slash(path.end[-1])) {
        path.end--;
    }
    return path.end;
}

static bool is_among(Span word, const char *words) {
    Word copy;
    text_format(copy.text, sizeof copy.text, "%.*s", (int)(word.end - word.start), word.start);
    return copy.text[0] && text_is_among(copy.text, words);
}

static bool names_a_file(Span path) {
    static const char extensions[] =
        "npy npz mtx csv tsv txt dat data onnx tflite pb pt pth h5 bin safetensors json ini log "
        "lock so dll icd cl cu ptx cubin h c cc cpp py sh gp gz zip ttf";
    for (const char *at = base_name(path); at < path.end; at++) {
        Span extension = {at + 1, at + 1};
        while (*at == '.' && extension.end < path.end && isalnum((unsigned char)*extension.end)) {
            extension.end++;
        }
        if (is_among(extension, extensions)) {
            return true;
        }
    }
    return false;
}

// ---- Where the paths are known to be

static const char *add_base_name(TextMap *folders, const char *done, Span path) {
    const char *base = base_name(path);
    if (base > path.start + 1) {
        const char *folder =
            arena_text(folders->arena, "%.*s", (int)(base - path.start), path.start);
        text_map_put(folders, folder, strlen(folder), "");
    }
    return arena_text(folders->arena, "%s%.*s", done, (int)(path.end - base), base);
}

const char *hide_folders_in_files(TextMap *folders, const char *text) {
    const char *done = "";
    const char *rest = text;
    for (const char *mark = text; (mark = strchr(mark, '#')); mark++) {
        if (strspn(mark + 1, "0123456789abcdef") == HASH_DIGITS) {
            const char *end = mark + 1 + HASH_DIGITS;
            end += *end == ',';
            done = add_base_name(folders, done, (Span){rest, end});
            rest = end;
        }
    }
    // What follows the last hash are settings, and the names of a network's inputs.
    return rest == text ? hide_folders_in_option(folders, "gemm", text)
                        : arena_text(folders->arena, "%s%s", done, rest);
}

// A folder's name may hold commas too.
static bool ends_item(const char *option, Span item) {
    const bool is_cards = strcmp(option, "gpu") == 0;
    if (*item.end != ',' || !(is_cards || text_is_among(option, "gemm conv"))) {
        return *item.end == '\0';
    }
    return names_a_file(item) || (item.end[1] && strchr("/~", item.end[1])) ||
           (is_cards && base_name(item) == item.start);
}

const char *hide_folders_in_option(TextMap *folders, const char *option, const char *value) {
    if (!strpbrk(value, "/\\") || text_is_among(option, "shard dim")) {
        return value;
    }
    const size_t name = strcspn(value, "=/\\");
    const size_t kept = strcmp(option, "sample") == 0 && value[name] == '=' ? name + 1 : 0;
    const char *done = arena_text(folders->arena, "%.*s", (int)kept, value);
    Span item = {value + kept, value + kept};
    for (; *item.start; item.start = item.end) {
        while (!ends_item(option, item)) {
            item.end++;
        }
        item.end += *item.end == ',';
        done = add_base_name(folders, done, item);
    }
    const Span whole = {value, item.end};
    const bool is_folder =
        base_name(whole) == whole.end || (strcmp(option, "like") == 0 && !names_a_file(whole));
    return is_folder ? "DIR" : done;
}

// ---- In free text

#define HOMES "@(home?([0-9s])|Users)"
#define ROOTS                                                                                      \
    "@(mnt|media|root|tmp|var|srv|opt|usr|run|data|scratch|work|workspace|project|projects|"       \
    "storage|nfs|afs|gpfs|lustre|export|[Vv]olumes|users)*([0-9])"

typedef enum {
    PATH_UNCERTAIN,
    PATH_PRIVATE,
    PATH_PUBLIC // the same on every machine, and often the cure that a message gives
} PathClass;

// The first pattern that matches a word decides. Each holds from one kind of text on.
static const struct {
    PathClass class;
    TextKind from_kind;
    const char *pattern;
} path_patterns[] = {
    {PATH_PRIVATE, TEXT_NODE, "?(/mnt/?|?:)/" HOMES "/*"},
    {PATH_PRIVATE, TEXT_NODE, "@(~|~[a-z]*|$HOME|${HOME}|%USERPROFILE%|file:)/*"},
    {PATH_PRIVATE, TEXT_LABEL, "?(*/)" HOMES "/*"},
    {PATH_PRIVATE, TEXT_LABEL, "@(*://*/~*|*://*@*/*|*@*:*/*)"}, // an address that names a user
    {PATH_PRIVATE, TEXT_LABEL, "/dev/shm/*"},
    {PATH_PUBLIC, TEXT_LABEL, "@(/dev|/proc|/sys|/etc|/usr/lib|http:/|https:/)/*"},
    {PATH_PRIVATE, TEXT_LABEL, "@(.|..|\\|*:|/" ROOTS ")/*"},
    {PATH_PRIVATE, TEXT_LABEL, "@($[A-Za-z{]*|%*%)/*"}, // a variable
    {PATH_PRIVATE, TEXT_MESSAGE, "/?*"},
};

static const char word_openers[] = " '\"`([<=,:;";

static PathClass classify(const char *at, TextKind kind) {
    // A colon before the first slash is a drive's, a host's or a scheme's.
    const size_t slash = strcspn(at, "/\\");
    if (!at[slash] || strcspn(at, " '\"`([<=,;") < slash) {
        return PATH_UNCERTAIN;
    }
    char word[128];
    text_format(word, sizeof word, "%.*s", (int)(slash + strcspn(at + slash, word_openers)), at);
    for (char *backslash = word + 1; (backslash = strchr(backslash, '\\'));) {
        *backslash = '/';
    }
    for (size_t i = 0; i < COUNT_OF(path_patterns); i++) {
        if (kind >= path_patterns[i].from_kind &&
            fnmatch(path_patterns[i].pattern, word, FNM_EXTMATCH | FNM_NOESCAPE) == 0) {
            return path_patterns[i].class;
        }
    }
    return PATH_UNCERTAIN;
}

// As in "1/64" and "GFLOP/s".
static bool is_ratio(Span word) {
    const char *base = base_name(word);
    const size_t length = (size_t)(word.end - base);
    return length > 0 && (strspn(base, "0123456789") >= length || (length == 1 && *base == 's'));
}

// Up to a space, or to a comma after a file's name; less the punctuation at its end.
static Span word_at(const char *at) {
    Span word = {at, at + strcspn(at, " ,")};
    while (*word.end == ',' && !names_a_file(word)) {
        word.end += 1 + strcspn(word.end + 1, " ,");
    }
    while (word.end > at && strchr(".,:;'\"`)]>", word.end[-1])) {
        word.end--;
    }
    return word;
}

// A path goes on after spaces where a slash soon follows, in the same clause.
static const char *end_of_path(Span path) {
    Span word = path;
    for (size_t spaces = 0; spaces < MOST_SPACES && !names_a_file(word); spaces++) {
        const char *next = word.end + (*word.end == ')');
        if (*next != ' ' || classify(next + 1, TEXT_MESSAGE) != PATH_UNCERTAIN) {
            break;
        }
        word = word_at(next + 1);
        if (base_name(word) > word.start && !is_ratio(word)) {
            path.end = word.end;
            spaces = 0;
        }
    }
    return path.end;
}

static size_t known_folder_length(const TextMap *folders, const char *at) {
    size_t length = strnlen(at, folders->longest);
    while (length > 0 && !(is_slash(at[length - 1]) && text_map_get(folders, at, length))) {
        length--;
    }
    return length;
}

// The end of the private path that starts here, or NULL.
static const char *find_path(const TextMap *folders, const char *at, TextKind kind) {
    const PathClass class = classify(at, kind);
    if (kind == TEXT_NODE && class != PATH_PRIVATE) {
        return NULL;
    }
    const size_t known = known_folder_length(folders, at);
    const Span word = {at, word_at(at + known).end};
    if (class == PATH_PRIVATE) {
        return end_of_path(word);
    }
    const bool is_relative = class != PATH_PUBLIC && !memchr(at, '=', strcspn(at, "/\\ ")) &&
                             base_name(word) > at && names_a_file(word);
    return is_relative || (known > 0 && !is_ratio(word)) ? word.end : NULL;
}

// As in "/home/alice" and "ssh://zeus".
static bool ends_in_user_or_host(Span path) {
    const char *base = base_name(path);
    const Span folder = {path.start, base > path.start ? base - 1 : base};
    const Span parent = {base_name(folder), folder.end};
    return parent.start == parent.end || is_among(parent, "home home1 home2 homes users");
}

static bool is_closing_tag(const char *text, Span path) {
    return path.start > text && path.start[-1] == '<' && base_name(path) == path.start + 1 &&
           *path.end == '>';
}

const char *hide_folders_in_text(const TextMap *folders, const char *text, TextKind kind) {
    const char *done = "";
    const char *rest = text;
    for (const char *at = text; strpbrk(at, "/\\");) {
        const bool starts_word =
            !strchr(word_openers, *at) && (at == text || strchr(word_openers, at[-1]));
        const Span path = {at, starts_word ? find_path(folders, at, kind) : NULL};
        if (!path.end || path.end == at || is_closing_tag(text, path)) {
            at += starts_word && classify(at, kind) == PATH_PUBLIC ? strcspn(at, "/\\") + 1 : 1;
            continue;
        }
        // The last part may be a folder too, or a user's name that was cut short.
        const bool keeps_base =
            names_a_file(path) || (kind != TEXT_MESSAGE && !ends_in_user_or_host(path));
        const char *base = keeps_base ? base_name(path) : path.end;
        const char *mark = base == path.end ? "..." : kind == TEXT_MESSAGE ? ".../" : "";
        done = arena_text(folders->arena, "%s%.*s%s%.*s", done, (int)(at - rest), rest, mark,
                          (int)(path.end - base), base);
        rest = path.end;
        at = path.end;
    }
    return rest == text ? text : arena_text(folders->arena, "%s%s", done, rest);
}

// Nothing tells where a relative folder with spaces begins, so a label that ends in one is all
// path.
const char *hide_folders_in_label(const TextMap *folders, const char *label) {
    const Span whole = {label, label + strlen(label)};
    const char *base = base_name(whole);
    const char *word = label + strcspn(label, "/\\");
    while (word > label && word[-1] != ' ') {
        word--;
    }
    const bool is_path = base > label && !strchr(base, ' ') && names_a_file(whole) &&
                         classify(word, TEXT_MESSAGE) == PATH_UNCERTAIN;
    return is_path ? base : hide_folders_in_text(folders, label, TEXT_LABEL);
}
