#include "backends/cpu/builtin/conv_axis.h"

static Span taps_inside(const ConvAxis *axis, size_t output) {
    Span span = {0, axis->taps};
    while (span.count > 0 && conv_position(axis, output, span.first) >= axis->length) {
        span.first++;
        span.count--;
    }
    while (span.count > 0 &&
           conv_position(axis, output, span.first + span.count - 1) >= axis->length) {
        span.count--;
    }
    return span;
}

Stretch conv_stretch(const ConvAxis *axis, size_t first, size_t end) {
    const Span taps = taps_inside(axis, first);
    size_t next = first + 1;
    if (taps.count == axis->taps) {
        const size_t room = axis->length - 1 - conv_position(axis, first, axis->taps - 1);
        next += room / axis->stride;
    }
    for (; next < end; next++) {
        const Span others = taps_inside(axis, next);
        if (others.first != taps.first || others.count != taps.count) {
            break;
        }
    }
    return (Stretch){{first, min_size(next, end) - first}, taps};
}

Span conv_seen_by(const ConvAxis *axis, Span outputs) {
    const size_t first = max_size(outputs.first * axis->stride, axis->pad) - axis->pad;
    const size_t beyond =
        (span_end(outputs) - 1) * axis->stride + (axis->taps - 1) * axis->dilation + 1;
    const size_t end = min_size(max_size(beyond, axis->pad) - axis->pad, axis->length);
    return first < end ? (Span){first, end - first} : (Span){0, 0};
}
