#include "run/worker/core_latency.h"

#include "support/clock.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#define TIME_LIMIT_S 0.01
#define LONGEST_ROUND_TRIP_S 5e-6 // beyond it, a thread was not running

enum {
    ROUND_TRIPS = 64, // in a sample
    SAMPLES = 5,
    SPINS_BETWEEN_CHECKS = 4096,
    LINE_PAIR = 128,
    STACK_BYTES = 256 << 10
};

typedef struct {
    _Alignas(LINE_PAIR) atomic_uint count; // one thread makes it odd, and the other even
    _Alignas(LINE_PAIR) double deadline_s;
    double least_s;
} PingPong;

static bool await_count(PingPong *shared, unsigned wanted) {
    for (unsigned spins = 1; atomic_load(&shared->count) != wanted; spins++) {
        if (spins % SPINS_BETWEEN_CHECKS == 0 && clock_seconds() > shared->deadline_s) {
            return false;
        }
    }
    return true;
}

static void *pong(void *argument) {
    PingPong *shared = argument;
    for (unsigned odd = 1; odd < 2 * ROUND_TRIPS * SAMPLES && await_count(shared, odd); odd += 2) {
        atomic_store(&shared->count, odd + 1);
    }
    return NULL;
}

static void *ping(void *argument) {
    PingPong *shared = argument;
    for (unsigned even = 0; even < 2 * ROUND_TRIPS * SAMPLES;) {
        const double start_s = clock_seconds();
        for (unsigned trip = 0; trip < ROUND_TRIPS; trip++, even += 2) {
            atomic_store(&shared->count, even + 1);
            if (!await_count(shared, even + 2)) {
                return NULL;
            }
        }
        shared->least_s = fmin(shared->least_s, (clock_seconds() - start_s) / ROUND_TRIPS);
    }
    return NULL;
}

static bool start_on(int processor, pthread_t *thread, void *(*work)(void *), PingPong *shared) {
    pthread_attr_t attributes;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    if (pthread_attr_init(&attributes) != 0) {
        return false;
    }
    const bool started = pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0 &&
                         pthread_attr_setaffinity_np(&attributes, sizeof only, &only) == 0 &&
                         pthread_create(thread, &attributes, work, shared) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

double core_latency_measure(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < 2) {
        return NAN;
    }
    int first = 0;
    int last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(first, &allowed)) {
        first++;
    }
    while (!CPU_ISSET(last, &allowed)) {
        last--;
    }
    PingPong shared = {.deadline_s = clock_seconds() + TIME_LIMIT_S, .least_s = INFINITY};
    pthread_t threads[2];
    size_t started = start_on(last, &threads[0], pong, &shared);
    if (started == 1) {
        started += start_on(first, &threads[1], ping, &shared);
    }
    for (size_t i = 0; i < started; i++) {
        if (pthread_join(threads[i], NULL) != 0) {
            abort(); // only an invalid thread fails, and this one still uses our stack
        }
    }
    return shared.least_s <= LONGEST_ROUND_TRIP_S ? shared.least_s : NAN;
}
