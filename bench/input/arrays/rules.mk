# SHA-256, for the hashes of users' files.
PROJECT_LDLIBS += -lmd
