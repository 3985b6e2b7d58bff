#include "selftest/archive.h"

#include "reports/folder/files.h"
#include "support/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <zlib.h>

// POSIX's ustar. Numbers are in octal, and files fill whole blocks of this size.
typedef struct {
    char name[100], mode[8], user[8], group[8], size[12], time[12], checksum[8], type, link[100];
    char magic[6], version[2], user_name[32], group_name[32], major[8], minor[8], prefix[167];
} TarHeader;

_Static_assert(sizeof(TarHeader) == 512, "a header is one block");

static bool put(gzFile file, const void *bytes, size_t size) {
    return size == 0 || gzwrite(file, bytes, (unsigned)size) > 0;
}

static bool put_member(gzFile file, const char *top, const char *name, FileContents contents) {
    static const TarHeader zeros;
    TarHeader header = {.mode = "0000644",
                        .user = "0000000",
                        .group = "0000000",
                        .type = '0',
                        .magic = "ustar",
                        .version = {'0', '0'}};
    text_copy(header.prefix, sizeof header.prefix, top);
    text_copy(header.name, sizeof header.name, name);
    text_format(header.size, sizeof header.size, "%011zo", contents.size);
    text_format(header.time, sizeof header.time, "%011lo", (unsigned long)time(NULL));
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned checksum = 0;
    for (size_t i = 0; i < sizeof header; i++) {
        checksum += ((const unsigned char *)&header)[i];
    }
    text_format(header.checksum, sizeof header.checksum, "%07o", checksum);
    return put(file, &header, sizeof header) && put(file, contents.bytes, contents.size) &&
           put(file, &zeros, round_up(contents.size, sizeof zeros) - contents.size);
}

static bool put_members(gzFile file, Arena *arena, const char *folder, const char *top,
                        const FileName *names) {
    static const TarHeader end[2];
    for (const FileName *name = names; name; name = name->next) {
        if (file_type(folder, name->text) == FILE_REGULAR) {
            const FileContents contents = file_read(arena, folder, name->text);
            if (!contents.bytes || !put_member(file, top, name->text, contents)) {
                return false;
            }
        }
    }
    return put(file, end, sizeof end);
}

bool archive_write(const char *path, const char *folder, const char *top, Error *error) {
    Arena arena = {0};
    FileName *names = NULL;
    bool ok = file_names_in(&arena, folder, &names, error);
    if (ok) {
        gzFile file = gzopen(path, "wbx");
        ok = file && put_members(file, &arena, folder, top, names);
        ok &= file && gzclose(file) == Z_OK;
        if (!ok) {
            error_set(error, STATUS_ERROR, "cannot write the archive: %s", strerror(errno));
        }
    }
    arena_free(&arena);
    return ok;
}
