/* Without vector instructions, the float kernels run on one float at a time. */
typedef float Floats;
enum { FLOATS = 1, REGISTERS = 32 };

INLINE Floats load_floats(const float *from) { return *from; }
INLINE void store_floats(float *to, Floats a) { *to = a; }
INLINE Floats splat_float(float a) { return a; }
INLINE Floats add_floats(Floats a, Floats b) { return a + b; }
INLINE Floats subtract_floats(Floats a, Floats b) { return a - b; }
INLINE Floats multiply_floats(Floats a, Floats b) { return a * b; }
INLINE Floats max_floats(Floats a, Floats b) { return a > b ? a : b; }
INLINE Floats min_floats(Floats a, Floats b) { return a < b ? a : b; }
INLINE Floats add_product(Floats sum, Floats a, Floats b) { return sum + a * b; }
