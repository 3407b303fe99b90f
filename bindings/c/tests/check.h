// What the C and the C++ test share. Each takes ADDRESS KEY_FILE EXPECTED_TEXT_FILE.

#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bigworld.h"

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, __LINE__, #condition,                    \
                    bw_error_message());                                                           \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum { MAX_FILE = 4096 };

// Reads a text file, without its last line end.
static inline void read_file(const char* path, char text[MAX_FILE]) {
    FILE* file = fopen(path, "rb");
    CHECK(file);
    size_t length = fread(text, 1, MAX_FILE, file);
    CHECK(length > 0 && length < MAX_FILE && fclose(file) == 0);
    text[length - 1] = 0;
}

#endif
