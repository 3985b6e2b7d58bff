# These pass over every value of a network, several times.
$(BUILD)/obj/bench/network/interpreter/%.o: FILE_CFLAGS := -O3
