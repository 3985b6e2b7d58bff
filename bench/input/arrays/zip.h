// The members of a ZIP archive in memory, stored or deflated, with or without zip64.
// Of the libraries for this, Debian has libzip only as a shared one, which the portable build
// cannot take, and its minizip misreads zip64's sizes.
#ifndef INPUT_ARRAYS_ZIP_H
#define INPUT_ARRAYS_ZIP_H

#include "input/hashed_file.h"

typedef struct {
    MappedFile file;
    uint64_t member_count;
    uint64_t next; // where the directory has the next member
} ZipArchive;

typedef struct {
    const char *name; // with no zero after it
    size_t name_length;
    bool is_readable; // neither encrypted nor compressed in another way
    bool is_deflated;
    uint64_t size, packed_size, start;
    uint32_t checksum;
} ZipMember;

// These fail where the archive is damaged. A member has less than 4 GiB to be unpacked.
bool zip_open(MappedFile file, ZipArchive *archive);
bool zip_next(ZipArchive *archive, ZipMember *member);
bool zip_unpack(const ZipArchive *archive, const ZipMember *member, unsigned char *bytes);

#endif
