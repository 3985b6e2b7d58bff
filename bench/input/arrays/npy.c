// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (4, 3), }
#include "input/arrays/npy.h"

#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define SPACES " \t\r\n"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    MOST_HEADER_BYTES = 1 << 16
};

typedef struct {
    const char *next;
    Array *array;
    bool swapped, fortran_order;
} NpyHeader;

static bool take(NpyHeader *header, const char *word) {
    header->next += strspn(header->next, SPACES);
    const bool found = strncmp(header->next, word, strlen(word)) == 0;
    header->next += found ? strlen(word) : 0;
    return found;
}

static bool take_string(NpyHeader *header, Word *word) {
    if (!take(header, "'") && !take(header, "\"")) {
        return false;
    }
    const char *end = strchr(header->next, header->next[-1]);
    if (!end) {
        return false;
    }
    text_format(word->text, sizeof word->text, "%.*s", (int)(end - header->next), header->next);
    header->next = end + 1;
    return true;
}

static bool damaged(Error *error) {
    return fail(error, "its .npy header is damaged");
}

static bool refuse_type(char code, Error *error) {
    if (code == 'c') {
        return fail(error, "it holds complex numbers; save their .real or .imag");
    }
    if (code == 'O') {
        return fail(error, "it holds pickled Python objects; save it with .astype('float32')");
    }
    const char *what = code == 'U' || code == 'S' ? "text" : "a type that is not supported";
    return fail(error, "it holds %s; save it with .astype('float32')", what);
}

static bool read_type(NpyHeader *header, Error *error) {
    static const char codes[] = {[ELEMENT_FLOAT] = 'f',
                                 [ELEMENT_SIGNED] = 'i',
                                 [ELEMENT_UNSIGNED] = 'u',
                                 [ELEMENT_BOOLEAN] = 'b'};
    Word type = {""};
    if (!take_string(header, &type)) {
        return take(header, "[") ? fail(error, "it holds records; save one field of numbers")
                                 : damaged(error);
    }
    const char *code = type.text + (type.text[0] && strchr("<>=|", type.text[0]));
    const char *known = memchr(codes, code[0], sizeof codes);
    const char *sizes = code[0] == 'f' ? "248" : "1248";
    if (!known || !code[1] || code[2] || !strchr(code[0] == 'b' ? "1" : sizes, code[1])) {
        return refuse_type(code[0], error);
    }
    header->array->kind = (ElementKind)(known - codes);
    header->array->element_bytes = (size_t)(code[1] - '0');
    header->swapped = type.text[0] == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    return true;
}

static bool read_order(NpyHeader *header, Error *error) {
    header->fortran_order = take(header, "True");
    return header->fortran_order || take(header, "False") || damaged(error);
}

static bool read_shape(NpyHeader *header, Error *error) {
    Array *array = header->array;
    if (!take(header, "(")) {
        return damaged(error);
    }
    for (bool more = true; !take(header, ")"); more = take(header, ",")) {
        if (!more || !isdigit((unsigned char)*header->next)) {
            return damaged(error);
        }
        if (array->rank == MOST_ARRAY_RANK) {
            return fail(error, "an array may have at most %d dimensions", MOST_ARRAY_RANK);
        }
        char *end = NULL;
        array->dimensions[array->rank++] = strtoull(header->next, &end, 10);
        header->next = end + (*end == 'L'); // Python 2's long
    }
    return true;
}

static bool read_header(NpyHeader *header, Error *error) {
    static const struct {
        const char *name;
        bool (*read)(NpyHeader *header, Error *error);
    } keys[] = {{"descr", read_type}, {"fortran_order", read_order}, {"shape", read_shape}};
    unsigned missing = (1U << COUNT_OF(keys)) - 1;
    if (!take(header, "{")) {
        return damaged(error);
    }
    for (bool more = true; !take(header, "}"); more = take(header, ",")) {
        Word name;
        if (!more || !take_string(header, &name) || !take(header, ":")) {
            return damaged(error);
        }
        size_t key = 0;
        while (key < COUNT_OF(keys) && strcmp(name.text, keys[key].name) != 0) {
            key++;
        }
        if (!(missing >> key & 1U)) {
            return damaged(error);
        }
        missing &= ~(1U << key);
        if (!keys[key].read(header, error)) {
            return false;
        }
    }
    return missing == 0 || damaged(error);
}

bool npy_has_magic(const unsigned char *bytes, size_t size) {
    return size >= MAGIC_BYTES && memcmp(bytes, MAGIC, MAGIC_BYTES) == 0;
}

static bool refuse_foreign(const unsigned char *bytes, size_t size, Error *error) {
    if (size >= 2 && bytes[0] == 'P' && bytes[1] == 'K') {
        return fail(error, "it is an archive, such as .npz or .pt; save one array with numpy.save");
    }
    if (size >= 2 && bytes[0] == 0x80 && bytes[1] < 0x10) {
        return fail(error, "it is a Python pickle; save the array with numpy.save");
    }
    return fail(error, "it is not a .npy file; save the array with numpy.save");
}

// Where the header's text starts and ends.
static bool find_header(const unsigned char *bytes, size_t size, size_t *start, size_t *end,
                        Error *error) {
    if (!npy_has_magic(bytes, size)) {
        return refuse_foreign(bytes, size, error);
    }
    const size_t length_at = MAGIC_BYTES + 2;
    const unsigned version = size >= length_at ? bytes[MAGIC_BYTES] : 1;
    if (version < 1 || version > 3) {
        return fail(error, "it has version %u of the .npy format, and 1 to 3 are known", version);
    }
    *start = length_at + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    size_t length = 0;
    for (size_t i = *start; size >= *start && i-- > length_at;) {
        length = length << 8 | bytes[i];
    }
    *end = *start + length;
    if (*end > size) {
        return fail(error, "it is cut off in its header");
    }
    return length <= MOST_HEADER_BYTES ||
           fail(error, "a .npy header may have at most %d bytes", MOST_HEADER_BYTES);
}

static void swap_bytes(const Array *array) {
    const size_t size = array->element_bytes;
    unsigned char *element = array->data;
    for (size_t i = 0; i < array->count; i++, element += size) {
        for (size_t j = 0; j < size / 2; j++) {
            const unsigned char kept = element[j];
            element[j] = element[size - 1 - j];
            element[size - 1 - j] = kept;
        }
    }
}

static void copy_values(const NpyHeader *header, const unsigned char *values) {
    const Array *array = header->array;
    if (header->fortran_order) {
        size_t order[MOST_ARRAY_RANK];
        size_t dimensions[MOST_ARRAY_RANK];
        for (size_t i = 0; i < array->rank; i++) {
            order[i] = array->rank - 1 - i;
            dimensions[i] = array->dimensions[order[i]];
        }
        array_permute(values, array->element_bytes, array->rank, dimensions, order, array->data);
    } else {
        memcpy(array->data, values, array->count * array->element_bytes);
    }
    if (header->swapped) {
        swap_bytes(array);
    }
}

bool npy_parse(const unsigned char *bytes, size_t size, Array *array, Error *error) {
    *array = (Array){.data = NULL};
    size_t start = 0;
    size_t end = 0;
    char *text =
        find_header(bytes, size, &start, &end, error) ? allocate(end - start + 1, 1, error) : NULL;
    if (!text) {
        return false;
    }
    memcpy(text, bytes + start, end - start);
    NpyHeader header = {.next = text, .array = array};
    const bool understood = read_header(&header, error);
    free(text);
    if (!understood || !array_count(array, error)) {
        return false;
    }
    const size_t promised = array->count * array->element_bytes;
    if (promised != size - end) {
        return fail(error, "%s: its header promises %s, which is %zu bytes, and %zu follow",
                    promised > size - end ? "it is cut off" : "it holds more than one array",
                    array_dimensions(array).text, promised, size - end);
    }
    if (!array_allocate(array, error)) {
        return false;
    }
    copy_values(&header, bytes + end);
    return true;
}

bool npy_read(const char *path, Array *array, HashedName *name, Error *error) {
    MappedFile file;
    *array = (Array){.data = NULL};
    if (!file_map(path, MOST_ARRAY_FILE_BYTES, &file, error)) {
        return false;
    }
    const bool ok = npy_parse(file.bytes, file.size, array, error) ||
                    fail(error, "%s: %s", path, error->message);
    if (ok) {
        *name = hashed_name(path, file.bytes, file.size);
    }
    file_unmap(&file);
    return ok;
}
