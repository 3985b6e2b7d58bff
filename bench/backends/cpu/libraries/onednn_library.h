// An open oneDNN, and its primitives as steps that run on memory of ours.
#ifndef BACKENDS_CPU_LIBRARIES_ONEDNN_LIBRARY_H
#define BACKENDS_CPU_LIBRARIES_ONEDNN_LIBRARY_H

#include "backends/backend.h"
#include "backends/cpu/libraries/onednn_api.h"
#include "backends/library.h"

typedef struct {
    ONEDNN_FUNCTIONS(LIBRARY_POINTER)
    ONEDNN_OPENMP_FUNCTIONS(LIBRARY_POINTER)
    OnednnEngine *engine;
    OnednnStream *stream;
    OnednnAttributes *attributes; // strict arithmetic, and no scratchpad of the library's own
} Onednn;

extern const char *const onednn_files[];

bool onednn_open(Device *device, Library *library, Error *error);
void onednn_close(Library *library);

// `action` completes "oneDNN cannot ...".
bool onednn_check(const Onednn *dnn, OnednnStatus status, const char *action, Error *error);

typedef enum {
    ROLE_SOURCE,
    ROLE_WEIGHTS,
    ROLE_DESTINATION,
    ROLE_SCRATCHPAD,
    ROLE_COUNT
} Role;

typedef struct {
    OnednnChoice *choice; // the caller sets it, and the step then owns it
    OnednnPrimitive *primitive;
    OnednnMemory *memories[ROLE_COUNT]; // NULL for a role that it does not have
} OnednnStep;

const OnednnLayout *onednn_step_layout(const Onednn *dnn, const OnednnStep *step, Role role);
size_t onednn_step_bytes(const Onednn *dnn, const OnednnStep *step, Role role);

bool onednn_step_build(const Onednn *dnn, OnednnStep *step, Error *error);
bool onednn_step_run(const Onednn *dnn, const OnednnStep *step, const Address places[ROLE_COUNT],
                     Error *error);
void onednn_step_free(const Onednn *dnn, OnednnStep *step); // however far it got

#endif
