# Shows the tests the values that were read from operands' files.

TEST_PREREQUISITES += $(BUILD)/tests/print-operands

$(BUILD)/tests/print-operands: $(call objects_of,tests/operands/print.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)
