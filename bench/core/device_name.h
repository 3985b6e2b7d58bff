// An OpenCL device's name tells its chip from others, and stays the same when software is updated.
#ifndef CORE_DEVICE_NAME_H
#define CORE_DEVICE_NAME_H

#include <stdbool.h>
#include <stddef.h>

// Takes software's versions and settings out of the name, and appends them to the driver's text:
// "llvmpipe (LLVM 19.1.7, 256 bits)" becomes "llvmpipe (256 bits)".
void device_name_move_versions(char *name, char *driver, size_t driver_size);

// Is `name` this board's name and a chip, as in "AMD Radeon Graphics (gfx1036)"?
bool device_name_adds_chip(const char *name, const char *board);

// Can a row that names `stored` be of this device? Up to version 0.2.0, rows lacked the chip.
bool device_name_fits(const char *name, const char *stored);

#endif
