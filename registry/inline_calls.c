/* Exports the inline calls too, for languages that cannot read a C header. */
#define PLUGREG_INLINE PLUGREG_INLINE_AS_EXPORT_
#include <plugreg/plugreg.h>
