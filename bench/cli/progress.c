#include "cli/progress.h"

#include "backends/registry.h"
#include "cli/command.h"
#include "core/shape.h"
#include "support/clock.h"
#include "support/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define REDRAW_S 0.2

enum {
    BAR_WIDTH = 20,
    USUAL_COLUMNS = 80
};

// The rows that will be timed, at a guess: libraries seldom have more than fp32.
static double effort(const ImplInfo *impl, const PlanEntry *entry) {
    const Assignment *assignment = &impl->assignment;
    const Implementation *implementation =
        backends[assignment->backend]->implementations[assignment->implementation];
    double rows = 0;
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        rows += precision_in(entry->method.precisions, i) &&
                impl->opened.capabilities[i].arithmetic != ARITHMETIC_NONE;
    }
    if (!implementation->routines[entry->subject.problem.shape.workload]) {
        return 0;
    }
    return assignment->implementation == 0 ? rows : fmin(rows, 1);
}

void progress_start(Progress *progress, const Plan *plan, const Inventory *inventory,
                    const Earlier *earlier) {
    const char *kind = getenv("TERM");
    *progress =
        (Progress){.terminal = isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0),
                   .start_s = clock_seconds(),
                   .activity = "measuring the ceilings"};
    for (size_t i = 0; i < inventory->device_count; i++) {
        const FoundDevice *device = &inventory->devices[i];
        for (size_t j = 0; j < device->impl_count; j++) {
            for (size_t k = 0; impl_is_installed(&device->impls[j]) && k < plan->count; k++) {
                PlanEntry rest = plan->entries[k];
                rest.method.precisions = earlier_left(earlier, device, &device->impls[j], &rest);
                progress->steps += rest.method.precisions != 0;
                progress->effort_total += effort(&device->impls[j], &rest);
            }
        }
    }
}

void progress_begin(Progress *progress, const FoundDevice *device, const ImplInfo *impl,
                    const PlanEntry *entry) {
    const Shape *shape = &entry->subject.problem.shape;
    progress->step++;
    progress->step_start_s = clock_seconds();
    progress->effort_done = progress->effort_begun;
    progress->effort_begun += effort(impl, entry);
    text_format(progress->activity, sizeof progress->activity, "%s %s %s %s", device->id,
                impl->name, workloads[shape->workload]->name, shape_text(shape).text);
    if (!progress->terminal) {
        say("[%zu/%zu] %s", progress->step, progress->steps, progress->activity);
    }
}

static Word time_left(const Progress *progress) {
    Word word = {"-:--"};
    if (progress->effort_done > 0) {
        const double pace_s = (progress->step_start_s - progress->start_s) / progress->effort_done;
        const double in_step_s = fmin(clock_seconds() - progress->step_start_s,
                                      pace_s * (progress->effort_begun - progress->effort_done));
        const double left_s =
            ceil(pace_s * (progress->effort_total - progress->effort_done) - in_step_s);
        text_format(word.text, sizeof word.text, "%.0f:%02.0f", floor(left_s / 60),
                    fmod(left_s, 60));
    }
    return word;
}

void progress_draw(Progress *progress) {
    if (!progress->terminal || clock_seconds() - progress->drawn_s < REDRAW_S) {
        return;
    }
    progress->drawn_s = clock_seconds();
    const double share = progress->effort_done / fmax(progress->effort_total, 1);
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '-', BAR_WIDTH);
    memset(bar, '#', (size_t)(share * BAR_WIDTH));

    char line[sizeof progress->activity];
    text_format(line, sizeof line, "[%s] %3.0f%% %s left  %s", bar, 100 * share,
                time_left(progress).text, progress->activity);
    // A line that wrapped could not be drawn over.
    struct winsize window;
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    (void)fprintf(stderr, "\r%.*s\033[K", (known ? window.ws_col : USUAL_COLUMNS) - 1, line);
}

void progress_erase(const Progress *progress) {
    if (progress->terminal) {
        (void)fputs("\r\033[K", stderr);
    }
}
