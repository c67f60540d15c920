/*
 * Our threads, fork handlers and thread-exit destructors outlive any dlclose. libplugreg is linked
 * with -z nodelete for that; this does the same for a library that links the archive.
 */
#include "atomics/at_load.h"
#include "registry/loading/elf.h"
#include "registry/loading/loader.h"

static void stay_loaded(void)
{
    static const char anchor = 1;
    struct loaded_object own;
    if (!loader_identify(&anchor, &own) || !*own.name)
        return;
    struct elf elf = elf_of_object(&own.info);
    if (!(elf_value(&elf, DT_FLAGS_1) & DF_1_NODELETE))
        loader_open(own.name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE, NULL);
}
AT_LOAD(STAGE_SERVICES, stay_loaded);
