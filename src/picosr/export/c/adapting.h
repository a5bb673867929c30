/* With MODEL_ADAPTS, the model can suit itself to a whole picture. That takes several times the flash, so by
 * default it is compiled only under an operating system. */
#ifndef MODEL_ADAPTS
#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)
#define MODEL_ADAPTS 1
#else
#define MODEL_ADAPTS 0
#endif
#endif

#if MODEL_ADAPTS
#define MODEL_ADAPT_SIZE $memory
#define MODEL_ADAPTED_BUFFER_SIZE(width, format) (MODEL_ADAPT_SIZE + ($bytes))

/* MODEL_DELAY for an adapted stream, at its most. Only a noisy picture runs so far behind. */
#define MODEL_ADAPTED_DELAY $delay

/* Begins an image as model_start does, but first estimates its source from `picture`, which is all of its
 * rows with no gaps. The rows must still be pushed. model_start takes the image to be pristine. */
model_stream *model_start_adapted(void *buffer, size_t size, const uint8_t *picture, int width, int height,
                                  int format);

/* Does the same with amounts that the caller sets. Each is from 0, for none, to 256, or -1 to be measured. */
model_stream *model_start_with_amounts(void *buffer, size_t size, const uint8_t *picture, int width,
                                       int height, int format, int denoise, int deblur, int deblock);
#endif
