// The `command` column: words as a shell quotes them.
#ifndef RESULTS_COMMAND_WORDS_H
#define RESULTS_COMMAND_WORDS_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

// Quoted if it has to be, and with ~ for the home folder. False where the stream failed.
bool command_word_print(FILE *stream, const char *word);

typedef struct {
    char option[64];          // without dashes; empty for a word that follows no option
    char value[2 * PATH_MAX]; // may be empty
    bool has_equals;
} CommandArgument;

// Reads the next argument, and moves `command` past it. False at the end. An option gets its proper
// name, which version 0.2.0 did not record: it took one dash, capitals, and _ for -.
bool command_next(const char **command, CommandArgument *argument);

#endif
