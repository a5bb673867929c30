/* Runs pictures in turn through one static buffer, at an odd address. Standard input has each picture after
 * its height, width and format, as bytes. */
#include "net.h"

#include <stdio.h>

static uint8_t buffer[1 + NET_BUFFER_SIZE(255, NET_RGB)];

int main(void) {
    for (uint8_t shape[3], row[3 * 255]; fread(shape, sizeof shape, 1, stdin);) {
        const size_t length = (size_t)shape[1] * shape[2];
        net_stream *stream = net_start(buffer + 1, sizeof buffer - 1, shape[1], shape[0], shape[2]);
        for (int y = 0; y < shape[0]; y++) {
            if (!stream || !fread(row, length, 1, stdin) || !net_push(stream, row))
                return 1;
            for (const uint8_t *out; (out = net_pull(stream)) != NULL;)
                fwrite(out, length * NET_SCALE, 1, stdout);
        }
    }
    return 0;
}
