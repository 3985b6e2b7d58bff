// What the supervisor and a worker say to each other. Both are the same binary, so a message is a
// struct in one packet on a socket.
#ifndef RUN_PROTOCOL_H
#define RUN_PROTOCOL_H

#include "backends/backend.h"
#include "run/task.h"

#define WORKER_ARGUMENT "--worker"
enum {
    WORKER_SOCKET = 3
};

// Indexes are into the registry.
typedef struct {
    size_t backend, implementation;
    DeviceInfo device; // for listing, only its driver
    size_t threads;
} Assignment;

typedef enum {
    REQUEST_LIST,
    REQUEST_OPEN,
    REQUEST_PEAKS,
    REQUEST_MEASURE,
    REQUEST_TENSOR_TRIAL,
    REQUEST_CANDIDATE
} RequestKind;

typedef struct {
    RequestKind kind;
    union {
        Assignment assignment;   // list, open
        PrecisionSet precisions; // peaks
        Task task;               // measure
        struct {
            Precision precision; // tensor trial, candidate
            size_t candidate;
        };
    };
} Request;

typedef struct {
    size_t threads;
    Capability capabilities[PRECISION_COUNT];
    size_t candidates[PRECISION_COUNT]; // as Candidates counts them
    char library[sizeof((Library *)0)->version];
} SessionInfo;

typedef struct {
    double gflops[PRECISION_COUNT];
    double gbps;
} Peaks;

typedef enum {
    REPLY_PHASE,
    REPLY_DEVICE,
    REPLY_OPENED,
    REPLY_PEAKS, // all that are known so far; the others are NaN
    REPLY_RESULT,
    REPLY_END // of the answer to a request
} ReplyKind;

typedef struct {
    ReplyKind kind;
    double sent_s; // optional: the supervisor may be slow to wake while a kernel has every core
    union {
        Phase phase;
        DeviceInfo device;
        SessionInfo opened;
        Peaks peaks;
        struct {
            Precision precision;
            Result result;
        };
        Error outcome;
    };
} Reply;

// Both are false once the other side has gone.
bool packet_send(int socket, const void *packet, size_t size);
bool packet_receive(int socket, void *packet, size_t size);

// The same for requests. One that needs the operand store takes its descriptor along.
bool request_send(int socket, const Request *request);
bool request_receive(int socket, Request *request);

Peaks peaks_unknown(void);

#endif
