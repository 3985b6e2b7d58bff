// How far apart this process's processors lie. A hypervisor moves a guest's processors among its
// own cores and leaves them there for seconds or minutes, unseen by the guest. Between two chiplets
// a cache line travels five times as long as within one, which slows threads that share data.
#ifndef RUN_WORKER_CORE_LATENCY_H
#define RUN_WORKER_CORE_LATENCY_H

// The seconds that a cache line takes from the first of the allowed processors to the last and
// back. NaN where there is only one, or where the two were never free at the same moment.
double core_latency_measure(void);

#endif
