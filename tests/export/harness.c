/* Links every model of MODELS into one program, and checks the promises of their headers while it runs them.
 * Standard input holds images: the model's number, width, height and format, on a line, and then the bytes.
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "models.h"

#define DEFINE(name, NAME, least, colours) \
    static void run_##name(int width, int height, int format) { \
        const size_t least_size = NAME##_BUFFER_SIZE(width, format); \
        const size_t size = height % 2 ? least_size : NAME##_FAST_BUFFER_SIZE(width, format), \
                     length = (size_t)width * (format > 4 ? 1 : format); \
        uint8_t *memory = malloc(size + 1), *buffer = memory + 1, *row = malloc(length); \
        const int has_alpha = format == 2 || format == 4; \
        int pulled = 0; \
        memset(buffer, 0xa5, size); \
        assert(!name##_start(NULL, size, width, height, format)); \
        assert(!name##_start(buffer, 0, width, height, format)); \
        assert(!name##_start(buffer, size, least - 1, height, format)); \
        assert(!name##_start(buffer, size, width, least - 1, format)); \
        assert(!name##_start(buffer, size, width, height, 5)); \
        assert(NAME##_ALPHA || !name##_start(buffer, size, width, height, 2)); \
        assert(!name##_start(buffer, least_size, width + 128, height, format)); \
        assert(!name##_start(buffer, least_size - 1, width, height, format)); \
        name##_stream *stream = name##_start(buffer, size, width, height, format); \
        assert(stream && !name##_pull(stream)); \
        for (int y = 0; y < height; y++) { \
            assert(fread(row, length, 1, stdin) == 1 && name##_push(stream, row)); \
            memset(row, 0, length); \
            assert(least == 2 || has_alpha || !name##_push(stream, row)); \
            for (const uint8_t *out; (out = name##_pull(stream)) != NULL; pulled++) \
                fwrite(out, (size_t)width * NAME##_SCALE * (colours), 1, stdout); \
            assert(pulled >= (y + 1 - NAME##_DELAY - has_alpha * (NAME##_DELAY + 9)) * NAME##_SCALE); \
        } \
        assert(pulled == height * NAME##_SCALE && !name##_push(stream, row) && !name##_pull(stream)); \
        free(memory); \
        free(row); \
    }
#define LIST(name, NAME, least, colours) run_##name,

MODELS(DEFINE)

int main(void) {
    void (*const runs[])(int, int, int) = {MODELS(LIST)};
    int model, width, height, format;
    while (scanf("%d %d %d %d", &model, &width, &height, &format) == 4 && getchar() == '\n')
        runs[model](width, height, format);
    return 0;
}
