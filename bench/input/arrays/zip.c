// The records and their fields' places are those of PKWARE's APPNOTE.TXT, section 4.3.
#include "input/arrays/zip.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    END_BYTES = 22,
    LOCATOR_BYTES = 20,
    END64_BYTES = 56,
    ENTRY_BYTES = 46,
    HEADER_BYTES = 30,
    EXTRA_ZIP64 = 1,
    FLAG_ENCRYPTED = 1,
    METHOD_STORED = 0,
    METHOD_DEFLATED = 8,
    MOST_DEFLATION = 1032 // the most that deflate can shrink anything
};

static uint64_t number_at(const unsigned char *bytes, size_t length) {
    uint64_t number = 0;
    while (length-- > 0) {
        number = number << 8 | bytes[length];
    }
    return number;
}

// NULL unless the file has so many bytes there, which begin with the signature.
static const unsigned char *record_at(MappedFile file, uint64_t place, uint64_t length,
                                      const char *signature) {
    const bool is_inside = place <= file.size && length <= file.size - place;
    return is_inside && memcmp(file.bytes + place, signature, strlen(signature)) == 0
               ? file.bytes + place
               : NULL;
}

bool zip_open(MappedFile file, ZipArchive *archive) {
    const unsigned char *end = NULL;
    uint64_t place = 0;
    for (size_t comment = 0; !end && comment <= UINT16_MAX; comment++) {
        place = (uint64_t)file.size - END_BYTES - comment;
        end = record_at(file, place, END_BYTES, "PK\5\6");
    }
    if (!end) {
        return false;
    }
    const unsigned char *locator = record_at(file, place - LOCATOR_BYTES, LOCATOR_BYTES, "PK\6\7");
    const unsigned char *end64 =
        locator ? record_at(file, number_at(locator + 8, 8), END64_BYTES, "PK\6\6") : NULL;
    *archive = end64 ? (ZipArchive){file, number_at(end64 + 32, 8), number_at(end64 + 48, 8)}
                     : (ZipArchive){file, number_at(end + 10, 2), number_at(end + 16, 4)};
    return true;
}

// zip64's extra field has, in order, those of the three numbers that are at their limit.
static void widen(const unsigned char *extra, size_t length, ZipMember *member) {
    uint64_t *const numbers[] = {&member->size, &member->packed_size, &member->start};
    for (size_t at = 0; at + 4 <= length; at += 4 + number_at(extra + at + 2, 2)) {
        size_t next = at + 4;
        for (size_t i = 0; number_at(extra + at, 2) == EXTRA_ZIP64 && i < COUNT_OF(numbers); i++) {
            if (*numbers[i] == UINT32_MAX && next + 8 <= length) {
                *numbers[i] = number_at(extra + next, 8);
                next += 8;
            }
        }
    }
}

bool zip_next(ZipArchive *archive, ZipMember *member) {
    const MappedFile file = archive->file;
    const unsigned char *entry = record_at(file, archive->next, ENTRY_BYTES, "PK\1\2");
    if (!entry) {
        return false;
    }
    const uint64_t method = number_at(entry + 10, 2);
    const size_t extra_length = number_at(entry + 30, 2);
    *member = (ZipMember){.name = (const char *)entry + ENTRY_BYTES,
                          .name_length = number_at(entry + 28, 2),
                          .is_readable = !(entry[8] & FLAG_ENCRYPTED) &&
                                         (method == METHOD_STORED || method == METHOD_DEFLATED),
                          .is_deflated = method == METHOD_DEFLATED,
                          .checksum = (uint32_t)number_at(entry + 16, 4),
                          .packed_size = number_at(entry + 20, 4),
                          .size = number_at(entry + 24, 4),
                          .start = number_at(entry + 42, 4)};
    const size_t length = ENTRY_BYTES + member->name_length + extra_length;
    if (!record_at(file, archive->next, length, "")) {
        return false;
    }
    archive->next += length + number_at(entry + 32, 2);
    widen(entry + ENTRY_BYTES + member->name_length, extra_length, member);
    const unsigned char *header = record_at(file, member->start, HEADER_BYTES, "PK\3\4");
    if (!header) {
        return false;
    }
    member->start += HEADER_BYTES + number_at(header + 26, 2) + number_at(header + 28, 2);
    return record_at(file, member->start, member->packed_size, "") &&
           (!member->is_deflated || member->size / MOST_DEFLATION <= member->packed_size);
}

bool zip_unpack(const ZipArchive *archive, const ZipMember *member, unsigned char *bytes) {
    z_stream stream = {.next_in = archive->file.bytes + member->start,
                       .avail_in = (uInt)member->packed_size,
                       .next_out = bytes,
                       .avail_out = (uInt)member->size};
    bool is_whole = false;
    if (!member->is_deflated && member->packed_size == member->size) {
        memcpy(bytes, stream.next_in, member->size);
        is_whole = true;
    } else if (member->is_deflated && inflateInit2(&stream, -MAX_WBITS) == Z_OK) {
        is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
        (void)inflateEnd(&stream);
    }
    return is_whole && crc32(0, bytes, (uInt)member->size) == member->checksum;
}
