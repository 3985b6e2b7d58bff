# The reader of ONNX's messages is generated: include "onnx.pb-c.h".

# What scripts/setup fetched comes after what the system has. Newer releases of protobuf-c have no
# protoc-c, only a plug-in for protoc.
PROTOC ?= PATH="$$PATH:$(DEPS)/debian/usr/bin:$(DEPS)/tools/bin" \
          LD_LIBRARY_PATH="$${LD_LIBRARY_PATH:+$$LD_LIBRARY_PATH:}$(DEPS)/debian/usr/lib/$$(uname -m)-linux-gnu" \
          sh -c 'exec "$$(command -v protoc-c || echo protoc)" "$$@"' protoc

GENERATED         += $(BUILD)/onnx/onnx.pb-c.h
GENERATED_SOURCES += $(BUILD)/onnx/onnx.pb-c.c
PROJECT_CPPFLAGS  += -I$(BUILD)/onnx
PROJECT_LDLIBS    += -lprotobuf-c

$(BUILD)/onnx/%.pb-c.c $(BUILD)/onnx/%.pb-c.h: bench/network/%.proto
	@mkdir -p $(@D)
	$(PROTOC) --proto_path=$(<D) --c_out=$(@D) $<
