target_sources(plugreg_core PRIVATE
    name_table.c
    periods.c
    pins.c
    records.c
    sections.c
    thread_words.c)
