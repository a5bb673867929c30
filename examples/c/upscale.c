/* Enlarges a binary PGM or PPM file of 8 bits with libpicosr, or a PAM file, which may have alpha.
 *
 *   picosr export -m fast --packed -o fast.picosr
 *   cc upscale.c $(pkg-config --cflags --libs picosr) -o upscale
 *   ./upscale fast.picosr < in.ppm > out.ppm */
#include <ctype.h>
#include <picosr.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

static void require(int holds, const char *message) {
    if (!holds) {
        fprintf(stderr, "upscale: %s\n", message);
        exit(1);
    }
}

static void check(picosr_status status) { require(status == PICOSR_OK, picosr_message(status)); }

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    require(memory != NULL, "out of memory");
    return memory;
}

static void *read_file(const char *name, size_t *size) {
    FILE *file = fopen(name, "rb");
    require(file && (getc(file) != EOF || !ferror(file)) && !fseek(file, 0, SEEK_END),
            "the model cannot be read");
    *size = (size_t)ftell(file);
    void *bytes = allocate(*size, 1);
    rewind(file);
    require(fread(bytes, 1, *size, file) == *size && !fclose(file), "the model cannot be read");
    return bytes;
}

/* Reads a number of the header and the one space after it, passing over comments. Gives 0 if there is none.
 */
static int read_number(void) {
    for (int number = 0, digits = 0;;) {
        int c = getchar();
        if (c == '#')
            while (c != '\n' && c != '\r' && c != EOF)
                c = getchar();
        if (isdigit(c) && number <= PICOSR_MAX_SIDE)
            number = 10 * number + c - '0', digits++;
        else if (!isspace(c) || digits)
            return isspace(c) ? number : 0;
    }
}

/* Reads a header. Each of these formats is its own number of channels. Gives 0 for any other file. */
static picosr_format read_header(int kind, int *width, int *height) {
    int depth = kind == '6' ? 3 : 1, most = 0, end = 0;
    if (kind == '5' || kind == '6')
        *width = read_number(), *height = read_number(), most = read_number();
    else if (kind != '7' ||
             scanf(" WIDTH %8d HEIGHT %8d DEPTH %1d MAXVAL %5d TUPLTYPE %*s ENDHDR%n", width, height, &depth,
                   &most, &end) != 4 ||
             !end || getchar() != '\n')
        return 0;
    return most == 255 && depth <= PICOSR_RGBA ? depth : 0;
}

static void write_header(int kind, const picosr_picture *picture) {
    static const char *const types[] = {"GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"};
    if (kind == '7')
        printf("P7\nWIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL 255\nTUPLTYPE %s\nENDHDR\n", picture->width,
               picture->height, (int)picture->format, types[picture->format - 1]);
    else
        printf("P%c\n%d %d\n255\n", kind, picture->width, picture->height);
}

static picosr_picture new_picture(int width, int height, picosr_format format) {
    const ptrdiff_t channels = picosr_channels(format), row = width * channels;
    const picosr_picture picture = {
        allocate((size_t)height, (size_t)row), width, height, format, row, channels, 1};
    return picture;
}

int main(int argc, char **argv) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    require(argc == 2, "usage: upscale MODEL < in.ppm > out.ppm");
    size_t size;
    void *packed = read_file(argv[1], &size);
    picosr_model model;
    check(picosr_open(&model, packed, size));
    check(picosr_select(&model, getenv("PICOSR_ISA")));
    void *prepared = allocate(size = picosr_prepared_size(&model), 1);
    check(picosr_prepare(&model, prepared, size));

    int width = 0, height = 0;
    const int kind = getchar() == 'P' ? getchar() : 0;
    const picosr_format format = read_header(kind, &width, &height);
    require(format != 0, "the input is not a binary PGM, PPM or PAM file of 8 bits");
    require(picosr_buffer_size(&model, width, format) && height >= 1 && height <= PICOSR_MAX_SIDE,
            picosr_message(PICOSR_WRONG_PICTURE));
    const picosr_picture in = new_picture(width, height, format);
    require(fread(in.samples, (size_t)in.row, (size_t)height, stdin) == (size_t)height,
            "the input is cut short");

    /* A model that adapts reads the picture's traits, and is replaced by one that suits them. */
    void *adapted = allocate(size = picosr_adapt_size(&model), 1);
    if (size) {
        picosr_traits traits;
        check(picosr_estimate(&model, &in, PICOSR_AUTO, 0, &traits, adapted, size));
        check(picosr_adapt(&model, &traits, 256, &model, adapted, size));
    }

    const picosr_picture out =
        new_picture(picosr_result_side(&model, width), picosr_result_side(&model, height), format);
    void *buffer = allocate(size = picosr_buffer_size(&model, width, format), 1);
    check(picosr_run(&model, &in, 0, height, &out, buffer, size));
    write_header(kind, &out);
    fwrite(out.samples, (size_t)out.row, (size_t)out.height, stdout);
    require(!fflush(stdout) && !ferror(stdout), "the output could not be written");
    free(buffer), free(out.samples), free(adapted), free(in.samples), free(prepared), free(packed);
    return 0;
}
