# Only so that the linters know how to compile them.
add_library(loader_programs OBJECT EXCLUDE_FROM_ALL host.c opener.c)
plugreg_target_defaults(loader_programs)
target_link_libraries(loader_programs PRIVATE plugreg_headers)

# These build their own programs, with the machine's compiler, and run them under its loader, gdb and
# other tools. So they are left out where a sanitizer or an emulator stands between the program and the loader.
if(CMAKE_CROSSCOMPILING OR CMAKE_C_FLAGS MATCHES "-fsanitize")
    return()
endif()
foreach(name debugging layouts lookups machine refusals)
    add_test(NAME loader.${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh)
    set_tests_properties(loader.${name} PROPERTIES LABELS loader TIMEOUT 180 SKIP_RETURN_CODE 77
        ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};CC=cc")
endforeach()
