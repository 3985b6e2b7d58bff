# These pass over every value of a network, several times.
$(BUILD)/obj/bench/inference/%.o: FILE_CFLAGS := -O3
