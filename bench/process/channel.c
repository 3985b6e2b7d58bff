#include "process/channel.h"

#include "support/clock.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} ControlData;

bool packet_send(int socket, PacketHeader header, const void *body, size_t size, int descriptor) {
    struct iovec parts[] = {{&header, sizeof header}, {(void *)body, size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    ControlData control = {.bytes = {0}};
    if (descriptor >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), &descriptor, sizeof descriptor);
        message.msg_control = &control;
        message.msg_controllen = sizeof control.bytes;
    }
    header.sent_s = clock_seconds();
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) ==
           (ssize_t)(sizeof header + size);
}

bool packet_receive(int socket, PacketHeader *header, void *body, size_t size, int *descriptor) {
    struct iovec parts[] = {{header, sizeof *header}, {body, size}};
    ControlData control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = parts,
                             .msg_iovlen = COUNT_OF(parts),
                             .msg_control = &control,
                             .msg_controllen = sizeof control.bytes};
    const ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    *descriptor = -1;
    if (received > 0 && control.header.cmsg_len == CMSG_LEN(sizeof *descriptor)) {
        memcpy(descriptor, control.bytes + CMSG_LEN(0), sizeof *descriptor);
    }
    return received >= (ssize_t)sizeof *header &&
           (size_t)received == sizeof *header + (header->kind == PACKET_BODY ? size : 0);
}

static void send_to_parent(PacketHeader header, const void *body, size_t size) {
    if (!packet_send(CHILD_SOCKET, header, body, size, -1)) {
        _exit(EXIT_FAILURE);
    }
}

void parent_send_phase(Phase phase) {
    send_to_parent((PacketHeader){PACKET_PHASE, .phase = phase}, NULL, 0);
}

void parent_send_reply(const void *reply, size_t size) {
    send_to_parent((PacketHeader){.kind = PACKET_BODY}, reply, size);
}

void parent_send_end(const Error *failure) {
    const Error outcome = failure ? *failure : (Error){.status = STATUS_OK};
    send_to_parent((PacketHeader){PACKET_END, .outcome = outcome}, NULL, 0);
}
