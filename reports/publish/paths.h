// Taking the folders out of paths. What is left alone comes back as the same pointer.
#ifndef REPORTS_PUBLISH_PATHS_H
#define REPORTS_PUBLISH_PATHS_H

#include "reports/publish/text_map.h"

// Of "a/x.npy#HASH,b/y.npy#HASH,layout=nhwc", or of an option's "a/x.npy,b/y.npy:tn". Each folder
// is added to `folders`, since only there is it plain where one with spaces begins and ends.
const char *paths_in_hashed_names(TextMap *folders, const char *text);
const char *paths_in_value(TextMap *folders, const char *option, const char *value);

// In each kind, more is taken for a path than in the one before.
typedef enum {
    TEXT_NODE,   // only what lies in a home folder
    TEXT_LABEL,  // not "/encoder/layer.0/MatMul" or "block1/conv"
    TEXT_MESSAGE // whatever starts with a slash
} TextKind;

const char *paths_in_text(const TextMap *folders, const char *text, TextKind kind);
const char *paths_in_label(const TextMap *folders, const char *label);

#endif
