#include "support/side_thread.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#define NS_IN_S 1000000000L

bool side_thread_start(SideThread *side, void *(*work)(void *), void *argument, Error *error) {
    const int code = sem_init(&side->end, 0, 0) == 0
                         ? pthread_create(&side->thread, NULL, work, argument)
                         : errno;
    side->is_running = code == 0;
    return code == 0 || fail(error, "cannot start a thread: %s", strerror(code));
}

bool side_thread_nap(SideThread *side, double seconds) {
    struct timespec deadline = {0};
    (void)clock_gettime(CLOCK_REALTIME, &deadline); // or else the nap ends at once
    deadline.tv_nsec += (long)(seconds * NS_IN_S);
    deadline.tv_sec += deadline.tv_nsec / NS_IN_S;
    deadline.tv_nsec %= NS_IN_S;
    while (sem_timedwait(&side->end, &deadline) != 0) {
        if (errno != EINTR) {
            return true;
        }
    }
    return false;
}

// None of these can fail on a semaphore and a thread of our own.
void side_thread_end(SideThread *side) {
    if (side->is_running) {
        (void)sem_post(&side->end);
        (void)pthread_join(side->thread, NULL);
        (void)sem_destroy(&side->end);
    }
    side->is_running = false;
}
