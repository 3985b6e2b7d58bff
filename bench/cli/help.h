// What the tables of commands and options tell people: the help, the manual page and completion.
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/command.h"

void help_print(const Command *command);
void help_print_man_page(void);

bool completion_print(void); // for bash; false after a message

#endif
