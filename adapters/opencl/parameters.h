/* Names for the parameters of a row in entry_points.h, which gives only their types. */
#ifndef ADAPTERS_OPENCL_PARAMETERS_H
#define ADAPTERS_OPENCL_PARAMETERS_H

/* clang-format off */
/* EACH(F, a, b, c) is F(a, p3), F(b, p2), F(c, p1): the last parameter is always p1. */
#define EACH_1(F, type) F(type, p1)
#define EACH_2(F, type, ...) F(type, p2), EACH_1(F, __VA_ARGS__)
#define EACH_3(F, type, ...) F(type, p3), EACH_2(F, __VA_ARGS__)
#define EACH_4(F, type, ...) F(type, p4), EACH_3(F, __VA_ARGS__)
#define EACH_5(F, type, ...) F(type, p5), EACH_4(F, __VA_ARGS__)
#define EACH_6(F, type, ...) F(type, p6), EACH_5(F, __VA_ARGS__)
#define EACH_7(F, type, ...) F(type, p7), EACH_6(F, __VA_ARGS__)
#define EACH_8(F, type, ...) F(type, p8), EACH_7(F, __VA_ARGS__)
#define EACH_9(F, type, ...) F(type, p9), EACH_8(F, __VA_ARGS__)
#define EACH_10(F, type, ...) F(type, p10), EACH_9(F, __VA_ARGS__)
#define EACH_11(F, type, ...) F(type, p11), EACH_10(F, __VA_ARGS__)
#define EACH_12(F, type, ...) F(type, p12), EACH_11(F, __VA_ARGS__)
#define EACH_13(F, type, ...) F(type, p13), EACH_12(F, __VA_ARGS__)
#define EACH_14(F, type, ...) F(type, p14), EACH_13(F, __VA_ARGS__)
#define PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, count, ...) EACH_##count
#define EACH(F, ...) \
    PICK(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(F, __VA_ARGS__)
/* clang-format on */

#define PARAMETER(type, name) type name
#define ARGUMENT(type, name) name
#define FIRST_OF(first, ...) first
#define FIRST(...) FIRST_OF(__VA_ARGS__, 0)
#define PARAMETERS(...) EACH(PARAMETER, __VA_ARGS__)
#define ARGUMENTS(...) EACH(ARGUMENT, __VA_ARGS__)

#endif
