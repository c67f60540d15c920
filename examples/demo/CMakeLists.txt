# All in one folder: the transport finds its codecs through its own RUNPATH.
set(CMAKE_BUILD_RPATH "$ORIGIN")

add_library(demo-transport MODULE measure.c transport.c)
plugreg_target_defaults(demo-transport)
target_link_libraries(demo-transport PRIVATE plugreg::plugreg)
# The timed loops differ by a cycle or two, which their places in a cache line must not decide.
set_source_files_properties(measure.c PROPERTIES COMPILE_OPTIONS -falign-functions=64)

set(codecs zlib lz4 zstd)
set(packages zlib liblz4 libzstd)
foreach(codec package IN ZIP_LISTS codecs packages)
    pkg_check_modules(DEMO_${codec} REQUIRED IMPORTED_TARGET ${package})
    add_library(codec-${codec} MODULE codec_${codec}.c)
    plugreg_target_defaults(codec-${codec})
    target_link_libraries(codec-${codec} PRIVATE PkgConfig::DEMO_${codec})
    add_dependencies(demo-transport codec-${codec})
endforeach()

add_executable(demo main.c traffic.c)
plugreg_target_defaults(demo)
target_compile_definitions(demo PRIVATE TRANSPORT_PATH="$<TARGET_FILE:demo-transport>")
target_link_libraries(demo PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(demo demo-transport)
