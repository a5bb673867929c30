/* Runs the model on a binary PGM or PPM file of 8 bits. A model that adapts reads the whole picture first,
 * and any other takes a row at a time.
 *
 *   cc -std=c99 -O2 $name.c model_example.c -o example
 *   ./example $usage */
#include "$name.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#ifndef WIDEST
#define WIDEST 8192
#endif

#if MODEL_ADAPTS
static uint8_t buffer[MODEL_ADAPTED_BUFFER_SIZE(WIDEST, $largest_format)];
#elif SIZE_MAX > 0xffffffff /* A 64-bit machine has memory to spare. */
static uint8_t buffer[MODEL_FAST_BUFFER_SIZE(WIDEST, $largest_format)];
#else
static uint8_t buffer[MODEL_BUFFER_SIZE(WIDEST, $largest_format)];
#endif

static int fail(const char *message) {
    fprintf(stderr, "$name: %s\n", message);
    return 1;
}

/* The header's next character, with a comment read as the end of its line. */
static int read_character(void) {
    int c = getchar();
    if (c == '#')
        while (c != '\n' && c != '\r' && c != EOF)
            c = getchar();
    return c;
}

/* The header's next number, and the one space after it; or 0. */
static int read_number(void) {
    int c = read_character(), number = 0;
    while (isspace(c))
        c = read_character();
    for (; isdigit(c) && number <= MODEL_MAX_HEIGHT; c = read_character())
        number = 10 * number + c - '0';
    return isspace(c) ? number : 0;
}

int main(int argc, char **argv) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
#ifdef MODEL_RGGB
    static const char *const patterns[] = {"RGGB", "GRBG", "GBRG", "BGGR"};
    static const int formats[] = {MODEL_RGGB, MODEL_GRBG, MODEL_GBRG, MODEL_BGGR};
    int format = 0;
    for (int i = 0; i < 4; i++)
        if (argc == 2 && !strcmp(argv[1], patterns[i]))
            format = formats[i];
    if (!format)
        return fail("usage: example $usage");
    const int channels = getchar() == 'P' && getchar() == '5', colours = 3;
#else
    (void)argv;
    if (argc != 1)
        return fail("usage: example $usage");
    const int kind = getchar() == 'P' ? getchar() : 0;
    const int channels = kind == '6' ? 3 : kind == '5', colours = channels;
    const int format = channels == 3 ? MODEL_RGB : MODEL_GREY;
#endif
    const int width = read_number(), height = read_number();
    if (!channels || read_number() != 255)
        return fail("the input is not a binary $files file of 8 bits");
    if (width > WIDEST)
        return fail("the image is too wide; compile with a larger -DWIDEST");

    if (width < 1 || height < 1 || height > MODEL_MAX_HEIGHT)
        return fail("the image's size is out of range");

    const size_t length = (size_t)width * channels;
#if MODEL_ADAPTS
    uint8_t *picture = calloc((size_t)height, length);
    if (!picture || fread(picture, length, (size_t)height, stdin) != (size_t)height)
        return fail(picture ? "the input is cut short" : "the image is too large");
    model_stream *stream = model_start_adapted(buffer, sizeof buffer, picture, width, height, format);
#else
    static uint8_t row[3 * WIDEST];
    model_stream *stream = model_start(buffer, sizeof buffer, width, height, format);
#endif
    if (!stream)
        return fail("the image's size is out of range");
    printf("P%d\n%d %d\n255\n", colours == 3 ? 6 : 5, width * MODEL_SCALE, height * MODEL_SCALE);
    for (int y = 0; y < height; y++) {
#if MODEL_ADAPTS
        const uint8_t *row = picture + y * length;
#else
        if (fread(row, length, 1, stdin) != 1)
            return fail("the input is cut short");
#endif
        model_push(stream, row);
        for (const uint8_t *out; (out = model_pull(stream)) != NULL;)
            fwrite(out, (size_t)width * MODEL_SCALE * colours, 1, stdout);
    }
#if MODEL_ADAPTS
    free(picture);
#endif
    return fflush(stdout) || ferror(stdout) ? fail("the output could not be written") : 0;
}
