// How each framework takes a converted file. tests/README.md names the sources of these lines.
#include "reports/sections/conversion/conversion.h"

// In a line that is pasted into a shell or into Python, an odd name could do harm.
static const char *plain_name(const FactRecord *record) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+";
    const char *name = record_text(record, CONVERTED_FILE);
    return name[strspn(name, plain)] == '\0' ? name : "FILE";
}

static void add_use(Document *document, const char *framework, const char *remark,
                    const char *line) {
    document_add(document, BLOCK_PARAGRAPH, "%s", remark);
    document_lead(document, "%s.", framework);
    document_add(document, BLOCK_CODE, "%s", line);
}

void add_use_of_file(Document *document, const FactList *facts, const FactRecord *record) {
    Arena *arena = document->arena;
    add_use(
        document, "TensorRT 10 and later",
        "Leave out --fp16 and --bf16, which let TensorRT choose the types. Version 11 always takes "
        "them from the file.",
        arena_text(arena, "trtexec --onnx=%s --stronglyTyped", plain_name(record)));
    add_use(
        document, "ONNX Runtime",
        accuracy_format(conversion_accuracy(facts, record)) == FORMAT_BF16
            ? "Its CPU provider has few operators in bf16, and its CUDA provider needs an Ampere "
              "card or a later one."
            : "Use a GPU. Its CPU provider widens most halves to fp32, so a run there shows "
              "neither the speed nor the errors of fp16.",
        arena_text(arena, "onnxruntime.InferenceSession('%s', providers=['CUDAExecutionProvider'])",
                   plain_name(record)));
}

void add_use_of_kept_nodes(Document *document, const FactList *facts, const FactRecord *record) {
    Arena *arena = document->arena;
    const bool is_bf16 = accuracy_format(conversion_accuracy(facts, record)) == FORMAT_BF16;
    const char *type = is_bf16 ? "bfloat16" : "float16";
    document_add(
        document, BLOCK_PARAGRAPH,
        "The tools below choose types by their own rules, so this check does not cover them. "
        "Tell them which nodes were kept, and compare their outputs with fp32's.");
    if (!is_bf16) {
        add_use(document, "TensorRT 8",
                "It has no strong typing, so build from the original. "
                "Where there is a keep list, run its script instead.",
                "trtexec --onnx=net.onnx --fp16");
    }
    add_use(
        document, "PyTorch",
        "Put the kept operations under torch.autocast('cuda', enabled=False), and call .float() on "
        "their inputs.",
        arena_text(arena, "with torch.autocast('cuda', dtype=torch.%s): y = model(x)", type));
    add_use(document, "TensorFlow",
            "Set it before the model is built, and give the kept layers dtype='float32'.",
            arena_text(arena, "tf.keras.mixed_precision.set_global_policy('mixed_%s')", type));
    if (!is_bf16) {
        add_use(document, "MXNet 1.x", "Import amp from mxnet.contrib, and name the kept symbols.",
                "net = amp.convert_hybrid_block(net, excluded_sym_names=kept)");
    }
}
