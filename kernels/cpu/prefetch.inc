// Prefetches what will be needed next, in the order in which it lies in memory and a few lines at a
// time, so that the arithmetic hides the wait.

typedef struct {
    uintptr_t at, end; // within a run
    size_t runs;       // left in the region, with this one
    const PrefetchRegion *region, *last;
    size_t lines_per_step; // 0 at the end
} Prefetcher;

SPECIALISED void enter_region(Prefetcher *prefetcher, const PrefetchRegion *region) {
    while (region->runs == 0 && region != prefetcher->last) {
        region++;
    }
    prefetcher->region = region;
    prefetcher->runs = region->runs;
    prefetcher->at = (uintptr_t)region->data & -(uintptr_t)CACHE_LINE;
    prefetcher->end = (uintptr_t)region->data + region->run_bytes;
    prefetcher->lines_per_step = region->runs > 0 ? prefetcher->lines_per_step : 0;
}

SPECIALISED size_t lines_in(const PrefetchRegion *region) {
    const bool aligned = ((uintptr_t)region->data | region->stride_bytes) % CACHE_LINE == 0;
    return region->runs * (divide_up(region->run_bytes, CACHE_LINE) + !aligned);
}

SPECIALISED void prefetcher_start(Prefetcher *prefetcher, const PrefetchRegion *regions,
                                  size_t count, size_t steps) {
    size_t lines = 0;
    for (size_t i = 0; i < count; i++) {
        lines += lines_in(&regions[i]);
    }
    prefetcher->lines_per_step = lines <= steps ? 1 : divide_up(lines, steps);
    prefetcher->last = regions + count - 1;
    enter_region(prefetcher, regions);
}

SPECIALISED void leave_run(Prefetcher *prefetcher) {
    const PrefetchRegion *region = prefetcher->region;
    if (--prefetcher->runs > 0) {
        prefetcher->end += region->stride_bytes;
        prefetcher->at = (prefetcher->end - region->run_bytes) & -(uintptr_t)CACHE_LINE;
    } else if (region != prefetcher->last) {
        enter_region(prefetcher, region + 1);
    } else {
        prefetcher->lines_per_step = 0;
    }
}

// Inlined whole, since a call would empty the vector registers.
SPECIALISED void prefetcher_step(Prefetcher *prefetcher) {
    size_t bytes = prefetcher->lines_per_step * CACHE_LINE;
    while (bytes > 0) {
        uintptr_t at = prefetcher->at;
        const uintptr_t goal = at + bytes;
        const uintptr_t stop = goal < prefetcher->end ? goal : prefetcher->end;
        do {
            prefetch_to_l2(at);
            at += CACHE_LINE;
        } while (at < stop);
        prefetcher->at = at;
        if (__builtin_expect(at < prefetcher->end, 1)) {
            return;
        }
        leave_run(prefetcher);
        bytes = prefetcher->lines_per_step > 0 ? goal - at : 0;
    }
}
