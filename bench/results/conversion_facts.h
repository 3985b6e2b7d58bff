// The facts about a converted file. An accuracy record of the same run and subject has the rest.
#ifndef RESULTS_CONVERSION_FACTS_H
#define RESULTS_CONVERSION_FACTS_H

// ---- The conversion as a whole. These have no item ----
#define TOPIC_CONVERSION "conversion"

#define CONVERTED_COMMAND "command"               // text
#define CONVERTED_VERSION "version"               // text: fp16bench's
#define CONVERTED_ORIGINAL_BYTES "original_bytes" // with its external data
#define CONVERTED_REFUSAL                                                                          \
    "refusal" // text: why no file was written. Then none of the rest are there

#define CONVERTED_FILE "converted_file" // text: its name; value: its bytes, with its external data
#define CONVERTED_DATA "converted_data" // text: the name of that, where there is any
#define CONVERTED_ERROR "certified_error" // the worst, of the file as it was read back
#define CONVERTED_OPSET "opset"
#define CONVERTED_ORIGINAL_OPSET "original_opset"
#define CONVERTED_DROPPED_INPUTS "weights_no_longer_inputs"
#define CONVERTED_NODES "nodes_computing"
#define CONVERTED_HALF_NODES "nodes_in_half"
#define CONVERTED_WEIGHTS "real_weights"
#define CONVERTED_HALF_WEIGHTS "weights_in_half"

// Counted for one inference at the first sample's sizes, with no node fused and loops run once.
#define CONVERTED_CASTS "casts"                   // that were added, and run in every inference
#define CONVERTED_CONSTANT_CASTS "constant_casts" // that a runtime works out once
#define CONVERTED_CAST_BYTES "cast_bytes"         // that the former read and write
#define CONVERTED_SAVED_BYTES "saved_bytes"       // that the other nodes read and write no longer
#define CONVERTED_UNSIZED "casts_unsized"         // above 0, both are lower bounds

// Value: a LoadOutcome of ONNX Runtime's CPU provider; text: its words for a failure.
#define CONVERTED_LOAD "load"

typedef enum {
    LOAD_NOT_TRIED,
    LOAD_WORKS,
    LOAD_ONLY_UNOPTIMISED,
    LOAD_FAILS
} LoadOutcome;

// ---- Each operator whose nodes are in fp32 without being kept. The item is its name ----
#define TOPIC_UNCONVERTED "unconverted"

// Each counts the nodes that have that cause.
#define UNCONVERTED_LACKS_FORMAT "lacks_format"
#define UNCONVERTED_GENERATES "generates"
#define UNCONVERTED_FOREIGN "foreign"
#define UNCONVERTED_UNTYPED "untyped"

#endif
