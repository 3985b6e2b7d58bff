// Reads a text file as editors and spreadsheets really save it.
#ifndef INPUT_TEXT_FILE_H
#define INPUT_TEXT_FILE_H

#include "support/error.h"

// Takes UTF-8, UTF-16 or Windows-1252 with any line ends; "-" is standard input.
// Gives UTF-8 with \n and no byte order mark, for free(); NULL on failure. Only memory limits its
// size, since a run may write any number of rows.
char *text_file_read(const char *path, Error *error);

// For messages.
const char *text_file_name(const char *path);

#endif
