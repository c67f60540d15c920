/* Exports the adapter's inline calls too, for languages that cannot read a C header. */
#include <plugreg/plugreg.h>

#undef PLUGREG_INLINE
#define PLUGREG_INLINE PLUGREG_INLINE_AS_EXPORT_
#include <plugreg/mpi.h>
