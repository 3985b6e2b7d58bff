#include "network/accuracy/frame.h"

#include <stdlib.h>
#include <string.h>

Wire wire_share(const Wire *wire) {
    for (size_t lane = 0; lane < MOST_LANES; lane++) {
        value_share(wire->lanes[lane]);
    }
    return *wire;
}

void wire_release(Wire *wire) {
    for (size_t lane = 0; lane < MOST_LANES; lane++) {
        value_release(wire->lanes[lane]);
        wire->lanes[lane] = NULL;
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const Slot *)a)->name, ((const Slot *)b)->name);
}

static void add_slot(Frame *frame, const char *name, const Onnx__TensorProto *stored, size_t node) {
    if (name && name[0]) {
        frame->slots[frame->count++] = (Slot){.name = name, .stored = stored, .node = node};
    }
}

// An initialiser may be listed as an input too.
static void merge_repeats(Frame *frame) {
    size_t kept = 0;
    for (size_t i = 0; i < frame->count; i++) {
        if (kept == 0 || by_name(&frame->slots[kept - 1], &frame->slots[i]) != 0) {
            frame->slots[kept++] = frame->slots[i];
        } else if (frame->slots[i].stored) {
            frame->slots[kept - 1] = frame->slots[i];
        }
    }
    frame->count = kept;
}

bool frame_open(Frame *frame, const Onnx__GraphProto *graph, Frame *outer, Error *error) {
    size_t most = graph->n_input + graph->n_initializer;
    for (size_t i = 0; i < graph->n_node; i++) {
        most += graph->node[i]->n_output;
    }
    *frame = (Frame){graph, outer, allocate(most, sizeof(Slot), error), 0};
    if (!frame->slots) {
        return false;
    }
    for (size_t i = 0; i < graph->n_input; i++) {
        add_slot(frame, graph->input[i]->name, NULL, NO_INDEX);
    }
    for (size_t i = 0; i < graph->n_initializer; i++) {
        add_slot(frame, graph->initializer[i]->name, graph->initializer[i], NO_INDEX);
    }
    for (size_t i = 0; i < graph->n_node; i++) {
        for (size_t j = 0; j < graph->node[i]->n_output; j++) {
            add_slot(frame, graph->node[i]->output[j], NULL, i);
        }
    }
    qsort(frame->slots, frame->count, sizeof(Slot), by_name);
    merge_repeats(frame);
    return true;
}

void frame_close(Frame *frame) {
    for (size_t i = 0; i < frame->count; i++) {
        wire_release(&frame->slots[i].wire);
    }
    free(frame->slots);
}

Slot *frame_find(const Frame *frame, const char *name) {
    return name ? bsearch(&(Slot){.name = name}, frame->slots, frame->count, sizeof(Slot), by_name)
                : NULL;
}

size_t name_set_find(const NameSet *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->names[i], name) == 0) {
            return i;
        }
    }
    return NO_INDEX;
}

bool name_set_add(NameSet *names, const char *name, Error *error) {
    if (!name || !name[0] || name_set_find(names, name) != NO_INDEX) {
        return true;
    }
    const char **more = grow((void *)names->names, names->count, sizeof(char *), error);
    if (more) {
        names->names = more;
        more[names->count++] = name;
    }
    return more != NULL;
}

// NOLINTBEGIN(misc-no-recursion): as deep as the reader lets subgraphs be
static bool add_borrowed(NameSet *names, const Onnx__GraphProto *graph, Error *error) {
    Frame frame;
    bool ok = frame_open(&frame, graph, NULL, error);
    for (size_t i = 0; ok && i < graph->n_node; i++) {
        NameSet read = {0};
        ok = name_set_add_reads(&read, graph->node[i], error);
        for (size_t j = 0; ok && j < read.count; j++) {
            ok = frame_find(&frame, read.names[j]) || name_set_add(names, read.names[j], error);
        }
        free((void *)read.names);
    }
    for (size_t i = 0; ok && i < graph->n_output; i++) {
        const char *name = graph->output[i]->name;
        ok = frame_find(&frame, name) || name_set_add(names, name, error);
    }
    frame_close(&frame);
    return ok;
}

bool name_set_add_reads(NameSet *names, const Onnx__NodeProto *node, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < node->n_input; i++) {
        ok = name_set_add(names, node->input[i], error);
    }
    for (size_t i = 0; ok && i < node->n_attribute; i++) {
        ok = !node->attribute[i]->g || add_borrowed(names, node->attribute[i]->g, error);
    }
    return ok;
}
// NOLINTEND(misc-no-recursion)
