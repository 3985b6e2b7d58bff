// What opens the report on a network: accuracy, speed and memory, and how to turn fp16 on.
#include "reports/document/wording.h"
#include "reports/sections/list_speed.h"
#include "reports/sections/network.h"
#include "reports/sections/network_accuracy.h"
#include "results/network_facts.h"

#include <string.h>

static void tell_speed(Document *document, const Study *study, const Networks *file) {
    size_t told = 0;
    document_add(document, BLOCK_PARAGRAPH,
                 "These are the times of the convolutions and matrix products alone, each run by "
                 "itself, and not of a whole inference.");
    document_lead(document, "Speed.");
    const char *stored_as = record_text(file->all[0].facts, NETWORK_STORED_AS);
    if (strstr(stored_as, "int")) {
        document_continue(document,
                          " The file is quantised to %s: its shapes are timed in floating point, "
                          "and not as it runs.",
                          stored_as);
    }
    for (const SizedNetwork *network = file->all; network < file->all + file->count; network++) {
        for (const DeviceResults *device = study->devices;
             device < study->devices + study->device_count; device++) {
            const Totals totals = totals_of(device, network->subject);
            if (totals.cases > 0) {
                document->modelled = device->modelled;
                document_add(document, BLOCK_ITEM, "On %s, the layers%s%s", device->name,
                             file->count > 1 ? " of " : "", file->count > 1 ? network->name : "");
                continue_with_totals(document, &totals);
                tell_if_partial(document, &totals, network);
                told++;
            }
        }
    }
    document->modelled = false;
    if (told == 0) {
        document_add(document, BLOCK_ITEM, "No layer has a time in fp32, so there is no total.");
    }
}

void add_network_verdict(Document *document, const Study *study, const FactList *facts,
                         const Networks *file) {
    document_add(document, BLOCK_HEADING, "The verdict on %s", file->all[0].name);
    add_accuracy_verdict(document, study, facts, file->all[0].subject);
    tell_speed(document, study, file);
    for (const SizedNetwork *network = file->all; network < file->all + file->count; network++) {
        const char *of =
            file->count > 1 ? arena_text(document->arena, " of %s", network->name) : "";
        tell_coverage(document, network);
        document_lead(document, "Coverage%s.", of);
        if (network->facts) {
            tell_memory(document, network);
            document_lead(document, "Memory%s.", of);
        }
    }
}

// docs/network-report.md names the documentation that each line was checked against.
void add_switches(Document *document) {
    static const struct {
        const char *framework, *remark, *line;
    } switches[] = {
        {"TensorRT 10 and older",
         "Where there is a keep list, run its script instead; before version 8.4, as in JetPack 4, "
         "call setPrecision and setOutputType on those layers. Version 11 takes its types from the "
         "ONNX file: convert that.",
         "trtexec --onnx=net.onnx --fp16"},
        {"ONNX",
         "Import OnnxModel from onnxruntime.transformers.onnx_model, and let keep be the lines of "
         "the keep list, or []. Some other converters round between two kept nodes, which undoes "
         "the list.",
         "m = OnnxModel(onnx.load('net.onnx')); "
         "m.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True, "
         "node_block_list=keep); m.save_model_to_file('net-fp16.onnx')"},
        {"TensorFlow", "Set it before the model is built.",
         "tf.keras.mixed_precision.set_global_policy('mixed_float16')"},
        {"TFLite",
         "This halves the weights. A GPU delegate can compute in fp16; the CPU widens them.",
         "converter.optimizations = [tf.lite.Optimize.DEFAULT]; "
         "converter.target_spec.supported_types = [tf.float16]"},
        {"MXNet 1.x", "Import amp from mxnet.contrib, and hybridize and run the network first.",
         "net = amp.convert_hybrid_block(net)"},
        {"PyTorch",
         "It keeps sum, pow, softmax and layer_norm in fp32 by itself, but not every operation: x "
         "* x and mean run in the type of their inputs.",
         "with torch.autocast('cuda', dtype=torch.float16): y = model(x)"},
    };
    document_add(document, BLOCK_SUBHEADING, "The line that turns fp16 on");
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        document_add(document, BLOCK_PARAGRAPH, "%s", switches[i].remark);
        document_lead(document, "%s.", switches[i].framework);
        document_add(document, BLOCK_CODE, "%s", switches[i].line);
    }
}
