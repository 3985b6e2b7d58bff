// Taking the folders out of paths. What is left alone comes back as the same pointer.
#ifndef REPORTS_PUBLISH_PATHS_H
#define REPORTS_PUBLISH_PATHS_H

#include "reports/publish/text_map.h"

// For "a/x.npy#HASH,b/y.npy#HASH,layout=nhwc", or an option's "a/x.npy,b/y.npy:tn". Each folder
// is added to `folders`, since only there is it plain where one with spaces begins and ends.
const char *hide_folders_in_files(TextMap *folders, const char *text);
const char *hide_folders_in_option(TextMap *folders, const char *option, const char *value);

// In each kind, more is taken for a path than in the one before.
typedef enum {
    TEXT_NODE,   // only what lies in a home folder
    TEXT_LABEL,  // not "/encoder/layer.0/MatMul" or "block1/conv"
    TEXT_MESSAGE // whatever starts with a slash
} TextKind;

const char *hide_folders_in_text(const TextMap *folders, const char *text, TextKind kind);
const char *hide_folders_in_label(const TextMap *folders, const char *label);

#endif
