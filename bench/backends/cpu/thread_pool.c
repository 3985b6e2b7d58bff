#include "backends/cpu/thread_pool.h"

#include "support/clock.h"
#include "support/host.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

// Long enough to bridge the gap between two calls, and too short to disturb anyone else.
#define SPIN_SECONDS 200e-6
#define STACK_BYTES MIB

enum {
    SPINS_BETWEEN_CHECKS = 64,
    LINE_PAIR = 128 // processors fetch cache lines two at a time
};

typedef enum {
    SEAT_IDLE,
    SEAT_ASLEEP,
    SEAT_OFFERED,
    SEAT_WORKING,
    SEAT_DISMISSED
} SeatState;

// Each thread has a range of items, so that the same data meets the same cache in every call.
// Seat 0 is the caller's.
typedef struct {
    _Alignas(LINE_PAIR) atomic_int state;
    atomic_size_t next;
    size_t end;
    size_t threads;
    size_t ranges; // that it looks at, from its own on
    ThreadTask *task;
    _Atomic(const void *) context;

    atomic_int waker; // the processor from which it was last woken
    size_t index;
    bool crowded; // more threads than processors: spinning would only keep another from its work
    sem_t alarm;
    pthread_t thread;
} Seat;

struct ThreadPool {
    size_t size, running;
    bool crowded;
    Seat *seats;
};

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool has_spun_enough(const Seat *seat, size_t spins, double since) {
    return spins % SPINS_BETWEEN_CHECKS == 0 &&
           (seat->crowded || clock_seconds() - since > SPIN_SECONDS);
}

static bool change_state(Seat *seat, int from, int to) {
    return atomic_compare_exchange_strong(&seat->state, &from, to);
}

static void call(Seat *seat, int state) {
    if (atomic_exchange(&seat->state, state) != SEAT_ASLEEP) {
        return;
    }
    atomic_store(&seat->waker, sched_getcpu());
    if (sem_post(&seat->alarm) != 0) {
        abort(); // only an invalid semaphore fails
    }
}

// The scheduler may wake a thread on its waker's processor, and leave the two to share it for many
// milliseconds. Where the move fails, the thread only runs slower.
static void leave_processor(int processor) {
    cpu_set_t allowed;
    if (processor < 0 || processor != sched_getcpu() ||
        sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        return;
    }
    cpu_set_t others = allowed;
    CPU_CLR(processor, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0) {
        (void)sched_setaffinity(0, sizeof allowed, &allowed);
    }
}

// Its own range first, then what the others have left.
static void take_items(Seat *seat) {
    Seat *const seats = seat - seat->index;
    const void *context = atomic_load_explicit(&seat->context, memory_order_relaxed);
    for (size_t i = 0; i < seat->ranges; i++) {
        Seat *owner = &seats[(seat->index + i) % seat->threads];
        while (atomic_load_explicit(&owner->next, memory_order_relaxed) < owner->end) {
            const size_t item = atomic_fetch_add_explicit(&owner->next, 1, memory_order_relaxed);
            if (item < owner->end) {
                seat->task(context, item, seat->index);
            }
        }
    }
}

// False when the pool is being destroyed.
static bool accept_offer(Seat *seat) {
    double since = clock_seconds();
    for (size_t spins = 1;; spins++) {
        const int state = atomic_load(&seat->state);
        if (state == SEAT_DISMISSED) {
            return false;
        }
        if (state == SEAT_OFFERED) {
            // The caller has just written it, so it is as far away as the seat.
            __builtin_prefetch(atomic_load_explicit(&seat->context, memory_order_relaxed));
            if (change_state(seat, SEAT_OFFERED, SEAT_WORKING)) {
                return true;
            }
        }
        if (has_spun_enough(seat, spins, since) && change_state(seat, SEAT_IDLE, SEAT_ASLEEP)) {
            while (sem_wait(&seat->alarm) != 0) {
                // a signal interrupted it
            }
            if (!seat->crowded) {
                leave_processor(atomic_load(&seat->waker));
            }
            since = clock_seconds();
        }
        relax();
    }
}

static void *serve(void *argument) {
    Seat *seat = argument;
    while (accept_offer(seat)) {
        take_items(seat);
        atomic_store(&seat->state, SEAT_IDLE);
    }
    return NULL;
}

// A thread that has not turned up by now is not waited for: its items are done.
static void wait_for(Seat *seat) {
    if (atomic_load(&seat->state) == SEAT_OFFERED && change_state(seat, SEAT_OFFERED, SEAT_IDLE)) {
        return;
    }
    const double since = clock_seconds();
    for (size_t spins = 1; atomic_load(&seat->state) == SEAT_WORKING; spins++) {
        if (has_spun_enough(seat, spins, since)) {
            sched_yield(); // that thread may need this very core
        }
        relax();
    }
}

void thread_pool_run(ThreadPool *pool, size_t threads, size_t items, ThreadTask *task,
                     const void *context) {
    threads = min_size(min_size(threads, items), pool->running);
    if (threads <= 1) {
        for (size_t item = 0; item < items; item++) {
            task(context, item, 0);
        }
        return;
    }
    for (size_t i = 0; i < threads; i++) {
        Seat *seat = &pool->seats[i];
        atomic_store_explicit(&seat->next, divide_up(items * i, threads), memory_order_relaxed);
        seat->end = divide_up(items * (i + 1), threads);
        seat->threads = threads;
        // Each look takes a cache line from another core. With one item each, the caller's will do.
        seat->ranges = i == 0 || items > threads || pool->crowded ? threads : 1;
        seat->task = task;
        atomic_store_explicit(&seat->context, context, memory_order_relaxed);
    }
    for (size_t i = 1; i < threads; i++) {
        call(&pool->seats[i], SEAT_OFFERED);
    }
    take_items(&pool->seats[0]);
    for (size_t i = 1; i < threads; i++) {
        wait_for(&pool->seats[i]);
    }
}

// Returns an error number. A small stack leaves room under `ulimit -v`.
static int start_thread(Seat *seat) {
    pthread_attr_t attributes;
    int code = pthread_attr_init(&attributes);
    if (code == 0) {
        code = pthread_attr_setstacksize(&attributes, STACK_BYTES);
        code = code ? code : pthread_create(&seat->thread, &attributes, serve, seat);
        pthread_attr_destroy(&attributes);
    }
    return code;
}

bool thread_pool_start(ThreadPool *pool, size_t threads, Error *error) {
    for (; pool->running < min_size(threads, pool->size); pool->running++) {
        Seat *seat = &pool->seats[pool->running];
        seat->index = pool->running;
        seat->crowded = pool->crowded;
        atomic_init(&seat->state, SEAT_IDLE);
        if (sem_init(&seat->alarm, 0, 0) != 0) {
            return fail(error, "cannot make a semaphore");
        }
        const int code = start_thread(seat);
        if (code != 0) {
            sem_destroy(&seat->alarm);
            return fail_as(error,
                           code == EAGAIN || code == ENOMEM ? STATUS_OUT_OF_MEMORY : STATUS_ERROR,
                           "cannot start thread %zu of %zu: %s", pool->running + 1, pool->size,
                           strerror(code));
        }
    }
    return true;
}

ThreadPool *thread_pool_create(size_t threads, Error *error) {
    ThreadPool *pool = allocate(1, sizeof *pool, error);
    if (!pool) {
        return NULL;
    }
    size_t bytes = 0;
    const bool overflows = __builtin_mul_overflow(threads, sizeof(Seat), &bytes);
    *pool = (ThreadPool){threads, 1, threads > host_processors(),
                         overflows ? NULL : aligned_alloc(LINE_PAIR, bytes)};
    if (!pool->seats) {
        free(pool);
        error_set(error, STATUS_OUT_OF_MEMORY, "no memory for %zu threads", threads);
        return NULL;
    }
    pool->seats[0].index = 0;
    return pool;
}

void thread_pool_destroy(ThreadPool *pool) {
    if (!pool) {
        return;
    }
    for (size_t i = 1; i < pool->running; i++) {
        call(&pool->seats[i], SEAT_DISMISSED);
        pthread_join(pool->seats[i].thread, NULL);
        sem_destroy(&pool->seats[i].alarm);
    }
    free(pool->seats);
    free(pool);
}
