// How numbers, cases and devices are spelled, so that tables, sentences and plots agree.
#ifndef REPORTS_DOCUMENT_WORDING_H
#define REPORTS_DOCUMENT_WORDING_H

#include "core/shape.h"
#include "reports/analysis/comparison.h"
#include "support/text.h"

// An absent value is "".
Word word_figure(double value); // "0.016", "0.85", "12.3", "1234"
Word word_ratio(double ratio);  // "1.85x"
Word word_error(double error);  // "3.3e-4"
Word word_seconds(double seconds);
Word word_bytes(double bytes);
Word word_count(size_t count, const char *noun); // "1 case", "2 cases"

// What goes before item `index` of `count` in a sentence: nothing, ", " or " and ".
const char *list_separator(size_t index, size_t count);

// A brief shape, and whichever of inputs, scale and seed are not the device's usual ones.
const char *case_shape(Arena *arena, const DeviceResults *device, const Case *subject);

// For a sentence: the workload and shape, without the label and with it.
const char *case_in_brief(Arena *arena, const DeviceResults *device, const Case *subject);
const char *case_name(Arena *arena, const DeviceResults *device, const Case *subject);

// Text wider than `columns` loses its middle, since names often differ at the end.
const char *shorten(Arena *arena, const char *text, size_t columns);

const char *precision_list(Arena *arena, const bool chosen[PRECISION_COUNT]); // "fp32 and fp16"
const char *interval_text(Arena *arena, double low, double high);             // "1.80 to 1.92"
const char *rate_text(Arena *arena, double gain);  // "1/64 of fp32's rate"
const char *arithmetic_name(Precision precision);  // "tensor cores"
const char *doubt_of(const DeviceResults *device); // "the noise"

const char *kernel_name(const Row *row); // its implementation, or the library that is modelled

const char *device_setting(Arena *arena, const DeviceResults *device); // "measured, warm cache"
const char *operands_text(Arena *arena, const Problem *problem);       // its inputs, scale and seed

#endif
