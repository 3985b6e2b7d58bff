// Fetches what will be needed next, in the order in which it lies in memory and a few lines at a
// time, so that the arithmetic hides the wait.

typedef struct {
    uintptr_t at, end; // within a run
    size_t runs;       // left in the region, with this one
    const Region *region, *last;
    size_t pace; // lines at each pause; 0 at the end
} Walk;

SPECIALISED void enter_region(Walk *walk, const Region *region) {
    while (region->runs == 0 && region != walk->last) {
        region++;
    }
    walk->region = region;
    walk->runs = region->runs;
    walk->at = (uintptr_t)region->data & -(uintptr_t)CACHE_LINE;
    walk->end = (uintptr_t)region->data + region->run_bytes;
    walk->pace = region->runs > 0 ? walk->pace : 0;
}

SPECIALISED size_t lines_in(const Region *region) {
    const bool aligned = ((uintptr_t)region->data | region->stride_bytes) % CACHE_LINE == 0;
    return region->runs * (divide_up(region->run_bytes, CACHE_LINE) + !aligned);
}

SPECIALISED void start_walk(Walk *walk, const Region *regions, size_t count, size_t pauses) {
    size_t lines = 0;
    for (size_t i = 0; i < count; i++) {
        lines += lines_in(&regions[i]);
    }
    walk->pace = lines <= pauses ? 1 : divide_up(lines, pauses);
    walk->last = regions + count - 1;
    enter_region(walk, regions);
}

SPECIALISED void leave_run(Walk *walk) {
    const Region *region = walk->region;
    if (--walk->runs > 0) {
        walk->end += region->stride_bytes;
        walk->at = (walk->end - region->run_bytes) & -(uintptr_t)CACHE_LINE;
    } else if (region != walk->last) {
        enter_region(walk, region + 1);
    } else {
        walk->pace = 0;
    }
}

// Inlined whole, since a call would empty the vector registers.
SPECIALISED void walk_on(Walk *walk) {
    size_t bytes = walk->pace * CACHE_LINE;
    while (bytes > 0) {
        uintptr_t at = walk->at;
        const uintptr_t goal = at + bytes;
        const uintptr_t stop = goal < walk->end ? goal : walk->end;
        do {
            fetch_to_l2(at);
            at += CACHE_LINE;
        } while (at < stop);
        walk->at = at;
        if (__builtin_expect(at < walk->end, 1)) {
            return;
        }
        leave_run(walk);
        bytes = walk->pace > 0 ? goal - at : 0;
    }
}
