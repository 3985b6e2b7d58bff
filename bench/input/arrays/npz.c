#include "input/arrays/npz.h"

#include "input/arrays/npy.h"
#include "input/arrays/zip.h"
#include "support/text.h"

#include <stdlib.h>

#define ENDING ".npy"

enum {
    MOST_ARRAY_NAME = 1000
};

bool npz_has_magic(const unsigned char *bytes, size_t size) {
    return size >= 2 && bytes[0] == 'P' && bytes[1] == 'K';
}

static bool damaged(Error *error) {
    return fail(error, "it is a damaged or incomplete archive");
}

static bool take_name(const ZipMember *member, char *name, size_t size, Error *error) {
    if (member->name_length >= size) {
        return fail(error, "an array's name may have at most %d bytes", MOST_ARRAY_NAME);
    }
    text_format(name, size, "%.*s", (int)member->name_length, member->name);
    char *ending = strrchr(name, '.');
    if (!ending || strcmp(ending, ENDING) != 0) {
        return fail(error,
                    "it is an archive, but '%.100s' in it is no .npy file; save the inputs "
                    "with numpy.savez",
                    name);
    }
    *ending = '\0';
    return true;
}

static bool read_array(const ZipArchive *archive, const ZipMember *member, Array *array,
                       Error *error) {
    unsigned char *bytes = allocate(member->size, 1, error);
    const bool ok = bytes && (zip_unpack(archive, member, bytes) || fail(error, "it is damaged")) &&
                    npy_parse(bytes, member->size, array, error);
    free(bytes);
    return ok;
}

bool npz_parse(MappedFile file, NpzVisitor *visit, void *context, Error *error) {
    ZipArchive archive;
    if (!zip_open(file, &archive)) {
        return damaged(error);
    }
    if (archive.member_count == 0 || archive.member_count > MOST_NPZ_ARRAYS) {
        return archive.member_count == 0
                   ? fail(error, "it is an empty archive")
                   : fail(error, "it may have at most %d arrays", MOST_NPZ_ARRAYS);
    }
    uint64_t room = MOST_NPZ_BYTES;
    for (size_t i = 0; i < archive.member_count; i++) {
        ZipMember member;
        Array array;
        char name[MOST_ARRAY_NAME + sizeof ENDING];
        if (!(zip_next(&archive, &member) || damaged(error)) ||
            !take_name(&member, name, sizeof name, error)) {
            return false;
        }
        if (!member.is_readable) {
            return fail(error, "it is encrypted, or compressed as NumPy does not; save the inputs "
                               "with numpy.savez");
        }
        if (member.size > room) {
            return fail(error, "its arrays may have at most 2 GiB together");
        }
        room -= member.size;
        if (!read_array(&archive, &member, &array, error)) {
            return fail(error, "array '%.100s': %s", name, error->message);
        }
        if (!visit(context, name, &array, error)) {
            return false;
        }
    }
    return true;
}
