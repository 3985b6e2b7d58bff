#include "network/accuracy/runtime_dims.h"

#include "network/accuracy/runtime_job.h"

#include <string.h>

// What of a tensor follows from the inputs' values.
enum {
    MARK_VALUES = 1 << 0,
    MARK_SIZE = 1 << 1
};

typedef struct {
    const Network *network;
    bool is_made_up;
    bool is_astray;   // the inputs' values have chosen a branch
    KnownDims *found; // for each tensor
} Search;

static bool on_source(void *context, Wire *wire, Error *error) {
    (void)context;
    (void)error;
    wire->marks = wire->is_constant ? 0 : MARK_VALUES;
    return true;
}

static void on_branch(void *context, size_t node, const Wire *condition) {
    (void)node;
    ((Search *)context)->is_astray |= condition->marks != 0;
}

static bool values_set_size(const Onnx__NodeProto *node, size_t input) {
    static const char *const by_any[] = {
        "NonZero", "NonMaxSuppression", "Unique", "Range", "ConstantOfShape", "Loop", NULL};
    static const char *const by_later[] = {
        "Compress", "Expand", "Reshape",         "Tile",       "Slice", "Pad", "TopK", "Resize",
        "Upsample", "Split",  "SplitToSequence", "SequenceAt", NULL};
    return node_among(node, by_any) || (input > 0 && node_among(node, by_later)) ||
           (input == 1 && node_is(node, "OneHot"));
}

static unsigned marks_after(const Visit *visit) {
    const bool reads_sizes = node_is(visit->node, "Shape") || node_is(visit->node, "Size");
    unsigned marks = 0;
    for (size_t i = 0; i < visit->session.input_count; i++) {
        const unsigned own = visit->inputs[i]->marks;
        if (reads_sizes) {
            marks |= own & MARK_SIZE ? MARK_VALUES : 0;
        } else {
            marks |= own | (own && values_set_size(visit->node, i) ? MARK_SIZE : 0);
        }
    }
    return marks;
}

static void note(const Search *search, const Node *node, const char *name, const Value *value,
                 bool follows_values) {
    for (size_t i = 0; i < node->output_count; i++) {
        const size_t index = node->outputs[i];
        const Tensor *tensor = index == NO_INDEX ? NULL : &search->network->tensors[index];
        if (tensor && !tensor->has_dims && strcmp(tensor->name, name) == 0) {
            search->found[index] =
                (KnownDims){tensor->name, value->type, value->dims, NULL, follows_values};
        }
    }
}

static bool on_node(void *context, const Visit *visit, Error *error) {
    (void)error;
    const Search *search = context;
    const unsigned marks = marks_after(visit);
    const bool follows_values = search->is_astray || marks & MARK_SIZE;
    for (size_t i = 0; i < visit->session.output_count; i++) {
        const Value *value = visit->outputs[i]->lanes[LANE_EXACT];
        visit->outputs[i]->marks = marks;
        if (visit->index != NO_INDEX && !(search->is_made_up && follows_values) &&
            !value->is_sequence && value->type != ELEMENT_UNKNOWN) {
            note(search, &search->network->nodes[visit->index], visit->session.output_names[i],
                 value, follows_values);
        }
    }
    return true;
}

static bool search_dims(const Inference *inference, const char *runtime_version, void *search,
                        Error *error) {
    (void)runtime_version;
    return walk_network(inference, &(Watcher){search, on_source, on_node, on_branch, NULL}, error);
}

bool runtime_dims_find(Inference inference, bool is_made_up, double timeout_s, KnownDims *known,
                       size_t *count, Error *error) {
    const size_t tensors = inference.network->tensor_count;
    Search search = {inference.network, is_made_up, false,
                     shared_allocate(tensors * sizeof *known, error)};
    if (!search.found) {
        return false;
    }
    const bool ok =
        runtime_job_run((RuntimeJob){inference, search_dims, &search}, timeout_s, error);
    for (size_t i = 0; i < tensors; i++) {
        if (search.found[i].name) {
            known[(*count)++] = search.found[i];
        }
    }
    shared_free(search.found, tensors * sizeof *known);
    return ok;
}
