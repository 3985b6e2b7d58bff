// The names of one graph, and the values that they hold while it runs.
#ifndef NETWORK_ACCURACY_FRAME_H
#define NETWORK_ACCURACY_FRAME_H

#include "network/accuracy/node.h"

// The first lane is the network in fp32. The others belong to whoever watches it run.
enum {
    LANE_EXACT,
    MOST_LANES = 3
};

typedef struct {
    Value *lanes[MOST_LANES]; // NULL: the same as the exact one
    size_t maker;             // a node of the network, or NO_INDEX
    bool is_constant;         // a converter works it out beforehand, in fp32
    unsigned marks;           // the watcher's
} Wire;

static inline Value *wire_lane(const Wire *wire, size_t lane) {
    return wire->lanes[lane] ? wire->lanes[lane] : wire->lanes[LANE_EXACT];
}

Wire wire_share(const Wire *wire);
void wire_release(Wire *wire);

typedef struct {
    const char *name;
    const Onnx__TensorProto *stored; // where it is an initialiser
    size_t node;                     // of this graph that makes it, or NO_INDEX
    size_t readers;                  // that have yet to run
    Wire wire;
} Slot;

typedef struct Frame {
    const Onnx__GraphProto *graph;
    struct Frame *outer;
    Slot *slots; // by name
    size_t count;
} Frame;

// Close it after a failure too.
bool frame_open(Frame *frame, const Onnx__GraphProto *graph, Frame *outer, Error *error);
void frame_close(Frame *frame);

Slot *frame_find(const Frame *frame, const char *name); // here only; or NULL

// Start with {0}, and free `names`.
typedef struct {
    const char **names;
    size_t count;
} NameSet;

size_t name_set_find(const NameSet *names, const char *name);      // or NO_INDEX
bool name_set_add(NameSet *names, const char *name, Error *error); // unless it is there, or empty

// Adds its inputs, and then whatever its subgraphs take from around it.
bool name_set_add_reads(NameSet *names, const Onnx__NodeProto *node, Error *error);

#endif
