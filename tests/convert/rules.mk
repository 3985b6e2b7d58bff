# Converts a network with the kept nodes that a test chooses.

TEST_PREREQUISITES += $(BUILD)/tests/rewrite

$(BUILD)/tests/rewrite: $(call objects_of,tests/convert/rewrite.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)
