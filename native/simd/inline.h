/* What a kernel asks of the compiler. */
#ifndef PICOSR_INLINE_H
#define PICOSR_INLINE_H

#ifdef __GNUC__
#define INLINE static inline __attribute__((always_inline, unused))
#define NOINLINE static __attribute__((noinline))
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(times) PRAGMA(GCC unroll times)
#elif defined(_MSC_VER)
#define INLINE static __forceinline
#define NOINLINE static __declspec(noinline)
#define UNROLL(times)
#else
#define INLINE static inline
#define NOINLINE static
#define UNROLL(times)
#endif

#ifdef __cplusplus
#define RESTRICT __restrict
#else
#define RESTRICT restrict
#endif

#endif
