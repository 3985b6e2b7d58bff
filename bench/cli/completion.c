// The script for bash. It needs no bash-completion package, and offers what the parsers accept.
#include "cli/help.h"

#include "input/suite.h"
#include "predict/gpus.h"

static void print_choices(const Option *option, const GpuList *cards) {
    KnownNames known = value_choices(option->kind);
    if (option->listed_as == ARGUMENT_SUITE) {
        known.count = suite_names(known.names);
    }
    for (size_t i = 0; i < known.count; i++) {
        print(" %s", known.names[i]);
    }
    for (size_t i = 0; option->listed_as == ARGUMENT_GPUS && i < cards->count; i++) {
        print(" %s", cards->gpus[i].name);
    }
}

static void print_values(const GpuList *cards) {
    print("    case $previous in\n");
    for (const Option *option = option_table; option < option_table + option_count; option++) {
        const bool is_repeat = option > option_table && strcmp(option[-1].name, option->name) == 0;
        const bool takes_a_path = option->kind == VALUE_LISTED || option->kind == VALUE_FOLDER;
        if (option->argument && !is_repeat) {
            print("    --%s) files='%s' words='", option->name, takes_a_path ? "yes" : "");
            print_choices(option, cards);
            print("' ;;\n");
        }
    }
}

static void print_names(void) {
    print("    *)\n        case ${COMP_WORDS[1]} in\n");
    // The first command needs no name, so its pattern comes last and matches anything.
    for (size_t i = command_count; i-- > 0;) {
        print("        %s) words='", i > 0 ? commands[i].name : "*");
        for (const Option *option = option_table; option < option_table + option_count; option++) {
            if (option->places & commands[i].place) {
                print(" --%s", option->name);
            }
        }
        print("'%s ;;\n", commands[i].place & TAKES_RESULTS ? " files=yes" : "");
    }
    print("        esac\n"
          "        [[ $word == -* || -z $files ]] || words=\n"
          "        [[ $COMP_CWORD != 1 || $word == -* ]] || files='' words='");
    for (size_t i = 0; i < command_count; i++) {
        print(" %s", commands[i].name);
    }
    print("'\n        ;;\n    esac\n");
}

bool completion_print(void) {
    GpuList cards = {0};
    Error error;
    const bool known = gpus_known(&cards, &error);
    if (known) {
        print("# shellcheck shell=bash\n"
              "# Made by fp16bench --completion.\n"
              "_fp16bench() {\n"
              "    local word=$2 previous=$3 words='' files='' listed=''\n"
              "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n");
        print_values(&cards);
        print_names();
        print("    [[ $word != *,* ]] || listed=${word%%,*},\n"
              "    mapfile -t COMPREPLY < <(\n"
              "        compgen -P \"$listed\" -W \"$words\" -- \"${word##*,}\"\n"
              "        [[ -z $files ]] || compgen -P \"$listed\" -f -- \"${word##*,}\"\n"
              "    )\n"
              "    [[ -z $files ]] || compopt -o filenames 2> /dev/null\n"
              "    return 0\n"
              "}\n"
              "complete -F _fp16bench fp16bench\n");
    } else {
        complain(&error);
    }
    gpus_free(&cards);
    return known;
}
