# The stand-in ONNX Runtime. Like the real one, it is built without the sanitizers.
RUNTIME_STAND_IN := $(BUILD)/tests/onnxruntime/libonnxruntime.so.1

TEST_PREREQUISITES += $(RUNTIME_STAND_IN)

$(RUNTIME_STAND_IN): tests/onnxruntime/stand_in.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) -O1 -g -fPIC -shared -o $@ $<
