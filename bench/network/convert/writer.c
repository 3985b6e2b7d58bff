// protobuf-c packs a message's plain fields, and the messages in it follow from here: fields may
// come in any order. Each is preceded by its length, so it is first written to nowhere.
#include "network/convert/writer.h"

#include "process/interrupt.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>

enum {
    LEAST_EXTERNAL_BYTES = 1024, // shape inference cannot read external tensors
    EXTERNAL_ALIGNMENT = 4096,   // so that a runtime can map them
    ROUNDED_AT_ONCE = 1 << 20,
    RAW_DATA_FIELD = 9,
    MOST_MESSAGE_BYTES = 1024 // of any message's struct
};

typedef struct {
    ProtobufCBuffer buffer; // first, as protobuf-c appends to it
    Network *network;
    ModelFiles files;
    bool only_counts;
    uint64_t bytes, data_bytes;
    int cause; // errno of the first write that failed
    Error *error;
} Writer;

static void put(Writer *writer, FILE *file, const void *bytes, size_t length) {
    *(file == writer->files.file ? &writer->bytes : &writer->data_bytes) += length;
    if (writer->only_counts || writer->cause != 0) {
        return;
    }
    if (interrupt_signal()) {
        writer->cause = EINTR;
    } else if (fwrite(bytes, 1, length, file) != length) {
        writer->cause = errno;
    }
}

static void append(ProtobufCBuffer *buffer, size_t length, const uint8_t *bytes) {
    Writer *writer = (Writer *)buffer;
    put(writer, writer->files.file, bytes, length);
}

static void put_number(Writer *writer, uint64_t number) {
    do {
        const uint8_t byte = (uint8_t)((number & 0x7f) | (number > 0x7f ? 0x80 : 0));
        append(&writer->buffer, 1, &byte);
        number >>= 7;
    } while (number > 0);
}

static void put_field_head(Writer *writer, uint32_t field, uint64_t length) {
    put_number(writer, field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    put_number(writer, length);
}

static bool put_values(Writer *writer, FILE *file, const Onnx__TensorProto *stored,
                       const Tensor *tensor) {
    const RoundedTensor *rounded = onnx_rounded(stored);
    if (!rounded || writer->only_counts) {
        put(writer, file, tensor->data, tensor_bytes(tensor));
        return true;
    }
    const size_t total = dims_elements(&tensor->dims);
    const size_t most = min_size(total, ROUNDED_AT_ONCE);
    float *values = allocate(most, sizeof(float) + formats[rounded->format].bytes, writer->error);
    bool ok = values != NULL;
    for (size_t first = 0; ok && writer->cause == 0 && first < total; first += most) {
        const size_t count = min_size(most, total - first);
        ok = onnx_read_reals(writer->network, stored, first, count, values, writer->error);
        format_store(rounded->format, values, count, values + most);
        put(writer, file, values + most, count * formats[rounded->format].bytes);
        network_release_pages(writer->network);
    }
    free(values);
    return ok;
}

static bool put_external(Writer *writer, Onnx__TensorProto *head, const Onnx__TensorProto *stored,
                         const Tensor *tensor) {
    static const char zeros[EXTERNAL_ALIGNMENT];
    put(writer, writer->files.data, zeros,
        round_up(writer->data_bytes, EXTERNAL_ALIGNMENT) - writer->data_bytes);
    Word offset = text_whole(writer->data_bytes);
    Word length = text_whole(tensor_bytes(tensor));
    char *const texts[][2] = {{"location", (char *)writer->files.data_name},
                              {"offset", offset.text},
                              {"length", length.text}};
    Onnx__StringStringEntryProto entries[COUNT_OF(texts)];
    Onnx__StringStringEntryProto *list[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        list[i] = &entries[i];
        onnx__string_string_entry_proto__init(list[i]);
        entries[i].key = texts[i][0];
        entries[i].value = texts[i][1];
    }
    head->external_data = list;
    head->n_external_data = COUNT_OF(list);
    head->has_data_location = true;
    head->data_location = ONNX_LOCATION_EXTERNAL;
    protobuf_c_message_pack_to_buffer(&head->base, &writer->buffer);
    return put_values(writer, writer->files.data, stored, tensor);
}

static bool put_tensor(Writer *writer, const Onnx__TensorProto *stored) {
    // Values in a typed list stay there.
    if (!onnx_rounded(stored) && stored->data_location != ONNX_LOCATION_EXTERNAL &&
        stored->raw_data.len == 0) {
        protobuf_c_message_pack_to_buffer(&stored->base, &writer->buffer);
        return true;
    }
    Tensor tensor;
    if (!onnx_read_tensor(writer->network, stored, &tensor, writer->error)) {
        return false;
    }
    Onnx__TensorProto head = *stored;
    head.has_raw_data = false;
    head.has_data_location = false;
    head.n_external_data = 0;
    if (writer->files.data && tensor_bytes(&tensor) >= LEAST_EXTERNAL_BYTES) {
        return put_external(writer, &head, stored, &tensor);
    }
    protobuf_c_message_pack_to_buffer(&head.base, &writer->buffer);
    put_field_head(writer, RAW_DATA_FIELD, tensor_bytes(&tensor));
    return tensor_bytes(&tensor) == 0 || put_values(writer, writer->files.file, stored, &tensor);
}

static void put_plain_fields(Writer *writer, const ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    max_align_t room[MOST_MESSAGE_BYTES / sizeof(max_align_t)];
    char *plain = memcpy(room, message, descriptor->sizeof_message);
    for (size_t i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (field->type == PROTOBUF_C_TYPE_MESSAGE && field->label == PROTOBUF_C_LABEL_REPEATED) {
            memset(plain + field->quantifier_offset, 0, sizeof(size_t));
        } else if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            memset(plain + field->offset, 0, sizeof(void *));
        }
    }
    protobuf_c_message_pack_to_buffer((const ProtobufCMessage *)plain, &writer->buffer);
}

_Static_assert(sizeof(Onnx__AttributeProto) <= MOST_MESSAGE_BYTES, "it is the largest");

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested subgraphs bounds it
static bool put_message(Writer *writer, const ProtobufCMessage *message) {
    if (message->descriptor == &onnx__tensor_proto__descriptor) {
        return put_tensor(writer, (const Onnx__TensorProto *)message);
    }
    put_plain_fields(writer, message);
    for (size_t i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const InnerMessages inner = onnx_inner_messages(message, field);
        for (size_t j = 0; j < inner.count && writer->cause == 0; j++) {
            Writer counter = *writer;
            counter.only_counts = true;
            if (!put_message(&counter, inner.all[j])) {
                return false;
            }
            const uint64_t length = counter.bytes - writer->bytes;
            put_field_head(writer, field->id, length);
            if (writer->only_counts) {
                writer->bytes += length;
                writer->data_bytes = counter.data_bytes;
            } else if (!put_message(writer, inner.all[j])) {
                return false;
            }
        }
    }
    return true;
}

bool model_measure(Network *network, const Onnx__ModelProto *model, uint64_t *bytes, Error *error) {
    Writer writer = {{append}, network, .only_counts = true, .error = error};
    const bool ok = put_message(&writer, &model->base);
    *bytes = writer.bytes;
    return ok;
}

bool model_write(Network *network, const Onnx__ModelProto *model, const ModelFiles *files,
                 Error *error) {
    Writer writer = {{append}, network, *files, .error = error};
    if (!put_message(&writer, &model->base)) {
        return false;
    }
    if (writer.cause == 0 &&
        (fflush(files->file) != 0 || (files->data && fflush(files->data) != 0))) {
        writer.cause = errno;
    }
    if (writer.cause != 0) {
        errno = writer.cause;
        return fail(error, "%s", strerror(writer.cause));
    }
    return writer.bytes <= MOST_ONNX_BYTES ||
           fail(error, "even without its weights it has more than the 2 GiB that ONNX allows");
}
