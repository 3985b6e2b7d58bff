# The program with one case really slowed, for the gate's test and for scripts/gate-study.
SLOWED := $(BUILD)/tests/fp16bench-slowed

TEST_PREREQUISITES += $(SLOWED)

$(SLOWED): $(call objects_of,$(MAIN) tests/slowed/registry.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)
