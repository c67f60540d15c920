/* COUNT parameters, which is 200 or 2000, named RANKS_P0000 and up. */
#include <plugreg/params.h>

/* clang-format off */
#define ONE(id) PLUGREG_PARAM_INT(ranks, id, #id, 1, "A number.");
#define TEN(id) ONE(id##0) ONE(id##1) ONE(id##2) ONE(id##3) ONE(id##4) \
                ONE(id##5) ONE(id##6) ONE(id##7) ONE(id##8) ONE(id##9)
#define HUNDRED(id) TEN(id##0) TEN(id##1) TEN(id##2) TEN(id##3) TEN(id##4) \
                    TEN(id##5) TEN(id##6) TEN(id##7) TEN(id##8) TEN(id##9)

PLUGREG_PARAMS(ranks, "RANKS_");
HUNDRED(P00) HUNDRED(P01)
#if COUNT == 2000
HUNDRED(P02) HUNDRED(P03) HUNDRED(P04) HUNDRED(P05) HUNDRED(P06) HUNDRED(P07)
HUNDRED(P08) HUNDRED(P09) HUNDRED(P10) HUNDRED(P11) HUNDRED(P12) HUNDRED(P13)
HUNDRED(P14) HUNDRED(P15) HUNDRED(P16) HUNDRED(P17) HUNDRED(P18) HUNDRED(P19)
#endif
    /* clang-format on */
