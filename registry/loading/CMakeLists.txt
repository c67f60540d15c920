target_sources(plugreg_core PRIVATE
    dependencies.c
    elf.c
    elf_check.c
    elf_symbols.c
    file.c
    hosts.c
    hwcaps.c
    image.c
    ld_cache.c
    leftovers.c
    loader.c
    open.c
    path.c
    search.c
    symbols.c)
