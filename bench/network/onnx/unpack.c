// Unpacks an ONNX file, within limits that protobuf-c does not set, and says what is wrong with it.
#include "network/onnx/message.h"

enum {
    MOST_NESTING = 100 // of messages, as in Google's own reader; a subgraph takes three
};

typedef enum {
    WIRE_SOUND,
    WIRE_CUT,
    WIRE_DAMAGED,
    WIRE_TOO_DEEP
} WireState;

typedef struct {
    const uint8_t *at, *end;
} Wire;

static WireState take_number(Wire *wire, uint64_t *number) {
    *number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        if (wire->at == wire->end) {
            return WIRE_CUT;
        }
        *number |= (uint64_t)(*wire->at & 0x7f) << shift;
        if (!(*wire->at++ & 0x80)) {
            return WIRE_SOUND;
        }
    }
    return WIRE_DAMAGED;
}

// Steps over a field. `content` is left empty unless the field has a length.
static WireState take_field(Wire *wire, unsigned *number, Wire *content) {
    uint64_t key = 0;
    uint64_t length = 0;
    WireState state = take_number(wire, &key);
    *content = (Wire){wire->at, wire->at};
    *number = (unsigned)(key >> 3);
    if (state != WIRE_SOUND || *number == 0 || key > UINT32_MAX) {
        return state == WIRE_CUT ? WIRE_CUT : WIRE_DAMAGED;
    }
    const unsigned type = key & 7;
    if (type == PROTOBUF_C_WIRE_TYPE_VARINT) {
        return take_number(wire, &length);
    }
    if (type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        state = take_number(wire, &length);
    } else if (type == PROTOBUF_C_WIRE_TYPE_32BIT || type == PROTOBUF_C_WIRE_TYPE_64BIT) {
        length = type == PROTOBUF_C_WIRE_TYPE_32BIT ? 4 : 8;
    } else {
        return WIRE_DAMAGED;
    }
    if (state != WIRE_SOUND || length > (size_t)(wire->end - wire->at)) {
        return state == WIRE_DAMAGED ? WIRE_DAMAGED : WIRE_CUT;
    }
    if (type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        *content = (Wire){wire->at, wire->at + length};
    }
    wire->at += length;
    return WIRE_SOUND;
}

// NOLINTNEXTLINE(misc-no-recursion): MOST_NESTING bounds it
static WireState check_wire(Wire wire, const ProtobufCMessageDescriptor *message, unsigned depth) {
    WireState state = depth > MOST_NESTING ? WIRE_TOO_DEEP : WIRE_SOUND;
    while (state == WIRE_SOUND && wire.at < wire.end) {
        unsigned number = 0;
        Wire content;
        state = take_field(&wire, &number, &content);
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(message, number);
        if (state == WIRE_SOUND && field && field->type == PROTOBUF_C_TYPE_MESSAGE) {
            state = check_wire(content, field->descriptor, depth + 1);
        }
    }
    // Only the file's own end can be a cut.
    return state == WIRE_CUT && depth > 0 ? WIRE_DAMAGED : state;
}

typedef struct {
    Network *network;
    Error failure;
} Allocation;

static void *take_memory(void *context, size_t size) {
    Allocation *allocation = context;
    return network_allocate(allocation->network, size, 1, &allocation->failure);
}

static void keep_memory(void *context, void *memory) {
    (void)context;
    (void)memory;
}

bool onnx_unpack(Network *network, Error *error) {
    const Wire whole = {network->bytes, network->bytes + network->size};
    const WireState state = check_wire(whole, &onnx__model_proto__descriptor, 0);
    Allocation allocation = {.network = network};
    ProtobufCAllocator allocator = {take_memory, keep_memory, &allocation};
    const Onnx__ModelProto *model =
        state == WIRE_SOUND ? onnx__model_proto__unpack(&allocator, network->size, network->bytes)
                            : NULL;
    if (model && model->graph) {
        network_release_pages(network); // the message has a copy of the weights
        // The operator sets follow the graph, and the format has had them since its version 3.
        network->message = model->n_opset_import > 0 || model->ir_version < 3 ? model : NULL;
        return network->message ||
               fail(error, "it names no operator set: it is truncated or incomplete");
    }
    if (allocation.failure.status != STATUS_OK) {
        *error = allocation.failure;
        return false;
    }
    if (state == WIRE_TOO_DEEP) {
        return fail(error, "its messages are nested more than %d deep", MOST_NESTING);
    }
    // Writers put the format's version first: field 1, a small number.
    if (network->size < 2 || network->bytes[0] != 8 || network->bytes[1] >= 64) {
        return fail(error, "it is neither an ONNX nor a TFLite file");
    }
    if (state == WIRE_CUT) {
        return fail(error, "it is truncated: it ends in mid-field after %zu bytes", network->size);
    }
    return model ? fail(error, "it holds no graph: it is truncated, or not an ONNX model")
                 : fail(error, "it is damaged, or not an ONNX model");
}
