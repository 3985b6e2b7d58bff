// The socket between a process and its child. Both are the same binary, so a message is a struct in
// one packet. The child answers a request with any number of phases and replies, and then an end.
#ifndef PROCESS_CHANNEL_H
#define PROCESS_CHANNEL_H

#include "core/precision.h"
#include "process/ledger.h"

#define WORKER_ARGUMENT "--worker"
enum {
    CHILD_SOCKET = 3
};

// The parent gives each phase a deadline, and blames a death on the last one.
typedef struct {
    char activity[48]; // follows "while": "timing the kernel"
    TimeCategory category;
    Precision precision;
    double expected_s;
} Phase;

typedef struct {
    enum {
        PACKET_BODY, // a request, or a reply that replaces the one before it
        PACKET_PHASE,
        PACKET_END
    } kind;
    double sent_s; // the parent may be slow to wake while a kernel has every core
    union {
        Phase phase;
        Error outcome; // at the end
    };
} PacketHeader;

// Both are false once the other side has gone. A descriptor travels with the packet; -1 is none.
bool packet_send(int socket, PacketHeader header, const void *body, size_t size, int descriptor);
bool packet_receive(int socket, PacketHeader *header, void *body, size_t size, int *descriptor);

// For the child. They end it if the parent has gone.
void parent_send_phase(Phase phase);
void parent_send_reply(const void *reply, size_t size);
void parent_send_end(const Error *failure); // NULL after a success

#endif
