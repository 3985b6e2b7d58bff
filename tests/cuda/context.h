// A card's primary context: its memory and its queued work. The driver and the libraries share it.
//
// Work runs only when something waits for it, so a missing wait shows, and errors arrive late and
// then stay, as they do on a card. The host cannot dereference a device's addresses.
//
// Time is make-believe. A library's call lasts as long as its operations take at STAND_IN_FLOPS,
// and the host needs a good while to queue it, so a test knows just what a timer should have read.
#ifndef TESTS_CUDA_CONTEXT_H
#define TESTS_CUDA_CONTEXT_H

#include "card.h"

#include <cuda.h>

typedef struct CUctx_st {
    const Card *card;
    int retained;
    CUresult ruin;
    size_t used_bytes;
    int marked_buffers;
    double host_s, clock_s; // how far the host and the card have got
    double hold_until_s;    // when the timer's kernel gives up
    double heavy_s;         // how long it has computed on one set of varied numbers
    struct Queued *first, *last;
    size_t queued;
} Context;

struct CUstream_st {
    Context *context;
    bool is_blocking; // it keeps its order with the NULL stream
};

#define STAND_IN_FLOPS 1e9
#define STREAM "a stream"
#define CONTEXT_BYTES (24 * MIB) // what a context takes for itself

Context *context_at(int ordinal);
void context_make_current(Context *context);
Context *context_current(void);
// For every call that needs a current, sound context.
CUresult context_check(void);
// The same, for a call on something that `owner` made.
CUresult context_check_owner(const Context *owner);
CUresult context_check_stream(CUstream stream);

typedef enum {
    PLACE_CARD,
    PLACE_HOST // pinned, and mapped for the card
} Place;

CUresult memory_allocate(Place place, size_t bytes, CUdeviceptr *address);
CUresult memory_free(Place place, CUdeviceptr address);
CUdeviceptr memory_address(const void *reached); // the inverse of memory_reach
bool memory_lies_in(Place place, CUdeviceptr address);
// Where these bytes of the current card really are. NULL, with a complaint, if they are not its.
void *memory_reach(CUdeviceptr address, size_t bytes, size_t alignment);
// It complains if not.
bool memory_is_on_host(const void *pointer);

static inline bool overlap(const char *a, size_t a_bytes, const char *b, size_t b_bytes) {
    return a < b + b_bytes && b < a + a_bytes;
}

typedef enum {
    WORK_CHORE,  // a copy, or the recording of an event; timed as a library is
    WORK_KERNEL, // lasts as long as the host takes to run it
    WORK_PEAK,   // the kernel of the arithmetic peak, which moves the clock itself
    WORK_LIBRARY // lasts as long as its `flops` say
} WorkKind;

typedef struct {
    WorkKind kind;
    CUresult (*run)(void *arguments);
    const void *arguments; // they are copied
    size_t bytes;
    double flops;
    bool is_half; // it draws half the card's power
} Work;

void work_queue(CUstream stream, Work work);
CUresult work_wait(CUstream stream);
CUresult work_wait_for_all(void);

// For NVML, whose callers may be other threads. These go by the real clock. A card goes on drawing
// what its last library call drew.
bool work_is_running(void);
double
work_full_power_seconds(double until_s); // the energy since the clock's zero, over full power

#endif
