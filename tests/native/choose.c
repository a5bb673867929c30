/* Prints the model that auto takes for a JPEG's pixels, and the quality and channels that its file states.
 * Usage: choose CHOOSER JPEG WIDTH HEIGHT < RGB */
#undef NDEBUG
#include <assert.h>
#include <picosr.h>
#include <stdio.h>
#include <stdlib.h>

static uint8_t packed[1 << 20], file[1 << 20], pixels[1 << 20], memory[1 << 20];

static size_t read_file(const char *path, uint8_t *bytes) {
    FILE *opened = fopen(path, "rb");
    const size_t size = fread(bytes, 1, 1 << 20, opened);
    fclose(opened);
    return size;
}

int main(int count, char **arguments) {
    picosr_model chooser;
    const char *name;
    assert(count == 5 && picosr_open(&chooser, packed, read_file(arguments[1], packed)) == PICOSR_OK);
    const picosr_jpeg jpeg = picosr_read_jpeg(file, read_file(arguments[2], file));
    const int width = atoi(arguments[3]), height = atoi(arguments[4]);
    const picosr_picture picture = {pixels, width, height, PICOSR_RGB, 3 * width, 3, 1};
    assert(fread(pixels, 3, sizeof pixels / 3, stdin) == (size_t)(width * height));
    assert(picosr_choose(&chooser, &picture, 0, NULL, &name, memory, sizeof memory) == PICOSR_OK);
    printf("%s %d %d", name, jpeg.quality, jpeg.channels);
    return 0;
}
