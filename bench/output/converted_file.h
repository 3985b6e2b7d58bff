// The converted network in the output folder. It gets its name only once it is shown to be right.
#ifndef OUTPUT_CONVERTED_FILE_H
#define OUTPUT_CONVERTED_FILE_H

#include "network/accuracy/inspection.h"
#include "options/options.h"

typedef struct {
    const Options *options;
    NetworkSizing sizing;
    const AccuracyRequest *request;
    const char *folder;
    char name[NAME_MAX + 1], data_name[NAME_MAX + 1];
    FactList *facts; // whose last record is the conversion's
} ConvertedFile;

// Sets the names. Fails where one is taken by the original, or by a file that we did not write.
bool converted_file_choose_names(ConvertedFile *file, Error *error);

// Writes a draft, reads it back and has it checked. Where it does not hold, that is no failure:
// `refusal` is set, and the folder is left without a file of that name.
bool converted_file_write(const ConvertedFile *file, Inspection *inspection, Error *refusal,
                          Error *error);

// For a conversion that was refused before any draft: removes an earlier one's file.
bool converted_file_remove(const ConvertedFile *file, Error *error);

#endif
