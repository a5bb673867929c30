/* All that the engine takes from the C library. The first three are WebAssembly's own instructions. */
#include <stddef.h>

#define memcpy __builtin_memcpy
#define memmove __builtin_memmove
#define memset __builtin_memset

int memcmp(const void *a, const void *b, size_t size);
