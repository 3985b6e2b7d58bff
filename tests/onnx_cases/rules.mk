# Checks us against the test cases that ONNX publishes; tests/slow/onnx-cases runs it.

$(BUILD)/tests/onnx-cases: $(call objects_of,$(wildcard tests/onnx_cases/*.c)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)
