# With SIMDE=yes, the AVX-512 kernels are built from ordinary instructions. See tests/slow/avx512.
ifdef SIMDE
ISA_CFLAGS_avx512 := -Itests/avx512 -Wno-psabi
$(BUILD)/obj/bench/backends/cpu/isa.o: FILE_CFLAGS := -DHAVE_avx512 -include tests/avx512/only_avx512.h
SOURCES := $(filter-out kernels/cpu/avx2.c,$(SOURCES))
endif
