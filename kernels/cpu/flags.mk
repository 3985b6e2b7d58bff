# Each instruction set's kernels get their own flags. A set that the compiler lacks is left out.

KERNEL_OBJECTS := $(BUILD)/obj/kernels/cpu
compiler_takes = $(shell $(CC) -Werror $(1) -E -x c /dev/null > /dev/null 2>&1 && echo $(1))

# A tile stays in registers only when its loops are unrolled whole. gcc 7 has no pragma for that.
# Under a sanitizer it is in memory anyway, and unrolling would only slow the build.
ifeq ($(findstring -fsanitize,$(CFLAGS)),)
KERNEL_CFLAGS := $(if $(filter 7 7.%,$(shell $(CC) -dumpversion)),\
                      -O3 --param=max-completely-peeled-insns=4000,-O2)
endif
# These would multiply the time to compile, and gain nothing on loops that are specialised by hand.
KERNEL_CFLAGS += -fno-tree-vectorize $(call compiler_takes,-fno-unswitch-loops -fno-var-tracking \
                                                           -fno-var-tracking-assignments)

ISA_CFLAGS_avx2   := -mavx2 -mfma -mf16c
ISA_CFLAGS_avx512 := -mavx512f
ISAS_BUILT        :=
ifneq ($(filter x86_64%,$(MACHINE)),)
ISAS_BUILT := $(foreach isa,avx2 avx512,$(if $(call compiler_takes,$(ISA_CFLAGS_$(isa))),$(isa)))
endif

SOURCES := $(filter-out $(patsubst %,kernels/cpu/%.c,$(filter-out $(ISAS_BUILT),avx2 avx512)),\
                        $(SOURCES))

$(KERNEL_OBJECTS)/%.o: FILE_CFLAGS = $(KERNEL_CFLAGS) $(ISA_CFLAGS_$(basename $(@F)))
$(BUILD)/obj/bench/backends/cpu/isa.o: FILE_CFLAGS := $(ISAS_BUILT:avx%=-DHAVE_AVX%)
