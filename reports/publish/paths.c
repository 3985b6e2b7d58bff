#include "reports/publish/paths.h"

#include "core/case.h"
#include "support/text.h"

#include <ctype.h>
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

const char *paths_in_hashed_names(TextMap *folders, const char *text) {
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
    return rest == text ? paths_in_value(folders, "gemm", text)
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

const char *paths_in_value(TextMap *folders, const char *option, const char *value) {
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

static bool starts_with_any(const char *text, const char *const *starts) {
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0) {
        starts++;
    }
    return *starts != NULL;
}

static bool is_in_a_home(const char *at) {
    static const char *const homes[] = {"~/", "/home/", "/Users/", "/mnt/c/Users/", NULL};
    return starts_with_any(at, homes);
}

// The same on every machine, and often the cure that a message gives.
static bool is_public(const char *at) {
    static const char *const places[] = {"/dev/",     "/proc/",  "/sys/",    "/etc/",
                                         "/usr/lib/", "http://", "https://", NULL};
    return starts_with_any(at, places) && strncmp(at, "/dev/shm/", strlen("/dev/shm/")) != 0;
}

static bool starts_path(const char *at, TextKind kind) {
    static const char *const starts[] = {"./", "../", "\\\\", NULL};
    static const char roots[] = "mnt media root tmp var srv opt usr run data scratch work "
                                "workspace project projects storage nfs gpfs lustre export volumes";
    const bool has_drive = isalpha((unsigned char)at[0]) && at[1] == ':' && is_slash(at[2]);
    if (is_in_a_home(at) || has_drive || starts_with_any(at, starts)) {
        return true;
    }
    if (at[0] != '/' || at[1] == '\0' || at[1] == ' ') {
        return false;
    }
    const char *root_end = at + 1 + strcspn(at + 1, "/ ");
    return kind == TEXT_MESSAGE || (*root_end == '/' && is_among((Span){at + 1, root_end}, roots));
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
        if (*next != ' ' || starts_path(next + 1, TEXT_MESSAGE)) {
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

// The end of the path that starts here, or NULL.
static const char *find_path(const TextMap *folders, const char *at, TextKind kind) {
    if (kind == TEXT_NODE && !is_in_a_home(at)) {
        return NULL;
    }
    const size_t known = known_folder_length(folders, at);
    const Span word = {at, word_at(at + known).end};
    if (starts_path(at, kind) && (known > 0 || !is_public(at))) {
        return end_of_path(word);
    }
    const bool is_relative = !is_public(at) && !memchr(at, '=', strcspn(at, "/\\ ")) &&
                             base_name(word) > at && names_a_file(word);
    return is_relative || (known > 0 && !is_ratio(word)) ? word.end : NULL;
}

static bool is_closing_tag(const char *text, Span path) {
    return path.start > text && path.start[-1] == '<' && base_name(path) == path.start + 1 &&
           *path.end == '>';
}

const char *paths_in_text(const TextMap *folders, const char *text, TextKind kind) {
    static const char openers[] = " '\"`([<=,:;";
    const char *done = "";
    const char *rest = text;
    for (const char *at = text; strpbrk(at, "/\\");) {
        const bool starts_word = !strchr(openers, *at) && (at == text || strchr(openers, at[-1]));
        const Span path = {at, starts_word ? find_path(folders, at, kind) : NULL};
        if (!path.end || path.end == at || is_closing_tag(text, path)) {
            at += starts_word && is_public(at) ? strcspn(at, "/") + 1 : 1;
            continue;
        }
        // The last part may be a folder too, or a user's name that was cut short.
        const char *base = names_a_file(path) || kind != TEXT_MESSAGE ? base_name(path) : path.end;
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
const char *paths_in_label(const TextMap *folders, const char *label) {
    const Span whole = {label, label + strlen(label)};
    const char *base = base_name(whole);
    const char *word = label + strcspn(label, "/\\");
    while (word > label && word[-1] != ' ') {
        word--;
    }
    const bool is_path = base > label && !strchr(base, ' ') && names_a_file(whole) &&
                         !starts_path(word, TEXT_MESSAGE);
    return is_path ? base : paths_in_text(folders, label, TEXT_LABEL);
}
