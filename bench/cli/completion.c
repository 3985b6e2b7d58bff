// The script for bash. It needs no bash-completion package, and offers what the parsers accept.
#include "cli/help.h"

#include "backends/cpu/isa.h"
#include "backends/names.h"
#include "input/suite.h"
#include "options/option_values.h"
#include "predict/gpus.h"

#include <string.h>

static void print_words(const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        print(" %s", words[i]);
    }
}

static void print_choices(const Option *option, const GpuList *cards) {
    const KnownNames backends = backend_names();
    const KnownNames implementations = implementation_names();
    const struct {
        ValueParser *parse;
        const char *const *words;
        size_t count;
    } lists[] = {{value_backends, backends.names, backends.count},
                 {value_implementations, implementations.names, implementations.count},
                 {value_isa, cpu_isa_names, CPU_ISA_COUNT},
                 {value_inputs, inputs_names, INPUTS_COUNT},
                 {value_cache, cache_names, CACHE_COUNT},
                 {value_layout, gemm_layout_names + LAYOUT_COLUMN, LAYOUT_COUNT - LAYOUT_COLUMN},
                 {value_sources, source_names, SOURCE_COUNT}};
    for (size_t i = 0; option->parse == value_workloads && i < WORKLOAD_COUNT; i++) {
        print_words(&workloads[i]->name, 1);
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        print_words(lists[i].words, option->parse == lists[i].parse ? lists[i].count : 0);
    }
    for (size_t i = 0; option->parse == value_precisions && i < PRECISION_COUNT; i++) {
        print(" %s", precisions[i].name);
    }
    for (size_t i = 0; option->what == WHAT_GPUS && i < cards->count; i++) {
        print(" %s", cards->gpus[i].name);
    }
    if (option->what == WHAT_SUITE) {
        const char *suites[MOST_BUILT_IN_SUITES];
        print_words(suites, suite_names(suites));
    }
}

static bool takes_a_path(const Option *option) {
    return option->what != WHAT_NOTHING || strstr(option->argument, "FILE") ||
           strstr(option->argument, "DIR");
}

static void print_values(const GpuList *cards) {
    print("    case $previous in\n");
    for (const Option *option = option_table; option < option_table + option_count; option++) {
        if (option->argument) {
            print("    --%s) files='%s' words='", option->name, takes_a_path(option) ? "yes" : "");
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
        print("'%s ;;\n", place_takes_files(commands[i].place) ? " files=yes" : "");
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
