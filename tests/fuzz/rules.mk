# `make fuzz/NAME` builds tests/fuzz/NAME.c with libFuzzer, ASan and UBSan; scripts/fuzz runs it.

FUZZ_CC      ?= clang
FUZZ_TARGETS := $(patsubst tests/fuzz/%.c,fuzz/%,$(sort $(wildcard tests/fuzz/*.c)))
FUZZ_CFLAGS  := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

# Only what reads input is instrumented. Whatever else it calls comes from the ordinary library.
FUZZED := $(filter $(addprefix bench/,support/% core/% input/% results/% options/% cases/% \
                     network/% run/plan.c predict/gpus.c),$(SOURCES)) \
          $(GENERATED_SOURCES) $(wildcard tests/fuzz/support/*.c)
FUZZED := $(filter-out bench/support/version.c bench/network/accuracy/% \
                       bench/network/interpreter/% bench/network/runtime/%,$(FUZZED))

# A target names further files to instrument in a line "// Also instruments: FILE...".
also_fuzzed = $(shell sed -n 's|^// Also instruments:||p' tests/fuzz/$(1).c)
fuzz_objects_of = $(patsubst %.c,$(BUILD)/obj/fuzzed/%.o,$(sort $(1)))

$(BUILD)/obj/fuzzed/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link \
	    -MMD -MP -c -o $@ $<

define fuzz_rule
$(BUILD)/fuzz/$(1): $(call fuzz_objects_of,tests/fuzz/$(1).c $(FUZZED) $(call also_fuzzed,$(1))) $(LIBRARY)
	@mkdir -p $$(@D)
	$$(FUZZ_CC) $$(FUZZ_CFLAGS) -fsanitize=fuzzer -o $$@ $$^ $$(PROJECT_LDLIBS)
endef

ifneq ($(filter fuzz fuzz/%,$(MAKECMDGOALS)),)
$(foreach name,$(notdir $(FUZZ_TARGETS)),$(eval $(call fuzz_rule,$(name))))
endif

.PHONY: fuzz $(FUZZ_TARGETS)
fuzz: $(FUZZ_TARGETS)
$(FUZZ_TARGETS): fuzz/%: $(BUILD)/fuzz/%
