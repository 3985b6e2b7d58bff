#include "run/protocol.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool packet_send(int socket, const void *packet, size_t size) {
    ssize_t sent = 0;
    do {
        sent = send(socket, packet, size, MSG_NOSIGNAL);
    } while (sent < 0 && errno == EINTR);
    return sent == (ssize_t)size;
}

bool packet_receive(int socket, void *packet, size_t size) {
    ssize_t received = 0;
    do {
        received = recv(socket, packet, size, 0);
    } while (received < 0 && errno == EINTR);
    return received == (ssize_t)size;
}

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Enclosure;

static struct msghdr letter_of(struct iovec *body, Enclosure *enclosure) {
    memset(enclosure, 0, sizeof *enclosure);
    return (struct msghdr){.msg_iov = body,
                           .msg_iovlen = 1,
                           .msg_control = enclosure,
                           .msg_controllen = sizeof enclosure->bytes};
}

bool request_send(int socket, const Request *request) {
    if (request->kind != REQUEST_MEASURE || !problem_has_stored(&request->task.problem)) {
        return packet_send(socket, request, sizeof *request);
    }
    const int descriptor = store_descriptor();
    struct iovec body = {(void *)request, sizeof *request};
    Enclosure enclosure;
    const struct msghdr letter = letter_of(&body, &enclosure);
    enclosure.header.cmsg_len = CMSG_LEN(sizeof descriptor);
    enclosure.header.cmsg_level = SOL_SOCKET;
    enclosure.header.cmsg_type = SCM_RIGHTS;
    memcpy(enclosure.bytes + CMSG_LEN(0), &descriptor, sizeof descriptor);
    return TEMP_FAILURE_RETRY(sendmsg(socket, &letter, MSG_NOSIGNAL)) == (ssize_t)sizeof *request;
}

bool request_receive(int socket, Request *request) {
    struct iovec body = {request, sizeof *request};
    Enclosure enclosure;
    struct msghdr letter = letter_of(&body, &enclosure);
    const ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &letter, MSG_CMSG_CLOEXEC));
    int descriptor = -1;
    if (received > 0 && enclosure.header.cmsg_len == CMSG_LEN(sizeof descriptor)) {
        memcpy(&descriptor, enclosure.bytes + CMSG_LEN(0), sizeof descriptor);
        store_adopt(descriptor);
    }
    return received == (ssize_t)sizeof *request;
}

Peaks peaks_unknown(void) {
    Peaks peaks = {.gbps = NAN};
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        peaks.gflops[i] = NAN;
    }
    return peaks;
}
