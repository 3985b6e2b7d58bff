#include "run/worker/core_latency.h"

#include "support/clock.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#define PATIENCE_S 0.01
#define LONGEST_TRIP_S 5e-6 // beyond it, a thread was not running

enum {
    TRIPS = 64, // in a sample
    SAMPLES = 5,
    SPINS_BETWEEN_CHECKS = 4096,
    LINE_PAIR = 128,
    STACK_BYTES = 256 << 10
};

typedef struct {
    _Alignas(LINE_PAIR) atomic_uint count; // one thread makes it odd, and the other even
    _Alignas(LINE_PAIR) double deadline_s;
    double least_s;
} Exchange;

static bool await_count(Exchange *exchange, unsigned wanted) {
    for (unsigned spins = 1; atomic_load(&exchange->count) != wanted; spins++) {
        if (spins % SPINS_BETWEEN_CHECKS == 0 && clock_seconds() > exchange->deadline_s) {
            return false;
        }
    }
    return true;
}

static void *answer(void *argument) {
    Exchange *exchange = argument;
    for (unsigned odd = 1; odd < 2 * TRIPS * SAMPLES && await_count(exchange, odd); odd += 2) {
        atomic_store(&exchange->count, odd + 1);
    }
    return NULL;
}

static void *ask(void *argument) {
    Exchange *exchange = argument;
    for (unsigned even = 0; even < 2 * TRIPS * SAMPLES;) {
        const double start_s = clock_seconds();
        for (unsigned trip = 0; trip < TRIPS; trip++, even += 2) {
            atomic_store(&exchange->count, even + 1);
            if (!await_count(exchange, even + 2)) {
                return NULL;
            }
        }
        exchange->least_s = fmin(exchange->least_s, (clock_seconds() - start_s) / TRIPS);
    }
    return NULL;
}

static bool start_on(int processor, pthread_t *thread, void *(*work)(void *), Exchange *exchange) {
    pthread_attr_t attributes;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    if (pthread_attr_init(&attributes) != 0) {
        return false;
    }
    const bool started = pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0 &&
                         pthread_attr_setaffinity_np(&attributes, sizeof only, &only) == 0 &&
                         pthread_create(thread, &attributes, work, exchange) == 0;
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
    Exchange exchange = {.deadline_s = clock_seconds() + PATIENCE_S, .least_s = INFINITY};
    pthread_t threads[2];
    size_t started = start_on(last, &threads[0], answer, &exchange);
    if (started == 1) {
        started += start_on(first, &threads[1], ask, &exchange);
    }
    for (size_t i = 0; i < started; i++) {
        if (pthread_join(threads[i], NULL) != 0) {
            abort(); // only an invalid thread fails, and this one still uses our stack
        }
    }
    return exchange.least_s <= LONGEST_TRIP_S ? exchange.least_s : NAN;
}
