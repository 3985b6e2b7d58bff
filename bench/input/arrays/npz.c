#include "input/arrays/npz.h"

#include "input/arrays/npy.h"
#include "support/text.h"

#include <minizip/unzip.h>
#include <stdlib.h>

enum {
    MOST_MEMBER_NAME = 1024,
    MOST_DEFLATION = 1032, // the most that deflate can shrink anything
    READ_AT_ONCE = 1 << 24,
    FLAG_ENCRYPTED = 1,
    METHOD_STORED = 0,
    METHOD_DEFLATED = 8
};

bool npz_has_magic(const unsigned char *bytes, size_t size) {
    return size >= 2 && bytes[0] == 'P' && bytes[1] == 'K';
}

static bool damaged(Error *error) {
    return fail(error, "it is a damaged or incomplete archive");
}

// Closing the member is what tests its checksum.
static bool unpack(unzFile archive, unsigned char *bytes, size_t size, Error *error) {
    if (unzOpenCurrentFile(archive) != UNZ_OK) {
        return damaged(error);
    }
    size_t done = 0;
    for (int got = 1; got > 0 && done<size; done += got> 0 ? (size_t)got : 0) {
        got = unzReadCurrentFile(archive, bytes + done,
                                 (unsigned)min_size(size - done, READ_AT_ONCE));
    }
    const bool is_sound = unzCloseCurrentFile(archive) == UNZ_OK;
    return (is_sound && done == size) || damaged(error);
}

// Cuts the ending off the name.
static bool check_member(const unz_file_info64 *member, char *name, uint64_t room, Error *error) {
    char *ending = strrchr(name, '.');
    if (member->size_filename >= MOST_MEMBER_NAME) {
        return fail(error, "an array's name may have at most %d bytes", MOST_MEMBER_NAME - 5);
    }
    if (!ending || strcmp(ending, ".npy") != 0) {
        return fail(error,
                    "it is an archive, but '%.100s' in it is no .npy file; save the inputs "
                    "with numpy.savez",
                    name);
    }
    *ending = '\0';
    if ((member->flag & FLAG_ENCRYPTED) || (member->compression_method != METHOD_STORED &&
                                            member->compression_method != METHOD_DEFLATED)) {
        return fail(error, "it is encrypted, or compressed as NumPy does not; save the inputs with "
                           "numpy.savez");
    }
    if (member->uncompressed_size > room) {
        return fail(error, "its arrays may have at most 2 GiB together");
    }
    return member->uncompressed_size / MOST_DEFLATION <= member->compressed_size || damaged(error);
}

static bool read_members(unzFile archive, NpzVisitor *visit, void *context, Error *error) {
    uint64_t room = MOST_NPZ_BYTES;
    int state = unzGoToFirstFile(archive);
    for (size_t count = 0; state == UNZ_OK; count++, state = unzGoToNextFile(archive)) {
        unz_file_info64 member;
        char name[MOST_MEMBER_NAME + 1] = "";
        if (count == MOST_NPZ_ARRAYS) {
            return fail(error, "it may have at most %d arrays", MOST_NPZ_ARRAYS);
        }
        if (unzGetCurrentFileInfo64(archive, &member, name, MOST_MEMBER_NAME, NULL, 0, NULL, 0) !=
            UNZ_OK) {
            return damaged(error);
        }
        if (!check_member(&member, name, room, error)) {
            return false;
        }
        const size_t size = member.uncompressed_size;
        unsigned char *bytes = allocate(size, 1, error);
        Array array;
        const bool ok = bytes && unpack(archive, bytes, size, error) &&
                        (npy_parse(bytes, size, &array, error) ||
                         fail(error, "array '%.100s': %s", name, error->message));
        free(bytes);
        if (!ok || !visit(context, name, &array, error)) {
            return false;
        }
        room -= size;
    }
    return state == UNZ_END_OF_LIST_OF_FILE || damaged(error);
}

bool npz_read(const char *path, NpzVisitor *visit, void *context, Error *error) {
    unzFile archive = unzOpen64(path);
    const bool ok = archive ? read_members(archive, visit, context, error)
                            : fail(error, "it is an empty, damaged or incomplete archive");
    if (archive) {
        (void)unzClose(archive);
    }
    return ok || fail(error, "%.200s: %s", path, error->message);
}
