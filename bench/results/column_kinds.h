// How each kind of column is printed and read.
#ifndef RESULTS_COLUMN_KINDS_H
#define RESULTS_COLUMN_KINDS_H

#include "results/columns.h"

extern const CsvColumnKind kind_text;  // a borrowed string
extern const CsvColumnKind kind_chars; // an array of characters
extern const CsvColumnKind kind_name;  // an enumeration
extern const CsvColumnKind kind_workload, kind_reason_code, kind_shard, kind_precision;
extern const CsvColumnKind kind_shape;   // it needs the workload, which is read first
extern const CsvColumnKind kind_integer; // uint64_t
// These are doubles, and NaN is an empty cell.
extern const CsvColumnKind kind_whole;
extern const CsvColumnKind kind_measure; // six digits
extern const CsvColumnKind kind_exact;   // reads back as the same bits

#endif
