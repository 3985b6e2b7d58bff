// Cases that are one problem at several sizes: one size grows, or several do in proportion, and
// all else stays the same. They are found from the shapes alone, whatever their labels.
#ifndef REPORTS_ANALYSIS_FAMILIES_H
#define REPORTS_ANALYSIS_FAMILIES_H

#include "reports/analysis/devices.h"

enum {
    FEWEST_FAMILY_MEMBERS = 3,
    MOST_FAMILIES_OF_A_WORKLOAD = 4
};

typedef struct {
    const CaseResults *results; // has a speedup in some precision
    double size;
} FamilyMember;

typedef struct {
    const char *size_name; // "m = n = k"
    FamilyMember *members; // the smallest first
    size_t count;
} SizeFamily;

typedef struct {
    SizeFamily all[WORKLOAD_COUNT * MOST_FAMILIES_OF_A_WORKLOAD]; // by workload, the largest first
    size_t count;
} FamilyList;

// Keeps each workload's `most` families with the most members.
FamilyList families_of(Arena *arena, const DeviceResults *device, size_t most);

#endif
