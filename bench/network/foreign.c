#include "network/foreign.h"

#include "support/text.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#define SAVED_MODEL                                                                                \
    "it is a TensorFlow SavedModel; convert it with: python -m tf2onnx.convert --saved-model "     \
    "FOLDER --output net.onnx"
#define KERAS                                                                                      \
    "it is a Keras model; convert it with: python -c \"import keras; "                             \
    "keras.models.load_model('FILE').export('net.onnx', format='onnx')\" (Keras 2: python -m "     \
    "tf2onnx.convert --keras FILE --output net.onnx)"
#define PYTORCH                                                                                    \
    "it is a PyTorch file, which needs its Python code; load it there and export it with: "        \
    "torch.onnx.export(model.eval(), (example,), \"net.onnx\")"
#define ENGINE                                                                                     \
    "it is a TensorRT engine, which is compiled for one GPU and cannot be converted back; give "   \
    "the ONNX file that it was built from"
#define GGUF                                                                                       \
    "it is a GGUF file, which holds weights and no graph; export the original model with: "        \
    "optimum-cli export onnx --model NAME FOLDER"
#define ORT                                                                                        \
    "it is in ONNX Runtime's own format, which cannot be converted back; give the ONNX file that " \
    "it was made from"

typedef struct {
    const char *mark; // the end of a name, or bytes in the file
    size_t offset;
    const char *advice;
} Sign;

static const Sign contents[] = {
    {"version https://git-lfs", 0,
     "it is a Git LFS pointer, not the model; fetch that with: git lfs pull"},
    {"<!DOCTYPE", 0, "it is a web page, not a model; download the raw file"},
    {"<!doctype", 0, "it is a web page, not a model; download the raw file"},
    {"\x1f\x8b", 0, "it is compressed; unpack it first"},
    {"\x89HDF", 0, KERAS},
    {"GGUF", 0, GGUF},
    {"ftrt", 0, ENGINE},
    {"ptrt", 0, ENGINE},
    {"ORTM", 4, ORT},
};

static const Sign endings[] = {
    {"saved_model.pb", 0, SAVED_MODEL},
    {".pb", 0,
     "it looks like a frozen TensorFlow graph; convert it with: python -m tf2onnx.convert "
     "--graphdef FILE --inputs INPUT:0 --outputs OUTPUT:0 --output net.onnx"},
    {".meta", 0,
     "it is a TensorFlow checkpoint; convert it with: python -m tf2onnx.convert --checkpoint FILE "
     "--inputs INPUT:0 --outputs OUTPUT:0 --output net.onnx"},
    {".h5 .hdf5 .keras", 0, KERAS},
    {".pt .pth .pt2 .ckpt .torchscript pytorch_model.bin", 0, PYTORCH},
    {".safetensors", 0,
     "it holds weights and no graph; export the model with: optimum-cli export onnx --model FOLDER "
     "OUT, or with torch.onnx.export"},
    {".engine .plan .trt", 0, ENGINE},
    {".gguf", 0, GGUF},
    {".ort", 0, ORT},
    {".params -symbol.json", 0,
     "it is an MXNet model; convert it with: mxnet.onnx.export_model(\"net-symbol.json\", "
     "\"net-0000.params\", [SHAPE], [numpy.float32], \"net.onnx\")"},
    {".pdmodel .pdiparams", 0,
     "it is a PaddlePaddle model; convert it with: paddle2onnx --model_dir FOLDER --model_filename "
     "model.pdmodel --params_filename model.pdiparams --save_file net.onnx"},
    {".caffemodel .prototxt .mlmodel .mlpackage .weights .uff", 0,
     "its format is not read here, and its makers offer no converter; export ONNX from the "
     "framework that trained it"},
    {".onnx_data .onnx.data", 0, "it holds a model's external data; give the .onnx file beside it"},
    {".zip .tar .tgz", 0, "it is an archive; unpack it first"},
};

static bool ends_with_any(const char *path, const char *marks) {
    const size_t path_length = strlen(path);
    while (*marks) {
        const size_t length = strcspn(marks, " ");
        if (length <= path_length && strncasecmp(path + path_length - length, marks, length) == 0) {
            return true;
        }
        marks += length + (marks[length] == ' ');
    }
    return false;
}

static bool holds(const MappedFile *file, size_t offset, const char *mark) {
    return file->size >= offset + strlen(mark) &&
           memcmp(file->bytes + offset, mark, strlen(mark)) == 0;
}

const char *foreign_advice(const char *path, const MappedFile *file) {
    char inside[PATH_MAX];
    text_format(inside, sizeof inside, "%s/saved_model.pb", path);
    if (access(inside, F_OK) == 0) {
        return SAVED_MODEL;
    }
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        if (holds(file, contents[i].offset, contents[i].mark)) {
            return contents[i].advice;
        }
    }
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (ends_with_any(path, endings[i].mark) && access(path, F_OK) == 0) {
            return endings[i].advice;
        }
    }
    return holds(file, 0, "PK\3\4") ? "it is a zip archive, as PyTorch and Keras save them; export "
                                      "ONNX from the framework that wrote it"
                                    : NULL;
}
