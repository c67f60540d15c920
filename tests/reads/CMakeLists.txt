plugreg_test(read_only SOURCES read_only.c confine.c every_read.c NEEDS codec-one codec-two)
# Lazy binding would write to the program's own tables.
target_link_options(reads.read_only PRIVATE LINKER:-z,now)
if(PLUGREG_COVERAGE OR CMAKE_C_FLAGS MATCHES "-fsanitize")
    target_compile_definitions(reads.read_only PRIVATE INSTRUMENTED)
endif()

plugreg_test(user_races)
