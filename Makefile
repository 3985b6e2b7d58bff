# Targets: all, test, lint, bench, install, uninstall, dist, deb, portable, wheel, clean.
# scripts/setup fetches what they need.

BUILD   ?= build
PREFIX  ?= /usr/local
CFLAGS  ?= -O2 -g
# A newer compiler's new warning must not stop a user's build; the tests set WERROR=-Werror.
WERROR  ?=

# Where scripts/setup puts what the system lacks.
DEPS := build/deps
ifeq ($(origin CC),default)
ifneq ($(wildcard $(DEPS)/tools/bin/cc),)
CC := $(DEPS)/tools/bin/cc
AR := $(DEPS)/tools/bin/ar
endif
endif

MACHINE := $(shell $(CC) -dumpmachine)
# conda-forge has only shared libraries, which the program then has to find.
CONDA       := $(DEPS)/$(MACHINE)/conda
CONDA_RPATH := -Wl,--enable-new-dtags,-rpath,"$(CURDIR)/$(CONDA)/lib"

# Contraction is off so that inputs and errors are the same bit for bit on every machine.
# Kernels ask for their fused multiply-adds by name.
PROJECT_CPPFLAGS := -I. -Ibench -I$(BUILD) -D_GNU_SOURCE -isystem $(CONDA)/include \
                    -isystem $(DEPS)/$(MACHINE)/include -idirafter $(DEPS)/debian/usr/include
PROJECT_CFLAGS   := -std=c11 -pthread -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow \
                    -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 $(WERROR)
PROJECT_LDLIBS   := $(if $(wildcard $(CONDA)/lib),-L$(CONDA)/lib $(CONDA_RPATH)) \
                    -L$(DEPS)/$(MACHINE)/lib -lcsv -linih -ljansson -lmagic -lmd -lutf8proc \
                    -lz -ldl -lm -pthread

FLAGS   = $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) $(FILE_CFLAGS)
COMPILE = $(CC) $(FLAGS) -MMD -MP
LINK    = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LDLIBS) $(LDLIBS)

objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

MAIN     := bench/cli/main.c
SOURCES  := $(filter-out $(MAIN),$(sort $(shell find bench kernels reports -name '*.c')))
EMBEDDED := $(sort $(wildcard configs/*.csv configs/suites/*.ini reports/templates/* kernels/*/*.c[lu]))
LIBRARY  := $(BUILD)/libfp16bench.a
PROGRAM  := $(BUILD)/fp16bench

.PHONY: all test lint bench clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAM)

# A part's rules.mk may add to these, and to the flags.
GENERATED         :=
GENERATED_SOURCES :=
-include kernels/cpu/flags.mk $(wildcard bench/*/rules.mk bench/*/*/rules.mk)
-include tests/tests.mk
-include scripts/package.mk

$(PROGRAM): $(call objects_of,$(MAIN)) $(LIBRARY)
	$(LINK)

$(LIBRARY): $(call objects_of,$(SOURCES) $(GENERATED_SOURCES)) $(BUILD)/obj/embedded_files.o
	rm -f $@
	$(AR) rcs $@ $^

# scripts/lint sets TIDY, so that clang-tidy sees each file with the flags that it is built with.
$(BUILD)/obj/%.o: %.c | $(GENERATED)
ifdef TIDY
	clang-tidy --quiet $< -- $(FLAGS) -fno-caret-diagnostics
else
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<
endif

# The checks and the reference pass over every operand; -O3 vectorises them under gcc 7 too.
$(BUILD)/obj/bench/workloads/%.o $(BUILD)/obj/bench/core/%.o: FILE_CFLAGS := -O3
$(BUILD)/obj/kernels/emulated/%.o $(BUILD)/obj/bench/emulate/%.o: FILE_CFLAGS := -O3

$(BUILD)/obj/embedded_files.o: $(BUILD)/embedded_files.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# Generated on every run and replaced only on a change, so a deleted file or a new commit counts.
replace_if_changed = cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(BUILD)/embedded_files.c: FORCE
	@mkdir -p $(@D)
	@scripts/embed $(EMBEDDED) > $@.new
	@$(replace_if_changed)

# In an archive, git has written the commit into .commit.
COMMIT = $(shell test -e .git && git describe --always --dirty 2>/dev/null || grep -xs '[0-9a-f]*' .commit)

$(BUILD)/commit.h: FORCE
	@mkdir -p $(@D)
	@echo "#define COMMIT \"$(COMMIT)\"" > $@.new
	@$(replace_if_changed)

$(BUILD)/obj/bench/support/version.o: $(BUILD)/commit.h

# FILES="a.c b.py" lints only those.
lint:
	@MAKEFLAGS= scripts/lint $(FILES)

bench:
	@scripts/setup --run --bench
	@$(MAKE) --silent all
	FP16BENCH_LIBRARY_PATH="$(CURDIR)/$(DEPS)/peers/lib" scripts/with-deps scripts/bench

clean:
	rm -rf $(filter-out $(DEPS),$(wildcard $(BUILD:/=)/*))

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
